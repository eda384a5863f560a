"""Read and write a clip's table of matches: each annotated and predicted event, its partner and its verdict."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

from rallyflow.evaluation.matching import Match, Matches
from rallyflow.events.event import Event, Label
from rallyflow.tables import read_written_table, write_table

COLUMNS = (
    *("verdict", "annotated_frame", "annotated_time", "annotated_label", "annotated_tag"),
    *("predicted_frame", "predicted_time", "predicted_label", "predicted_tag", "offset_s", "fps"),
    *("started_from", "is_partial"),
)


def write_matches(matches: Matches, ignore_tags: Collection[str], path: Path) -> None:
    rows = (
        {
            "verdict": match.verdict(ignore_tags),
            **_cells("annotated", match.annotated),
            **_cells("predicted", match.predicted),
            "offset_s": None if match.offset is None else match.offset / matches.fps,
            "fps": matches.fps,
            "started_from": matches.started_from,
            "is_partial": int(matches.is_partial),
        }
        for match in matches.matches
    )
    write_table(path, COLUMNS, rows)


def read_matches(path: Path) -> Matches:
    rows = list(read_written_table(path))
    fps = float(rows[0]["fps"]) if rows else 1.0  # With no event, there is nothing for a rate to convert.
    matches = tuple(Match(_event("annotated", row), _event("predicted", row)) for row in rows)
    first = rows[0] if rows else {}
    return Matches(fps, matches, first.get("started_from") or None, first.get("is_partial") == "1")


def _cells(side: str, event: Event | None) -> dict[str, Any]:
    return {f"{side}_{name}": getattr(event, name) for name in ("frame", "time", "label", "tag")} if event else {}


def _event(side: str, row: dict[str, str]) -> Event | None:
    if not row[f"{side}_frame"]:
        return None
    label = cast(Label, row[f"{side}_label"])
    return Event(int(row[f"{side}_frame"]), float(row[f"{side}_time"]), label, tag=row[f"{side}_tag"] or None)
