"""Score the event benchmark's frozen predictions, and compare each figure with the published one.

FOLDER is a copy of https://github.com/David-dsv/tennis-bounce-hit-benchmark. The workflow runs on it in a temporary
study. The exit code is 1 if any figure differs, even in its last digit.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.study.packaged import SNAKEFILE
from rallyflow.tables import read_written_table, write_table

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
"""Without and with the tagged annotations. The second is published for RallyArb alone."""
SCORE_NAMES = {"tp": "tp", "fp": "fp", "fn": "fn", "precision": "P", "recall": "R", "f1": "F1"}
"""Our column, and the benchmark's key."""
CONFUSION_NAMES = {"hit_as_bounce": "conf_HtoB", "bounce_as_hit": "conf_BtoH"}


@dataclass(frozen=True)
class Figure:
    row: str
    name: str
    ours: float
    published: float

    @property
    def differs(self) -> bool:
        return self.ours != self.published


def score(folder: Path, study: Path) -> Path:
    """Run the workflow on the benchmark in `study`, and return the folder of its tables."""
    clips = {}
    predictions = []
    for system, name in MANIFESTS.items():
        manifest = folder / name
        for clip in read_json(manifest)["clips"]:
            second = folder / "annotation" / "results" / f"{clip['clip']}.events_gt.A2.json"
            files = {"annotations": manifest.parent / clip["gt"], "annotations2": second if second.exists() else None}
            clips[clip["clip"]] = clip | files
            predictions.append({"system": system, "clip": clip["clip"], "path": manifest.parent / clip["pred"]})
    (study / "config").mkdir(parents=True)
    write_table(
        study / "config" / "clips.tsv", ("clip", "split", "camera", "annotations", "annotations2"), clips.values()
    )
    write_table(study / "config" / "predictions.tsv", ("system", "clip", "path"), predictions)
    where = ["--snakefile", str(SNAKEFILE), "--directory", str(study)]
    command = [sys.executable, "-m", "snakemake", *where, "--scheduler", "greedy", "--cores", "2", "evaluation"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise InputError(f"the workflow failed on {folder}:\n{done.stdout}")
    return study / "results" / "evaluation"


def published_scores(folder: Path, system: str, view: str, split: str) -> dict[str, Any]:
    """From the release's file for this row, or from a copy that has gathered those files in one expected.json."""
    if (folder / "expected.json").exists():
        return read_json(folder / "expected.json")["rows"][system][view][split]
    if system == "rallyarb":
        return read_json(folder / "eval" / "expected" / f"{split}_{view}.json")
    return read_json(folder / "eval" / "baselines" / "expected" / f"{system}_{split}_{view}.json")


def compare(folder: Path, tables: Path) -> Iterator[Figure]:
    """Every pooled count, ratio, bootstrap bound and confusion, and the annotators' agreement."""
    for view, table in VIEWS.items():
        for system in MANIFESTS if view == "rally_only" else ["rallyarb"]:
            for split in SPLITS:
                published = published_scores(folder, system, view, split)
                for label in ("bounce", "hit"):
                    ours = _row(tables / table, system=system, group_by="split", group=split, label=label)
                    values = {column: published["pooled"][label][key] for column, key in SCORE_NAMES.items()}
                    values["f1_low"], values["f1_high"] = published["bootstrap"][f"{label}_f1"]
                    yield from _figures(f"{system} {split} {view} {label}", ours, values)
                if view == "rally_only":
                    ours = _row(tables / "confusions.csv", system=system, group_by="split", group=split)
                    values = {column: published["pooled"][key] for column, key in CONFUSION_NAMES.items()}
                    yield from _figures(f"{system} {split} {view}", ours, values)
    for view, values in read_json(folder / "annotation" / "results" / "pooled.json").items():
        yield from _figures(f"annotators {view}", _row(tables / "agreement.csv", group_by="all", view=view), values)


def _row(table: Path, **cells: str) -> dict[str, str]:
    [row] = (row for row in read_written_table(table) if cells.items() <= row.items())
    return row


def _figures(row: str, ours: dict[str, str], published: dict[str, float]) -> list[Figure]:
    return [Figure(row, name, float(ours[name]), value) for name, value in published.items()]


def show(figures: list[Figure]) -> int:
    """Print the figures side by side, and return the exit code."""
    print(f"{'':48}{'':15}{'ours':>10}{'published':>11}")
    for figure in figures:
        note = f"  DIFFERS by {figure.ours - figure.published:+.2g}" if figure.differs else ""
        print(f"{figure.row:48}{figure.name:15}{figure.ours:10.4g}{figure.published:11.4g}{note}")
    differing = sum(figure.differs for figure in figures)
    print(f"{differing} of {len(figures)} figures differ from the published ones.")
    return 1 if differing else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    try:
        with tempfile.TemporaryDirectory() as study:
            return show(list(compare(folder, score(folder, Path(study)))))
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    sys.exit(main())
