"""The subject's loads and angles against force plates and OpenSim, on `movements/forces`. About 5 CPU-seconds."""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.constants import g
from scipy.signal import butter, sosfiltfilt

from rallyflow.biomechanics.angles import angle_columns
from rallyflow.biomechanics.gait import find_gait
from rallyflow.biomechanics.loads import Loads, estimate_loads, load_columns, with_plates
from rallyflow.biomechanics.posture import find_posture
from rallyflow.geometry.vectors import X_AXIS, length, unit
from rallyflow.motion.ground import find_ground
from rallyflow.motion.plates import Plate, read_plates
from rallyflow.motion.reading import read_motion
from rallyflow.skeletons.joints import SIDES


class Trial(NamedTuple):
    file: str
    start: float
    end: float
    """Seconds from the file's first frame. From `start` to here every step is on a plate."""
    mass: float


CHOSEN_ON = {
    "walk, OpenCap": Trial("opencap_s4_walk.trc", 0.16, 1.3, 60),
    "walk, Plug-in Gait": Trial("btk_pig_walk.c3d", 1.19, 2.07, 47.5),
    "treadmill walk": Trial("subject01_walk.trc", 0, 2.5, 72.6),
    "squats": Trial("opencap_s4_squats.trc", 0, 5, 60),
    "drop jump": Trial("opencap_s4_drop_jump.trc", 1.2, 2.68, 60),
    "sprint": Trial("sprint_JA1Gait35.c3d", 0.26, 1.24, 76),
}
HELD_OUT = {
    "walk, Rajagopal": Trial("rajagopal_walk.trc", 0.46, 1.97, 85.07),
    "treadmill run": Trial("rajagopal_run_treadmill.trc", 0.07, 5.07, 72.84),
}
PEAKS = {"hip": 1, "knee": -1, "ankle": 1}
"""The sign of a torque that extends each joint."""
OPENSIM = {"hip": "hip_flexion", "knee": "knee_angle", "ankle": "ankle_angle"}
"""OpenSim's coordinates. Each is positive about the body's right, where our torques are about its left."""
CUTOFF_HZ = 6


def loads_of(folder: Path, trial: Trial) -> tuple[Loads, Loads, list[Plate]]:
    """The loads without the plates and with them."""
    path = folder / trial.file
    motion = read_motion(path, start=trial.start, end=trial.end)
    plates = read_plates(path if path.suffix == ".c3d" else path.with_name(f"{path.stem}_grf.mot"), motion)
    estimate = estimate_loads(find_posture(motion, find_ground(motion)), trial.mass)
    return estimate, with_plates(estimate, plates), plates


