"""OpenSim's storage files (.mot and .sto) of the ground's forces."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.errors import InputError, quoted, warn
from rallyflow.files import read_text
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats import grids
from rallyflow.tables import Record

FORCE = re.compile(r"(?P<before>.*?)force(?P<after>.*?)_?vx")
"""The pattern of a ground force's first column in an OpenSim .mot file, such as ground_force_r_vx."""
TORQUES = ("{before}torque{after}_", "{before}torque{after}", "{before}moment{after}_m", "{before}force{after}_m")
"""Templates of the torque columns' names in a .mot file, less x, y or z: OpenSim's, OpenCap's, AddBiomechanics'."""
UNLOADED_N = 50.0
"""The force in newtons under which a row of a .mot file may lack its centre of pressure and torque."""


class GroundForce(NamedTuple):
    """One force plate's or foot's (samples, 3) force, point and torque, in a .mot file's axes and units."""

    force: np.ndarray
    point: np.ndarray
    torque: np.ndarray


def read_ground_forces(path: Path) -> tuple[np.ndarray, list[GroundForce]]:
    """Read an OpenSim .mot file: its (samples,) times in seconds, and each ground force with its point and torque."""
    names, records = _table(path)

    def columns(stem: str) -> list[int]:
        return [names.index(stem + axis) for axis in "xyz" if stem + axis in names]

    found = [match for name in names if (match := FORCE.fullmatch(name))]
    if not found:
        raise InputError(
            f"{path}: has no column of a ground force, such as 'ground_force_vx', but only {quoted(names[1:])}. "
            "Name the file of the force plates, which OpenSim takes as external loads."
        )
    time, forces, unused = grids.read_numbers(path, records, [0])[:, 0], [], set(range(len(names)))
    for match in found:
        stem = match[0].removesuffix("vx")
        force, point = columns(f"{stem}v"), columns(f"{stem}p")
        if len(force + point) < 6:
            raise InputError(f"{path}: lacks some of the columns {stem}vx, vy, vz, px, py and pz. Export all six.")
        torque = max((columns(form.format_map(match.groupdict())) for form in TORQUES), key=len)
        used = force + point + torque * (len(torque) == 3)
        values = np.pad(grids.read_numbers(path, records, used), [(0, 0), (0, 9 - len(used))])
        # An unloaded plate has no point and no torque.
        is_given = np.isfinite(values).all(axis=1) | (length(values[:, :3]) < UNLOADED_N)
        _check_rows(path, records, is_given, f"lacks a value of {stem}v, its point or its torque. Mend the row")
        forces.append(GroundForce(*np.hsplit(values, 3)))
        unused -= set(used)
    if torques := [names[at] for at in sorted(unused) if re.search("torque|moment", names[at])]:
        warn(f"{path.name}: {quoted(torques)} belong to no force by their names, and are not used.")
    _check_rows(path, records, np.isfinite(time), "has no time. Mend or remove the row")
    _check_rows(path, records[1:], np.diff(time) > 0, "its time is not after the row before. Export more decimals")
    if len(time) < 2:
        raise InputError(f"{path}: has one row of forces. Export the whole trial.")
    return time, forces


def _table(path: Path) -> tuple[list[str], list[Record]]:
    """A .mot file's lower-case column names, and the rows under them. A spreadsheet may have saved the file."""
    lines = read_text(path).lower().splitlines()
    for at, line in enumerate(lines):
        if header := re.match(r'\s*"?time"? *([\t;,]| )', line):
            separator = None if header[1] == " " else header[1]
            rows = enumerate(lines[at:], at + 1)
            cells = ((number, [cell.strip(' "') for cell in row.split(separator)]) for number, row in rows)
            (_, names), *records = (record for record in cells if any(record[1]))
            return [name.replace(" ", "_") for name in names], records
    raise InputError(
        f"{path}: has no row of names that begins with 'time'. Name an OpenSim .mot file of ground forces."
    )


def _check_rows(path: Path, records: list[Record], is_sound: np.ndarray, fault: str) -> None:
    if not is_sound.all():
        raise InputError(f"{path}, row {records[is_sound.argmin()][0]}: {fault}.")
