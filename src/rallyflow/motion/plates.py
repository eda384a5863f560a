"""Read force-plate data from a C3D or a .mot file, into the coordinates and the clock of a motion."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.geometry.rotations import rotation_onto_z
from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.formats.c3d_file import C3DFile
from rallyflow.motion.formats.mot import read_ground_forces
from rallyflow.motion.motion import Motion

CHANNELS = {1: 6, 2: 6, 3: 8, 4: 6}
"""The number of channels of each type of force plate in the C3D standard: 1 gives the centre of pressure, 2 the
moments, 3 is Kistler's eight forces, and 4 is as 2 with a calibration matrix."""
MIN_LOAD_N = 20.0
"""The force in newtons under which a plate's centre of pressure is noise."""
MAX_LABORATORY_M = 50.0
"""Centres of pressure that seem more than this many metres from the origin are in millimetres."""


@dataclass(frozen=True)
class Plate:
    """A force plate's reaction on whatever stands on it. Nothing is filtered, and no baseline is taken off."""

    corners: np.ndarray | None
    """(4, 3) the plate's corners in metres, in order around its surface. A .mot file has none."""
    time: np.ndarray
    """(samples,) the times in seconds of a force plate's samples, at its own rate, over the whole file."""
    force: np.ndarray
    """(samples, 3) the ground reaction force in newtons."""
    centre_of_pressure: np.ndarray
    """(samples, 3) the centre of pressure in metres; NaN where the force is under `MIN_LOAD_N`."""
    free_moment: np.ndarray
    """(samples, 3) the free moment in N m about the normal through the centre of pressure; 0 under `MIN_LOAD_N`."""


def read_plates(path: Path, motion: Motion) -> list[Plate]:
    """Read the force plates of a C3D or .mot file, into the coordinates of the `motion` recorded with them."""
    if path.suffix.lower() != ".c3d":
        return _read_mot(path, unit(motion.from_file))
    file = C3DFile.open(path)
    return [_read_plate(file, index, motion.from_file) for index in range(file.count("FORCE_PLATFORM:USED", 0))]


def _read_mot(path: Path, turn: np.ndarray) -> list[Plate]:
    """Read the force plates of an OpenSim .mot file.

    `turn` takes its axes to the motion's, unless its forces then point along the floor.
    """
    time, stored = read_ground_forces(path)
    total = np.sum([each.force.sum(axis=0) for each in stored], axis=0)
    along = np.eye(3)[np.abs(total).argmax()]
    if abs((turn @ along)[2]) < 0.5:  # OpenSim has Y up, whatever the laboratory has.
        turn = rotation_onto_z(along)
    sign = -1 if (turn @ total)[2] < 0 else 1  # Some store the force on the plate.
    plates = []
    for force, point, torque in stored:
        force = sign * force @ turn.T
        is_loaded = force[:, 2:] > MIN_LOAD_N
        point, torque = np.where(is_loaded, point, np.nan), np.where(is_loaded, np.nan_to_num(torque), 0)
        metres = 0.001 if (length(point) > MAX_LABORATORY_M).sum() > is_loaded.sum() / 2 else 1.0
        plates.append(Plate(None, time, force, metres * point @ turn.T, sign * metres * torque @ turn.T))
    return plates


def _read_plate(file: C3DFile, index: int, from_file: np.ndarray) -> Plate:
    metres = float(length(from_file[0]))
    corners = _parameter(file, "CORNERS", index, 12).reshape(4, 3) @ from_file.T
    # The corners are numbered by the quadrants of the plate's own axes.
    along = unit(corners[0] - corners[1])
    normal = unit(np.cross(along, corners[0] - corners[3]))
    axes = np.array([along, np.cross(normal, along), normal])

    force, moment = _wrench(file, index, reach=float(length(corners[0] - corners[2])) / metres / 2)
    if np.nansum(force @ axes[:, 2]) < 0:  # Some makers store the force on the plate, and others that of the plate.
        force, moment = -force, -moment
    is_loaded = np.abs(force[:, 2:]) > MIN_LOAD_N
    centre = metres * np.cross(Z_AXIS, moment) / np.where(is_loaded, force[:, 2:], np.nan)
    free_moment = np.where(is_loaded, metres * moment - np.cross(centre, force), 0)
    time = file.start_s + np.arange(len(force)) / (file.fps * len(force) / len(file.points))
    return Plate(corners, time, force @ axes, corners.mean(axis=0) + centre @ axes, free_moment @ axes)