def at_cutoff(time: np.ndarray, own_time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values at `time`, cut to that span and then low-passed by a zero-lag Butterworth filter of fourth order."""
    fine = np.arange(time[0], time[-1], 0.001)
    smooth = sosfiltfilt(butter(2, CUTOFF_HZ, fs=1000, output="sos"), np.interp(fine, own_time, values), padlen=0)
    return np.interp(time, fine, smooth)


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(np.square(values))))


def force_errors(estimate: Loads, measured: Loads, plates: list[Plate]) -> dict[str, float]:
    """RMS errors in body weights, of the worse foot; and the most forward mean force of a stance's first 0.1 s."""
    posture, time = estimate.posture, estimate.posture.time
    forward = unit(posture.orientations["pelvis"].apply(X_AXIS).mean(axis=0) * (1, 1, 0))
    total = at_cutoff(time, plates[0].time, sum(plate.force[:, 2] for plate in plates)) / (measured.mass * g)
    ours, theirs = load_columns(estimate), load_columns(measured)
    gaps = (estimate.feet - measured.feet)[..., :3].swapaxes(0, 1)
    strikes = np.argwhere(np.diff(estimate.feet[..., 2] > 0.05, axis=0) & (estimate.feet[1:, :, 2] > 0.05))
    count = round(0.1 * posture.fps)
    braking = [
        (estimate.feet[at : at + count, foot, :3] @ forward).mean() for at, foot in strikes if at + count < len(time)
    ]
    pressure = [length(np.c_[tuple(ours[f"{s}_cop_{a}"] - theirs[f"{s}_cop_{a}"] for a in "xy")]) for s in SIDES]
    return {
        "total up": rms(at_cutoff(time, time, ours["total_fz"]) - total),
        "foot up": max(rms(at_cutoff(time, time, gap[:, 2])) for gap in gaps),
        "fore-aft": max(rms(at_cutoff(time, time, gap @ forward)) for gap in gaps),
        "at strike": max(braking, default=np.nan),
        "CoP mm": 1000 * np.nanmedian(pressure),
        "free moment": rms([ours[f"{side}_free_moment"] - theirs[f"{side}_free_moment"] for side in SIDES]),
        "its own RMS": rms([theirs[f"{side}_free_moment"] for side in SIDES]),
    }


def torque_errors(ours: dict[str, np.ndarray], theirs: dict[str, np.ndarray], time: np.ndarray) -> dict[str, float]:
    """For each joint, the errors of the left and the right peak of extension in N m per kilogram, and the lower r."""
    errors = {}
    for joint, sign in PEAKS.items():
        names = [f"{side}_{joint}_y_torque" for side in SIDES]
        pairs = [[sign * at_cutoff(time, time, each[name]) for each in (ours, theirs)] for name in names]
        errors[f"{joint} L"], errors[f"{joint} R"] = (own.max() - other.max() for own, other in pairs)
        errors[f"{joint} r"] = min(np.corrcoef(*pair)[0, 1] for pair in pairs)
    for name, axis in (("RMS sagittal", "y"), ("frontal", "x")):
        names = [f"{side}_{joint}_{axis}_torque" for side in SIDES for joint in PEAKS]
        errors[name] = rms([ours[name] - theirs[name] for name in names])
    return errors


def read_storage(path: Path) -> pd.DataFrame:
    header, *rows = path.read_text().partition("endheader")[2].strip().splitlines()
    return pd.DataFrame(np.loadtxt(rows), columns=header.split())


def against_opensim(folder: Path, loads: Loads) -> dict[str, float]:
    table = read_storage(folder / "subject01_walk_inverse_dynamics.sto")
    time = table["time"].to_numpy()
    ours = {name: np.interp(time, loads.posture.time, values) for name, values in load_columns(loads).items()}
    theirs = {}
    for side, inward in zip(SIDES, (-1, 1), strict=True):
        theirs |= {f"{side}_{joint}_y_torque": -table[f"{name}_{side[0]}_moment"] for joint, name in OPENSIM.items()}
        theirs |= {f"{side}_{joint}_x_torque": np.nan * time for joint in OPENSIM}
        theirs[f"{side}_hip_x_torque"] = inward * table[f"hip_adduction_{side[0]}_moment"]
    return torque_errors(ours, {name: np.asarray(values) / loads.mass for name, values in theirs.items()}, time)


def angle_errors(folder: Path, loads: Loads) -> dict[str, dict[str, float]]:
    """Degrees RMS from OpenSim's sagittal angles, less the mean difference."""
    table, angles = read_storage(folder / "subject01_walk_angles.mot"), angle_columns(loads.posture)
    ours = {"hip_flexion": 1, "knee_flexion": -1, "ankle_dorsiflexion": 1}
    return {
        side: {
            name: np.std(
                sign * np.interp(table["time"], loads.posture.time, angles[f"{side}_{name}"])
                - table[f"{theirs}_{side[0]}"]
            )
            for (name, sign), theirs in zip(ours.items(), OPENSIM.values(), strict=True)
        }
        for side in SIDES
    }


def event_errors(estimate: Loads, measured: Loads) -> dict[str, float]:
    """The mean milliseconds by which the gait's events are late without the plates."""
    ours, theirs = (find_gait(each, np.ones(len(each.feet), bool)) for each in (estimate, measured))
    errors = {}
    for kind in ("strikes", "toe_offs"):
        gaps = np.concatenate(
            [np.subtract.outer(getattr(ours[side], kind), getattr(theirs[side], kind)).ravel() for side in SIDES]
        )
        near = gaps[np.abs(gaps) < 0.2]
        errors |= {
            kind: sum(len(getattr(steps, kind)) for steps in theirs.values()),
            f"{kind} found": len(near),
            f"{kind} ms": 1000 * near.mean(),
        }
    return errors


def show(title: str, rows: dict[str, dict[str, float]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data / "movements" / "forces"
    warnings.simplefilter("ignore")
    found = {name: loads_of(folder, trial) for name, trial in (CHOSEN_ON | HELD_OUT).items()}
    show("Forces without the plates", {name: force_errors(*each) for name, each in found.items()})
    torques = {
        name: torque_errors(load_columns(estimate), load_columns(measured), estimate.posture.time)
        for name, (estimate, measured, _) in found.items()
    }
    show("Torques without the plates, against those with them", torques)
    show("Gait events", {name: event_errors(*each[:2]) for name, each in found.items()})
    estimate, measured, _ = found["treadmill walk"]
    both = {"without plates": estimate, "with plates": measured}
    show("Torques against OpenSim's", {name: against_opensim(folder, loads) for name, loads in both.items()})
    show("Angles against OpenSim's", angle_errors(folder, estimate))


if __name__ == "__main__":
    main()
