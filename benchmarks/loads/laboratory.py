"""Loads, gait events and angles against force plates and OpenSim."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.constants import g

from benchmarks.cells import each_of
from benchmarks.loads.curves import EXTENSION, columns_of, compare_torques, low_passed, rms
from benchmarks.registry import Folders, Rows, table
from rallyflow.biomechanics.angles import angle_columns
from rallyflow.biomechanics.gait import find_gait
from rallyflow.biomechanics.loads import Loads, estimate_loads, with_plates
from rallyflow.biomechanics.posture import find_posture
from rallyflow.geometry.vectors import X_AXIS, unit
from rallyflow.motion.ground import find_ground
from rallyflow.motion.plates import Plate, read_plates
from rallyflow.motion.reading import read_motion
from rallyflow.skeletons.joints import SIDES

FOLDER = "movements/forces"


class Trial(NamedTuple):
    """A recording with force plates, and its span in seconds from the first frame in which every step is on a plate."""

    file: str
    start: float
    end: float
    mass: float


TRIALS = {
    "walk, OpenCap": Trial("opencap_s4_walk.trc", 0.16, 1.3, 60),
    "walk, Plug-in Gait": Trial("btk_pig_walk.c3d", 1.19, 2.07, 47.5),
    "treadmill walk": Trial("subject01_walk.trc", 0, 2.5, 72.6),
    "squats": Trial("opencap_s4_squats.trc", 0, 5, 60),
    "drop jump": Trial("opencap_s4_drop_jump.trc", 1.2, 2.68, 60),
    "sprint at 9.5 m/s": Trial("sprint_JA1Gait35.c3d", 0.26, 1.24, 76),
    "walk, Rajagopal": Trial("rajagopal_walk.trc", 0.46, 1.97, 85.07),
    "treadmill run, Rajagopal": Trial("rajagopal_run_treadmill.trc", 0.07, 5.07, 72.84),
}
OPENSIM = {"hip": "hip_flexion", "knee": "knee_angle", "ankle": "ankle_angle"}
"""OpenSim's coordinate for each joint. It is positive about the body's right, where our torques are about its left."""
ANGLES = {"hip": ("hip_flexion", 1), "knee": ("knee_flexion", -1), "ankle": ("ankle_dorsiflexion", 1)}
"""Our angle of each joint, and its sign in OpenSim's coordinate."""
SAME_EVENT_S = 0.2
"""Seconds within which two heel strikes, or two toe-offs, are the same one."""


@table(cpu_minutes=0.1)
def plates(folders: Folders) -> Rows:
    """Forces and torques without the plates, against those with them."""
    forces = "total upward force, body weights RMS", "each foot's, upward", "fore-aft", "centre of pressure, median mm"
    yield "without plates", *forces, "worst peak of hip, knee, ankle, N m/kg", "least r"
    for name, trial in TRIALS.items():
        estimate, measured, readings = _loads(folders.data, trial)
        peaks, r = compare_torques(columns_of(estimate), columns_of(measured))
        worst = ", ".join(f"{max(sides, key=abs):+z.2f}" for sides in peaks)
        errors = (f"{error:.3f}" for error in _force_errors(estimate, measured, readings))
        yield name, *errors, f"{1000 * _pressure_error(estimate, measured):.0f}", worst, f"{r.min():.2f}"


@table(cpu_minutes=0.1)
def gait(folders: Folders) -> Rows:
    """Heel strikes and toe-offs without the plates, against those with them."""
    yield "without plates", "found", "mean error, ms"
    pairs = [_loads(folders.data, trial)[:2] for trial in TRIALS.values()]
    gaits = [[find_gait(loads, np.ones(len(loads.feet), bool)) for loads in pair] for pair in pairs]
    for name, kind in {"heel strikes": "strikes", "toe-offs": "toe_offs"}.items():
        times = [[getattr(each[side], kind) for each in pair] for pair in gaits for side in SIDES]
        gaps = np.concatenate([np.abs(np.subtract.outer(*pair)).min(axis=0, initial=np.inf) for pair in times])
        found = gaps[gaps < SAME_EVENT_S]
        yield name, f"{len(found)} of {len(gaps)}", f"{1000 * found.mean():.0f}"


