"""The plausibility paper's Tables 1 and 2, with our rows beside theirs, on its 20 Human3.6M sequences.

`lifted` is from each of the four cameras alone. `corrected` is the simulation that followed `lifted`, taken as a pose
estimate. Its CD and PSD need a simulation of that simulation, which is made for one camera a sequence, each in turn.
About 3 CPU-minutes. Finished windows are kept in --cache, so a run that was stopped goes on where it was.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from rallyflow.errors import RallyflowWarning
from rallyflow.files import read_json, write_json
from rallyflow.motion.accuracy import corrected_errors, pose_errors
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.contacts import foot_skate_pct, penetration_mm
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise

FPS = 50
METRICS = ["mpjpe_mm", "mpjpe_g_mm", "mpjpe_2d_px", "footskate_pct", "penetration_mm", "cd_mm", "psd"]
ACTIONS = "Directions Discussion Greeting Photo Posing Purchases Waiting WalkDog WalkTogether Walking".split()  # noqa: SIM905
THEIRS = {
    "motion capture": "GT 3D",
    "triangulated": "Baseline",
    "lifted": "PoseFormer",
    "corrected": "NeuralPhysCap",
}
"""The paper's method of the same kind as each of ours. They had other detections, and another body."""
TABLE_1 = {
    "GT 3D": (np.nan, np.nan, np.nan, 0.0, 1.08, 33.7, 63.1),
    "Baseline": (55.6, 57.2, 12.0, 2.6, 0.26, 27.3, 70.6),
    "PoseFormer": (42.5, 299.4, 10.6, 4.4, 0.30, 36.2, 64.8),
    "NeuralPhysCap": (81.6, 439.6, 36.3, 29.7, 2.62, 29.6, 62.3),
}
TABLE_2 = {
    "GT 3D": (91.6, 83.8, 10.5, 94.5, 82.7, 37.3, 37.6, 36.9, 80.0, 76.1, 63.1),
    "Baseline": (88.2, 82.4, 66.0, 87.6, 72.9, 72.4, 53.5, 27.7, 77.8, 77.2, 70.6),
    "PoseFormer": (69.8, 77.8, 81.0, 82.8, 80.5, 13.3, 42.2, 55.8, 66.1, 78.3, 64.8),
    "NeuralPhysCap": (86.5, 82.3, 73.1, 89.6, 62.7, 35.8, 70.4, 52.1, 26.2, 44.3, 62.3),
}


def simulate(motion: Motion, truth: Motion, cache: Path) -> tuple[dict, Motion]:
    """The scores, and what the simulated body did."""
    settings = PhysicsSettings()
    reference = retarget(clean_motion(motion, CleaningSettings()), find_ground(motion), settings)
    simulation = optimise(reference, settings, checkpoints=cache)
    scores = measure(reference, simulation, settings, clean_motion(truth, CleaningSettings()))
    lenient = measure(reference, simulation, PhysicsSettings(hull_margin_m=0.1))
    return scores | {"psd_10_cm": lenient["psd"]}, simulation.motion


def score(mocap: Path, turn: int, folder: Path, cache: Path | None) -> Iterator[dict]:
    """The rows of one sequence. With no cache nothing is simulated."""
    h36m, cameras, view = mocap.parents[1], folder / "cameras.json", folder / "view.npz"
    write_json(cameras, read_json(h36m / "cameras.json")[mocap.stem.partition("_")[0]])
    views, truth = h36m / "detections2d" / f"{mocap.stem}.npz", read_motion(mocap, fps=FPS)
    triangulated = motion_from_views(views, cameras, fps=FPS)
    if cache:
        yield {"method": "motion capture"} | simulate(truth, truth, cache)[0]
    scores = simulate(triangulated, truth, cache)[0] if cache else {}
    yield {"method": "triangulated"} | scores | pose_errors(triangulated, truth, cameras)

    saved = np.load(views)
    for index, (poses, camera) in enumerate(zip(saved["poses"], saved["cameras"], strict=True)):
        np.savez(view, poses=poses[None], cameras=[camera])
        started = time.process_time()
        lifted = motion_from_views(view, cameras, fps=FPS)
        row = {"method": "lifted", "camera": str(camera), "cpu_s": time.process_time() - started}
        scores, simulated = simulate(lifted, truth, cache) if cache else ({}, None)
        yield row | scores | pose_errors(lifted, truth, cameras)
        if cache and simulated:
            errors = corrected_errors(simulated, lifted, truth, cameras)
            scores = simulate(simulated, truth, cache)[0] if index == turn % len(saved["poses"]) else {}
            scores["footskate_pct"] = foot_skate_pct(simulated, clean_motion(truth, CleaningSettings()))
            scores["penetration_mm"] = penetration_mm(simulated)
            yield {"method": "corrected"} | scores | {key.removeprefix("corrected_"): errors[key] for key in errors}


def beside_the_paper(ours: pd.DataFrame, theirs: dict[str, tuple[float, ...]]) -> pd.DataFrame:
    rows = {}
    for method, row in ours.iterrows():
        name = THEIRS[str(method)]
        rows |= {f"{method}, ours": row.tolist(), f"{name}, paper": list(theirs[name])}
    return pd.DataFrame.from_dict(rows, orient="index", columns=ours.columns)


def show(title: str, table: pd.DataFrame) -> None:
    print(title, table.round(2).to_string(na_rep=""), sep="\n", end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    parser.add_argument("--errors-only", action="store_true", help="simulate nothing, which takes seconds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    cache = None if arguments.errors_only else arguments.cache
    with tempfile.TemporaryDirectory() as folder:
        scores = pd.DataFrame(
            row | {"sequence": mocap.stem, "action": mocap.stem.split("_")[1]}
            for turn, mocap in enumerate(sorted(arguments.data.glob("h36m/mocap/*.npy")))
            for row in score(mocap, turn, Path(folder), cache)
        )
    methods, lifted = scores.groupby("method", sort=False), scores[scores.method == "lifted"]
    show("Table 1", beside_the_paper(methods.mean(numeric_only=True).reindex(columns=METRICS), TABLE_1))
    if cache:
        psd = scores.pivot_table("psd", "method", "action", sort=False).reindex(columns=ACTIONS)
        show("Table 2", beside_the_paper(psd.assign(average=psd.mean(axis=1)), TABLE_2))
        besides = {"simulated": ("cd_mm", "count"), "falls": ("fell", "sum"), "median_cd_mm": ("cd_mm", "median")}
        show("Besides", methods.agg(**besides, psd_10_cm=("psd_10_cm", "mean")))
    for part in ("camera", "sequence"):
        show(f"Lifted, by {part}", lifted.groupby(part)[lifted.columns.intersection([*METRICS, "cpu_s"])].mean())


if __name__ == "__main__":
    main()
