"""How far the loads depend on the source: from cameras against from motion capture. About 10 CPU-seconds."""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from loads_accuracy import CHOSEN_ON, HELD_OUT, PEAKS, at_cutoff, loads_of, rms, show, torque_errors
from motion_tennis import FRAMES, film

from rallyflow.biomechanics.loads import estimate_loads, load_columns
from rallyflow.biomechanics.posture import Columns, find_posture
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.ground import find_ground
from rallyflow.motion.lifting.one_view import lift_view
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import Declared, read_motion
from rallyflow.motion.views import find_cameras, read_views
from rallyflow.skeletons.joints import CORE_JOINTS, SIDES
from rallyflow.training.lifter.detector_noise import DetectorNoise
from rallyflow.training.lifter.recordings import VALIDATION, read_mocap

WALKS = ("S9_Walking_1", "S9_WalkTogether_1", "S11_Walking_1", "S11_WalkTogether_1")


def columns_of(motion: Motion) -> Columns:
    posture = find_posture(motion, find_ground(motion))
    return {"time": posture.time} | load_columns(estimate_loads(posture))


def differences(ours: Columns, theirs: Columns) -> dict[str, float]:
    """RMS differences of both sides, and the mean difference of the peaks of extension with those peaks' mean."""
    time = theirs["time"]

    def pairs(ending: str, sign: int = 1) -> np.ndarray:
        names = [f"{side}_{ending}" for side in SIDES]
        return sign * np.array(
            [[at_cutoff(time, each["time"], each[name]) for name in names] for each in (ours, theirs)]
        )

    found = {f"foot {axis}": rms(np.subtract(*pairs(axis))) for axis in ("fz", "fx")}
    for joint, sign in PEAKS.items():
        torques = pairs(f"{joint}_y_torque", sign)
        found[f"{joint} RMS"] = rms(np.subtract(*torques))
        found[f"{joint} peak off"] = np.abs(np.subtract(*torques.max(axis=2))).mean()
        found[f"{joint} peak"] = torques[1].max(axis=1).mean()
    shoulders = pairs("shoulder_y_torque")
    return found | {"shoulder RMS": rms(np.subtract(*shoulders)), "its own RMS": rms(shoulders[1])}


def filmed_tennis(data: Path) -> list[dict[str, float]]:
    """The first 4 s of each take of the players that the lifter never saw, with our pose model's noise."""
    rng, rows = np.random.default_rng(0), []
    noise = DetectorNoise(rng)
    for take in read_mocap(data / "lifting/tennis.npz"):
        if take.person in VALIDATION and len(take.joints) >= FRAMES:
            truth = Motion(CORE_JOINTS, take.joints[:FRAMES], FPS)
            (errors,), (confidence,) = noise.draw(1, FRAMES)
            lifted = lift_view(*film(truth, errors, confidence, rng), Declared())
            rows.append(differences(columns_of(lifted), columns_of(truth)))
    print(len(rows), "takes of tennis")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    warnings.simplefilter("ignore")
    h36m, rows = data / "h36m", {"several cameras": [], "one camera": []}
    for name in WALKS:
        truth = columns_of(read_motion(h36m / "mocap" / f"{name}.npy", fps=50))
        file, cameras = h36m / "detections2d" / f"{name}.npz", h36m / "cameras.json"
        rows["several cameras"].append(differences(columns_of(motion_from_views(file, cameras, fps=50)), truth))
        views = read_views(file, None)
        first = replace(views, pixels=views.pixels[:1])
        lifted = lift_view(first, find_cameras(views, cameras)[0], Declared(fps=50))
        rows["one camera"].append(differences(columns_of(lifted), truth))
    rows["tennis, one simulated camera"] = filmed_tennis(data)
    means = {source: {key: np.mean([row[key] for row in each]) for key in each[0]} for source, each in rows.items()}
    show("Against the loads of motion capture", means)

    footless = {}
    for name, trial in (CHOSEN_ON | HELD_OUT).items():
        estimate, measured, _ = loads_of(data / "movements" / "forces", trial)
        source = estimate.posture.source
        core = replace(source, joints=CORE_JOINTS, positions=source.positions[:, : len(CORE_JOINTS)])
        footless[name] = torque_errors(columns_of(core), load_columns(measured), estimate.posture.time)
    show("From markers without heels and toes, against the torques with plates", footless)


if __name__ == "__main__":
    main()
