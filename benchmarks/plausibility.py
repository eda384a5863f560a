"""The `fast` preset on Human3.6M: motion capture, the same with four faults, three seeds, and triangulated poses.

About 15 CPU-minutes. Finished windows are kept in --cache, so a run that was stopped goes on where it was.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from plausibility_faults import SIZES, corrupt

from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.optimise import optimise
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.summary import metric_correlations, psd_by_action, scores_by_method

FPS = 50
SEEDS = (0, 1, 2)
SHARES = (0.25, 0.5, 1.0)
"""Of each fault's size."""
CD_RATIO, PSD_DROP = 1.5, 10
"""A fault is told from its source by either."""
OTHER_FILES = {"cmu_02_01_walk.bvh": None, "humanml3d_012314.npy": 20}

Score = Callable[..., dict]


def score(cache: Path, motion: Motion, truth: Motion | None = None, seed: int = 0) -> dict:
    settings, clean = PhysicsSettings(), partial(clean_motion, settings=CleaningSettings())
    reference = retarget(clean(motion), settings)
    simulation = optimise(reference, settings, seed, checkpoints=cache)
    lenient = measure(reference, simulation, PhysicsSettings(hull_margin_m=0.1))
    return measure(reference, simulation, settings, truth and clean(truth)) | {"psd_10_cm": lenient["psd"]}


def table(rows: dict) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index")


def show(title: str, content: pd.DataFrame | pd.Series) -> None:
    print(title, content.round(2).to_string(), sep="\n", end="\n\n", flush=True)


def separation(run: Score, mocap: dict[str, Motion], sources: pd.DataFrame) -> None:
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


def seeds(run: Score, mocap: dict[str, Motion]) -> None:
    runs = [table({name: run(motion, seed=seed) for name, motion in mocap.items()}) for seed in SEEDS]
    cd = pd.concat([scores.cd_mm for scores in runs], axis=1)
    show("Means of each seed", pd.DataFrame([scores[["cd_mm", "psd", "fell"]].mean() for scores in runs]))
    spread = 100 * (cd.max(axis=1) - cd.min(axis=1)) / cd.mean(axis=1)
    show("Range of a sequence's CD over the seeds, in % of its mean", spread.agg(["mean", "max"]))


def sizes(run: Score, mocap: dict[str, Motion]) -> None:
    """On every fourth sequence."""
    motions = list(mocap.values())[::4]
    cd = {
        fault: {
            share: pd.Series([run(corrupt(motion, fault, share * size))["cd_mm"] for motion in motions]).median()
            for share in SHARES
        }
        for fault, size in SIZES.items()
    }
    sound = pd.Series([run(motion)["cd_mm"] for motion in motions]).median()
    show(f"Median CD by share of the fault's size (none: {sound:.1f})", table(cd))


def paper_tables(run: Score, mocap: dict[str, Motion], h36m: Path) -> None:
    rows = []
    for name, truth in mocap.items():
        estimate = motion_from_views(h36m / "detections2d" / f"{name}.npz", h36m / "cameras.json", fps=FPS)
        action = {"action": name.split("_")[1]}
        rows.append({"method": "mocap"} | action | run(truth, truth))
        rows.append({"method": "triangulated"} | action | run(estimate, truth) | pose_errors(estimate, truth))
    scores = pd.DataFrame(rows)
    show("Table 1", scores_by_method(scores))
    show("Table 2", psd_by_action(scores))
    show("Besides", scores.groupby("method")[["fell", "psd_10_cm", "slide_mm_s"]].mean())
    show("Rank correlations", metric_correlations(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    arguments = parser.parse_args()
    run, h36m = partial(score, arguments.cache), arguments.data / "h36m"
    mocap = {path.stem: read_motion(path, fps=FPS) for path in sorted(h36m.glob("mocap/*.npy"))}
    columns = ["frames", "cd_mm", "psd", "psd_10_cm", "slide_mm_s", "fell", "failure_s"]

    sources = table({name: run(motion) for name, motion in mocap.items()})
    show("Motion capture", sources[columns])
    files = {name: read_motion(arguments.data / "motion_files" / name, fps=fps) for name, fps in OTHER_FILES.items()}
    show("Other files", table({name: run(motion) for name, motion in files.items()})[columns])
    separation(run, mocap, sources)
    seeds(run, mocap)
    paper_tables(run, mocap, h36m)
    sizes(run, mocap)


if __name__ == "__main__":
    main()