@table(cpu_minutes=0.1)
def opensim(folders: Folders) -> Rows:
    """Angles and torques of the treadmill walk, against OpenSim's own."""
    estimate, measured, _ = _loads(folders.data, TRIALS["treadmill walk"])
    angles, moments = (
        _read_storage(folders.data / FOLDER / f"subject01_walk_{name}")
        for name in ("angles.mot", "inverse_dynamics.sto")
    )
    yield "against OpenSim, left / right", *EXTENSION
    yield (
        "angle, degrees RMS less a constant",
        *(each_of(_angle_errors(estimate, angles, joint), ".1f") for joint in ANGLES),
    )
    theirs = {"time": moments["time"].to_numpy()} | {
        f"{side}_{joint}_y_torque": -moments[f"{name}_{side[0]}_moment"].to_numpy() / estimate.mass
        for side in SIDES
        for joint, name in OPENSIM.items()
    }
    for name, loads in {"peak with the plates, N m/kg; r": measured, "without them": estimate}.items():
        by_joint = zip(*compare_torques(columns_of(loads), theirs), strict=True)
        yield name, *(f"{each_of(peaks, '+.2f')}; {r.min():.2f}" for peaks, r in by_joint)


@cache
def _loads(data: Path, trial: Trial) -> tuple[Loads, Loads, list[Plate]]:
    """A trial's loads without the plates and with them, and the plates' readings."""
    path = data / FOLDER / trial.file
    motion = read_motion(path, start=trial.start, end=trial.end)
    readings = read_plates(path if path.suffix == ".c3d" else path.with_name(f"{path.stem}_grf.mot"), motion)
    estimate = estimate_loads(find_posture(motion, find_ground(motion)), trial.mass)
    return estimate, with_plates(estimate, readings), readings


def _force_errors(estimate: Loads, measured: Loads, readings: list[Plate]) -> tuple[float, float, float]:
    """RMS errors in body weights: of the total upward force, and of the worse foot's upward and fore-aft force."""
    time = estimate.posture.time
    forward = unit(estimate.posture.orientations["pelvis"].apply(X_AXIS).mean(axis=0) * (1, 1, 0))
    total = low_passed(time, readings[0].time, sum(plate.force[:, 2] for plate in readings)) / (measured.mass * g)
    gaps = (estimate.feet - measured.feet)[..., :3].swapaxes(0, 1)
    return (
        rms(low_passed(time, time, columns_of(estimate)["total_fz"]) - total),
        max(rms(low_passed(time, time, gap[:, 2])) for gap in gaps),
        max(rms(low_passed(time, time, gap @ forward)) for gap in gaps),
    )


def _pressure_error(estimate: Loads, measured: Loads) -> float:
    """The median metres between the estimated and the measured centres of pressure."""
    ours, theirs = columns_of(estimate), columns_of(measured)
    gaps = [[ours[f"{side}_cop_{axis}"] - theirs[f"{side}_cop_{axis}"] for side in SIDES] for axis in "xy"]
    return float(np.nanmedian(np.hypot(*gaps)))


def _angle_errors(loads: Loads, theirs: pd.DataFrame, joint: str) -> list[float]:
    """For each side, the degrees RMS between our sagittal angle and OpenSim's, less their mean difference."""
    (name, sign), columns = ANGLES[joint], angle_columns(loads.posture)
    ours = {side: sign * np.interp(theirs["time"], loads.posture.time, columns[f"{side}_{name}"]) for side in SIDES}
    return [np.std(ours[side] - theirs[f"{OPENSIM[joint]}_{side[0]}"]) for side in SIDES]


def _read_storage(path: Path) -> pd.DataFrame:
    header, *rows = path.read_text().partition("endheader")[2].strip().splitlines()
    return pd.DataFrame(np.loadtxt(rows), columns=header.split())
