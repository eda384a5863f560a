"""Ground reaction forces and joint torques by inverse dynamics, as the columns of forces.csv."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.constants import g

from rallyflow.biomechanics.contacts import find_contacts
from rallyflow.biomechanics.dynamics import SEGMENTS, is_beyond, mass_centre, moment_about, needed_wrenches, wrench_of
from rallyflow.biomechanics.measured import measure_feet
from rallyflow.biomechanics.posture import Columns, Posture
from rallyflow.biomechanics.sharing import share_ground_force
from rallyflow.biomechanics.smoothing import low_pass
from rallyflow.geometry.vectors import Y_AXIS, Z_AXIS, length
from rallyflow.motion.plates import Plate
from rallyflow.skeletons.joints import SIDES

FEET = tuple(f"{side}_ankle" for side in SIDES)
MIN_PRESSURE = 0.05
"""The vertical force in body weights under which a foot's centre of pressure is left empty."""


@dataclass(frozen=True)
class Loads:
    posture: Posture
    needed: dict[str, np.ndarray]
    """By joint, the (frames, 6) net wrench that the motion of all segments distal to it needs, in body weights."""
    ground: dict[str, np.ndarray]
    """The (frames, 6) ground reaction wrench on each body segment, in body weights, by its proximal joint."""
    is_measured: np.ndarray
    """(frames, 2): whether force plates give the wrench on the left and the right foot."""
    mass: float | None
    """The subject's mass in kilograms, if it is known."""

    @property
    def feet(self) -> np.ndarray:
        """(frames, 2, 6) the ground reaction force and moment on the left and the right foot, in body weights."""
        return np.stack([self.ground[foot] for foot in FEET], axis=1)

    def residual(self) -> np.ndarray:
        """(frames, 6) the residual wrench of inverse dynamics, about the floor under the centre of mass."""
        lacking = self.needed["pelvis"] - sum(self.ground.values())
        under = np.c_[mass_centre(self.posture)[:, :2], self.posture.floor]
        return np.hstack([lacking[:, :3], moment_about(lacking, under)])


def estimate_loads(posture: Posture, mass: float | None = None) -> Loads:
    """The ground forces and joint torques, estimated from the motion alone with no force plates."""
    needed, contacts = needed_wrenches(posture), find_contacts(posture)
    wrenches = wrench_of(share_ground_force(posture, contacts, needed), contacts.points)
    ground = {name: wrenches[:, np.array(contacts.segments) == name].sum(axis=1) for name in SEGMENTS}
    return Loads(posture, needed, ground, np.zeros((len(wrenches), len(SIDES)), bool), mass)


def with_plates(estimate: Loads, plates: Sequence[Plate], is_on_floor: np.ndarray | None = None) -> Loads | None:
    """Estimated ground forces with force-plate data put in for each measured step. None if no foot was on a plate.

    `is_on_floor` marks the frames in which the floor alone bears the body; by default all.
    """
    is_on_floor = np.ones(len(estimate.feet), bool) if is_on_floor is None else is_on_floor
    if not (measured := measure_feet(plates, estimate.posture, estimate.feet, estimate.mass, is_on_floor)):
        return None
    feet = dict(zip(FEET, measured.wrenches.swapaxes(0, 1), strict=True))
    return replace(estimate, ground=estimate.ground | feet, is_measured=measured.is_measured, mass=measured.mass)


def load_columns(loads: Loads) -> Columns:
    """The columns of forces.csv: forces in body weights, moments in N m/kg and centres of pressure in metres."""
    total, residual = np.sum(list(loads.ground.values()), axis=0), loads.residual()
    feet = dict(zip(SIDES, loads.feet.swapaxes(0, 1), strict=True))
    bearers = {"total": total, **feet, "other": total - loads.feet.sum(axis=1)}
    columns = {f"{name}_f{axis}": wrench[:, at] for name, wrench in bearers.items() for at, axis in enumerate("xyz")}
    columns |= _torques(loads)
    for side, wrench in feet.items():
        columns |= _pressure(side, wrench, loads.posture)
    columns |= {
        f"{side}_measured": is_measured * 1.0 for side, is_measured in zip(SIDES, loads.is_measured.T, strict=True)
    }
    return columns | {"residual_force": length(residual[:, :3]), "com_error_mm": 1000 * length(residual[:, 3:5])}


def in_newtons(columns: Columns, mass: float) -> Columns:
    """Columns of ground forces and joint torques converted from per body mass to newtons and newton metres."""
    forces = {f"{name}_n": mass * g * values for name, values in columns.items() if name[-3:] in ("_fx", "_fy", "_fz")}
    return forces | {
        f"{name}_nm": mass * values for name, values in columns.items() if name.endswith(("torque", "moment"))
    }


def _torques(loads: Loads) -> Columns:
    """The columns of joint torques in N m/kg, each acting on the joint's distal segment, about that segment's axes."""
    posture, ground = loads.posture, loads.ground
    if loads.is_measured.any():  # Filter the forces like the motion, or an impact would show as a torque.
        ground = ground | {foot: low_pass(ground[foot], posture.fps, posture.cutoff_hz) for foot in FEET}
    columns: Columns = {}
    for joint in list(SEGMENTS)[1:]:
        beyond = loads.needed[joint] - sum(wrench for name, wrench in ground.items() if is_beyond(name, joint))
        torque = g * posture.orientations[joint].apply(moment_about(beyond, posture.points[joint]), inverse=True)
        axes = "y" if joint.endswith("elbow") else "xyz"
        columns |= {f"{joint}_{axis}_torque": torque[:, "xyz".index(axis)] for axis in axes}
    for side, foot in zip(SIDES, FEET, strict=True):
        # Only a force ahead of the ball acts on the toes.
        lifting = -moment_about(loads.ground[foot], posture.points[f"{side}_ball"])
        columns[f"{side}_ball_y_torque"] = g * np.maximum(
            np.vecdot(lifting, posture.orientations[foot].apply(Y_AXIS)), 0
        )
    return columns


def _pressure(side: str, wrench: np.ndarray, posture: Posture) -> Columns:
    """The columns of a foot's centre of pressure in metres, and of its free moment about the vertical in N m/kg."""
    is_loaded, origin = wrench[:, 2:3] > MIN_PRESSURE, np.outer(posture.floor, Z_AXIS)
    centre = origin + np.cross(Z_AXIS, moment_about(wrench, origin)) / np.where(is_loaded, wrench[:, 2:3], np.nan)
    columns = {f"{side}_cop_{axis}": centre[:, at] for at, axis in enumerate("xyz")}
    return columns | {f"{side}_free_moment": g * np.nan_to_num(moment_about(wrench, centre)[:, 2])}
