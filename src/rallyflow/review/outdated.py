"""Find which of the user's corrections the study's results do not have yet, from their provenance records."""

from pathlib import Path
from typing import Any

from rallyflow.review.rerun import is_scored
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs
from rallyflow.study.provenance import Record, Snapshot, read_record
from rallyflow.study.study import Study

MOST_NAMED = 3
"""The most clips that the editor's notice of outdated results names. Further ones are only counted."""


def find_outdated(study: Study) -> dict[str, Any]:
    """Which corrections the report lacks: `lacking` by clip, a `sentence` on all of them or None, and its digest."""
    report, files = read_record(Path(outputs.REPORT)), Snapshot()
    lacking = {row.clip: what for row in study.clips if report and (what := _lacking(row, report, files))}
    named = [f"the new {what} of {clip}" for clip, what in list(lacking.items())[:MOST_NAMED]]
    named += [f"those of {len(lacking) - MOST_NAMED} more clips"] * (len(lacking) > MOST_NAMED)
    sentence = f"The report, its warnings and its tables lack {', '.join(named)}." if named else None
    return {
        "lacking": lacking,
        "sentence": sentence if report else "There is no report yet.",
        "report": report and report.digest,
        "areScoresOld": not all(is_scored(study, row) for row in study.clips),
    }


def _lacking(row: ClipRow, report: Record, files: Snapshot) -> str:
    inputs = report.recipe.inputs
    if row.annotations:
        has_events = files.identity("annotations", row.annotations) in inputs.get("annotations", [])
    else:
        clips = report.recipe.params["contents"]["clips"]
        has_events = not any(clip["name"] == row.clip and clip.get("is_annotated") for clip in clips)
    cameras = outputs.CAMERAS.format(clip=row.clip)
    cells = row.model_dump(mode="json", include={"court", "court_time"})
    has_court = not row.video or (
        (record := read_record(Path(cameras))) is not None
        and all(record.recipe.params["clip"].get(name) == cell for name, cell in cells.items())
        and files.identity("results", cameras) in inputs.get("results", [])
    )
    match = outputs.MATCH.format(clip=row.clip)
    has_names = (
        (record := read_record(Path(match))) is not None
        and record.recipe.params["rules"]["players"] == row.model_dump(mode="json", include={"players"})["players"]
        and (not has_events or not has_court or files.identity("results", match) in inputs.get("results", []))
    )
    parts = {"corrections": has_events, "court": has_court, "names": has_names}
    return " and ".join(part for part, is_there in parts.items() if not is_there)