def _wrench(file: C3DFile, index: int, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """A C3D force plate's (samples, 3) force, and moment about its surface's middle, in its axes and the file's unit.

    `reach` is the distance from that middle to a corner.
    """
    kind = int(_parameter(file, "TYPE", index, 1)[0])
    if kind not in CHANNELS:
        raise InputError(
            f"{file.path}: force plate {index + 1} is of type {kind}, and only types 1 to 4 are read. "
            "Export the forces as a .mot file."
        )
    plates = len(file.numbers("FORCE_PLATFORM:TYPE"))
    stride = max(len(file.numbers("FORCE_PLATFORM:CHANNEL")) // plates, CHANNELS[kind])
    channels = _parameter(file, "CHANNEL", index, stride)[: CHANNELS[kind]].astype(int) - 1
    values, origin = file.analogs(channels), _parameter(file, "ORIGIN", index, 3)
    if kind == 1:
        force, (x, y, torque) = values[:, :3], values[:, 3:].T
        return force, np.cross(np.c_[x, y, 0 * x], force) + np.outer(torque, Z_AXIS)
    if kind == 3:
        force, moment = _from_kistler_sensors(values, *np.abs(origin[:2]))
        return force, moment + np.cross(force, -abs(origin[2]) * Z_AXIS)
    if kind == 4 and (matrices := file.numbers("FORCE_PLATFORM:CAL_MATRIX")).size:
        values = values @ _parameter(file, "CAL_MATRIX", index, max(len(matrices) // plates, 36))[:36].reshape(6, 6)
    force, moment = values[:, :3], values[:, 3:]
    if kind == 2 and _is_in_newton_metres(file, channels[3], force, moment, reach):
        moment = 1000 * moment
    # The surface lies above the sensors, along the plate's -Z. Many files have the origin the other way round.
    return force, moment + np.cross(force, -origin if origin[2] > 0 else origin)


def _from_kistler_sensors(values: np.ndarray, a: float, b: float) -> tuple[np.ndarray, np.ndarray]:
    """A Kistler force plate's force and moment, from its four sensors at ±`a` along X and ±`b` along Y."""
    x12, x34, y14, y23, z1, z2, z3, z4 = values.T
    moment = np.c_[b * (z1 + z2 - z3 - z4), a * (z2 + z3 - z1 - z4), b * (x34 - x12) + a * (y14 - y23)]
    return np.c_[x12 + x34, y14 + y23, z1 + z2 + z3 + z4], moment


def _is_in_newton_metres(file: C3DFile, channel: int, force: np.ndarray, moment: np.ndarray, reach: float) -> bool:
    """Whether a C3D force plate's moments are in N m, not N mm: by their label, if their size also fits the plate."""
    label = "".join(filter(str.isalpha, "".join(file.texts("ANALOG:UNITS")[channel:][:1]))).lower()
    return label == "nm" and 1000 * np.nansum(length(moment[:, :2])) < reach * np.nansum(np.abs(force[:, 2]))


def _parameter(file: C3DFile, name: str, index: int, size: int) -> np.ndarray:
    """(size,) one force plate's part of a C3D parameter."""
    values = file.numbers(f"FORCE_PLATFORM:{name}")[index * size :][:size]
    if len(values) < size or not np.isfinite(values).all():
        raise InputError(f"{file.path}: does not give the {name} of force plate {index + 1}. Export it again.")
    return values
