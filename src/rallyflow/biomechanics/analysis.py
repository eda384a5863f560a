"""Analyse a motion, with any force plates, into its tables of ground forces, joint torques and joint angles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.biomechanics.angles import angle_columns
from rallyflow.biomechanics.gait import Steps, find_gait, gait_columns
from rallyflow.biomechanics.loads import Loads, estimate_loads, in_newtons, load_columns, with_plates
from rallyflow.biomechanics.posture import Columns, find_posture
from rallyflow.biomechanics.trust import find_untold, trust_in, without_untold
from rallyflow.errors import InputError, warn
from rallyflow.motion.ground import Ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.motion import Motion
from rallyflow.motion.plates import read_plates
from rallyflow.tables import write_table

DECIMALS = 4


@dataclass(frozen=True)
class Analysis:
    forces: Columns
    """The columns of forces.csv: a motion's ground reaction forces and joint torques in each frame."""
    estimate: Columns | None
    """The columns of forces.csv as they would be without force plates, where plates were used."""
    angles: Columns
    """The columns of angles.csv: a motion's joint angles in degrees, their speeds and its gait events, by frame."""
    gait: dict[str, Steps]
    """The steps and gait cycles of each foot, by its side."""
    about: dict[str, Any]
    """The content of forces.json: how forces and torques were found, their accuracy, and why any are left empty."""


def analyse(motion: Motion, ground: Ground, mass: float | None = None, plates: Path | None = None) -> Analysis:
    """A motion's ground forces, joint torques and angles. `plates` is a .mot or C3D file of force-plate data."""
    posture, findings = find_posture(motion, ground), inspect_motion(motion, ground).findings
    estimate = estimate_loads(posture, mass)
    estimated = without_untold(load_columns(estimate), find_untold(estimate, findings)) if plates else {}
    loads = _measured(estimate, plates, np.isfinite(estimated["total_fz"])) if plates else estimate
    untold, time = find_untold(loads, findings), {"time": posture.time}
    forces = time | without_untold(load_columns(loads), untold)
    gait = find_gait(loads, np.isfinite(forces["total_fz"]))
    return Analysis(
        forces | (in_newtons(forces, loads.mass) if loads.mass else {}),
        None if loads is estimate else estimated,
        time | angle_columns(posture) | gait_columns(gait, posture.time),
        gait,
        {
            "capture": motion.capture.value,
            "fps": motion.fps,
            "cutoff_hz": posture.cutoff_hz,
            "plates": loads is not estimate,
            "mass_kg": loads.mass and round(loads.mass, 2),
            "trust": trust_in(loads),
            "left_empty": [each.sentence(posture.time) for each in untold],
        },
    )


def write_columns(columns: Columns, path: Path) -> None:
    # Adding zero turns -0.0 into 0.0. Times keep more decimals, so that their steps stay even at any rate.
    rounded = [values.round(DECIMALS + 2 * (name == "time")) + 0.0 for name, values in columns.items()]
    write_table(path, list(columns), (dict(zip(columns, row.tolist(), strict=True)) for row in np.transpose(rounded)))


def read_columns(path: Path) -> Columns:
    """Read forces.csv or angles.csv into an array for each column, by name."""
    table = np.genfromtxt(path, delimiter=",", names=True)
    return {name: table[name] for name in table.dtype.names or ()}


def _measured(estimate: Loads, path: Path, is_on_floor: np.ndarray) -> Loads:
    """Estimated loads updated with a file's force plates. Unusable plates are an error in .mot, a warning in C3D."""
    time, is_named = estimate.posture.time, path.suffix.lower() != ".c3d"
    try:
        plates = read_plates(path, estimate.posture.source)
        loads = with_plates(estimate, plates, is_on_floor)
    except InputError as error:
        if is_named:
            raise
        warn(f"{error} The loads are estimated from the motion.")
        return estimate
    if loads:
        return loads
    if is_named:
        raise InputError(
            f"{path}: its forces, from {plates[0].time[0]:.2f} to {plates[0].time[-1]:.2f} s, are never under the feet "
            f"of the motion, which runs from {time[0]:.2f} to {time[-1]:.2f} s. Name the file of the same trial, "
            "with the same clock and origin."
        )
    if plates:
        warn("No step of this motion is on the file's force plates, so the loads are estimated from the motion.")
    return estimate
