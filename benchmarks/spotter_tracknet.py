"""`snakemake evaluation` on the five labelled TrackNet videos: spotter_loco beside rallyarb_plus."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from rallyflow.study.packaged import SNAKEFILE
from rallyflow.tables import write_table

SYSTEMS = "events: {systems: [spotter_loco, rallyarb_plus]}"
UNTRAINED = "{events: {systems: [spotter]}, spotter: {steps: 0}}"
COLUMNS = ["system", "group", "label", "tp", "fp", "fn", "f1", "f1_low", "f1_high", "offset_s"]


def evaluate(study: Path, data: Path, config: str, cores: int) -> None:
    """Print the scores of all clips and of each game."""
    (study / "config").mkdir(parents=True, exist_ok=True)
    (study / "config" / "config.yaml").write_text(config, encoding="utf-8")
    rows = [
        {"clip": f.name, "video": f / "video.mp4", "annotations": f / "Label.csv", "split": f.name.partition("_")[0]}
        for f in sorted((data.resolve() / "tracknet" / "video").iterdir())
    ]
    write_table(study / "config" / "clips.tsv", tuple(rows[0]), rows)
    where = ["--snakefile", str(SNAKEFILE), "--directory", str(study)]
    subprocess.run([sys.executable, "-m", "snakemake", "evaluation", *where, "--cores", str(cores)], check=True)
    scores = pd.read_csv(study / "results" / "evaluation" / "scores.csv")
    print(scores.loc[scores.group_by.isin(["all", "split"]), COLUMNS].round(3).to_string(index=False), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--keep", type=Path, help="a folder in which the studies are kept")
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        evaluate(folder / "untrained", arguments.data, UNTRAINED, arguments.cores)
        evaluate(folder / "folds", arguments.data, SYSTEMS, arguments.cores)


if __name__ == "__main__":
    main()
