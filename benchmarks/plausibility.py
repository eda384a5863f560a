"""The `fast` preset on Human3.6M: motion capture, four faults, three nudges and the paper's body.

Faults are put into every second sequence.
Finished windows are kept in --cache, so a run that was stopped goes on where it was.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from plausibility_data import nudged

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.synthetic.faults import FAULTS, corrupt

FPS = 50
SEEDS = (0, 1, 2)
SIZES = {fault: FAULTS[fault].size for fault in ("lean", "glide", "float", "sway")}
CD_RATIO = 1.5
"""A fault is told from its source by a CD this many times as large."""
PSD_DROP = 10
"""Or by a PSD this many frames lower."""
COLUMNS = ["frames", "cd_mm", "psd", "psd_10_cm", "slide_mm_s", "fell", "failure_s"]
PARTS = ("mocap", "files", "paper-body", "faults", "nudges")
OTHER_FILES = {"cmu_02_01_walk.bvh": None, "humanml3d_012314.npy": 20}

Score = Callable[..., dict]


def score(cache: Path, motion: Motion, **changes: str) -> dict:
    settings = PhysicsSettings.model_validate(changes)
    reference = retarget(clean_motion(motion, CleaningSettings()), find_ground(motion), settings)
    simulation = optimise(reference, settings, checkpoints=cache)
    lenient = measure(reference, simulation, PhysicsSettings(hull_margin_m=0.1))
    return measure(reference, simulation, settings) | {"psd_10_cm": lenient["psd"]}


def table(rows: dict) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index")


def show(title: str, content: pd.DataFrame | pd.Series) -> None:
    print(title, content.round(2).to_string(), sep="\n", end="\n\n", flush=True)


def each_motion(title: str, run: Score, motions: dict[str, Motion]) -> None:
    scores = table({name: run(motion) for name, motion in motions.items()})[COLUMNS]
    show(title, scores)
    show("Over those", scores[["cd_mm", "psd", "psd_10_cm", "fell"]].astype(float).agg(["mean", "median"]))


def separation(run: Score, mocap: dict[str, Motion]) -> None:
    sources = table({name: run(motion) for name, motion in mocap.items()})
    summary = {}
    for fault, size in SIZES.items():
        scores = table({name: run(corrupt(motion, fault, size)) for name, motion in mocap.items()})
        told = (scores.cd_mm > CD_RATIO * sources.cd_mm) | (scores.psd <= sources.psd - PSD_DROP)
        summary[fault] = {
            "told": told.sum(),
            "of": len(told),
            "median_cd_mm": scores.cd_mm.median(),
            "least_cd_mm": scores.cd_mm.min(),
            "mean_psd": scores.psd.mean(),
            "falls": scores.fell.sum(),
            "failures": scores.failure_s.notna().sum(),
            "least_slide_mm_s": scores.slide_mm_s.min(),
            "missed": " ".join(told.index[~told]),
        }
    show("Faults against their sources", table(summary))


def nudges(run: Score, mocap: dict[str, Motion]) -> None:
    runs = [table({name: run(nudged(motion, seed)) for name, motion in mocap.items()}) for seed in SEEDS]
    cd = pd.concat([scores.cd_mm for scores in runs], axis=1)
    show("Means of each nudge", pd.DataFrame([scores[["cd_mm", "psd", "fell"]].mean() for scores in runs]))
    spread = 100 * (cd.max(axis=1) - cd.min(axis=1)) / cd.mean(axis=1)
    show("Range of a sequence's CD over the nudges, in % of its mean", spread.agg(["mean", "max"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    arguments = parser.parse_args()
    run = partial(score, arguments.cache)
    h36m = arguments.data / "h36m"
    mocap = {path.stem: read_motion(path, fps=FPS) for path in sorted(h36m.glob("mocap/*.npy"))}
    files = {name: read_motion(arguments.data / "motion_files" / name, fps=fps) for name, fps in OTHER_FILES.items()}
    parts = {
        "mocap": partial(each_motion, "Motion capture", run, mocap),
        "files": partial(each_motion, "Other files", run, files),
        "paper-body": partial(each_motion, "Motion capture, with the paper's body", partial(run, body="paper"), mocap),
        "faults": partial(separation, run, dict(list(mocap.items())[::2])),
        "nudges": partial(nudges, run, mocap),
    }
    for part in arguments.only:
        parts[part]()


if __name__ == "__main__":
    main()
