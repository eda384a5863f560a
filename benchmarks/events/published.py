"""Our scores of the event benchmark's frozen predictions, against the published ones.

The data's folder `benchmark` may be a copy of https://github.com/David-dsv/tennis-bounce-hit-benchmark.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.cells import share
from benchmarks.registry import Folders, Rows, table
from benchmarks.studies import new_study, run_study
from rallyflow.files import read_json
from rallyflow.tables import read_written_table

MANIFESTS = {
    "rallyarb": "eval/manifest.json",
    "e2e_spot_rny008": "eval/baselines/e2e_spot_rny008/manifest.json",
    "tdeed_small": "eval/baselines/tdeed_small/manifest.json",
    "e2e_spot_rny002_loco": "eval/baselines/e2e_spot_rny002_loco/manifest.json",
    "vlm_gemini-3.8-flash": "eval/baselines/vlm_gemini-3.8-flash/manifest.json",
}
"""The systems that are checked, each with the file that lists its clips and predictions."""
SPLITS = ("dev", "test")
VIEWS = {"rally_only": "scores.csv", "raw": "scores_raw.csv"}
"""Our tables of scores without and with the tagged annotations. The second is published for RallyArb alone."""
SCORE_NAMES = {"tp": "tp", "fp": "fp", "fn": "fn", "precision": "P", "recall": "R", "f1": "F1"}
"""The benchmark's key for each of our columns of scores."""
CONFUSION_NAMES = {"hit_as_bounce": "conf_HtoB", "bounce_as_hit": "conf_BtoH"}
"""The benchmark's key for each of our columns of confusions."""


class Figure(NamedTuple):
    """One number of the benchmark, as we compute it and as it was published."""

    row: str
    name: str
    ours: float
    published: float


@table(cpu_minutes=0.3)
def published(folders: Folders) -> Rows:
    """Whether the workflow reproduces the event benchmark's published scores."""
    figures = list(compare(folders.data / "benchmark", score(folders.data / "benchmark", folders.work / "published")))
    yield "published counts, F1s and bootstrap bounds", "ours"
    yield "equal to the last digit", share(figure.ours == figure.published for figure in figures)
    for figure in figures:
        if figure.ours != figure.published:
            yield f"{figure.row}, {figure.name}: {figure.published}", figure.ours


def score(folder: Path, study: Path) -> Path:
    """Run the workflow on the benchmark in `study`, and return the folder of its tables."""
    clips = {}
    predictions = []
    for system, name in MANIFESTS.items():
        manifest = folder / name
        for clip in read_json(manifest)["clips"]:
            second = folder / "annotation" / "results" / f"{clip['clip']}.events_gt.A2.json"
            files = {"annotations": manifest.parent / clip["gt"], "annotations2": second if second.exists() else None}
            clips[clip["clip"]] = {key: clip.get(key) for key in ("clip", "split", "camera")} | files
            predictions.append({"system": system, "clip": clip["clip"], "path": manifest.parent / clip["pred"]})
    run_study(new_study(study, clips=list(clips.values()), predictions=predictions), "evaluation")
    return study / "results" / "evaluation"


def compare(folder: Path, tables: Path) -> Iterator[Figure]:
    """Every pooled count, ratio, bootstrap bound and confusion, and the annotators' agreement."""
    for view, file in VIEWS.items():
        for system in MANIFESTS if view == "rally_only" else ["rallyarb"]:
            for split in SPLITS:
                theirs = _published_scores(folder, system, view, split)
                for label in ("bounce", "hit"):
                    ours = _row(tables / file, system=system, group_by="split", group=split, label=label)
                    values = {column: theirs["pooled"][label][key] for column, key in SCORE_NAMES.items()}
                    values["f1_low"], values["f1_high"] = theirs["bootstrap"][f"{label}_f1"]
                    yield from _figures(f"{system} {split} {view} {label}", ours, values)
                if view == "rally_only":
                    ours = _row(tables / "confusions.csv", system=system, group_by="split", group=split)
                    values = {column: theirs["pooled"][key] for column, key in CONFUSION_NAMES.items()}
                    yield from _figures(f"{system} {split} {view}", ours, values)
    for view, values in read_json(folder / "annotation" / "results" / "pooled.json").items():
        yield from _figures(f"annotators {view}", _row(tables / "agreement.csv", group_by="all", view=view), values)


def _row(path: Path, **cells: str) -> dict[str, str]:
    [row] = (row for row in read_written_table(path) if cells.items() <= row.items())
    return row


def _figures(row: str, ours: dict[str, str], theirs: dict[str, float]) -> list[Figure]:
    return [Figure(row, name, float(ours[name]), value) for name, value in theirs.items()]


def _published_scores(folder: Path, system: str, view: str, split: str) -> dict[str, Any]:
    """One row's published figures, from the release's file for it, or from an expected.json that gathers those."""
    if (folder / "expected.json").exists():
        return read_json(folder / "expected.json")["rows"][system][view][split]
    if system == "rallyarb":
        return read_json(folder / "eval" / "expected" / f"{split}_{view}.json")
    return read_json(folder / "eval" / "baselines" / "expected" / f"{system}_{split}_{view}.json")
