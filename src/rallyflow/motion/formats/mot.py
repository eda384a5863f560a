"""OpenSim's storage files (.mot and .sto) of the ground's forces."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.errors import InputError, quoted
from rallyflow.files import read_text
from rallyflow.motion.formats import grids
from rallyflow.tables import Record

FORCE = re.compile(r"(?P<before>.*?)force(?P<after>.*?)_?vx")
"""The name of a force's first column, such as ground_force_r_vx or 1_ground_force_vx."""
TORQUES = ("{before}torque{after}_", "{before}torque{after}", "{before}moment{after}_m", "{before}force{after}_m")
"""What stands before x, y and z in the names of that force's torque, as OpenSim, OpenCap and AddBiomechanics write."""


class GroundForce(NamedTuple):
    """One plate's or one foot's (samples, 3) columns, in the file's axes and units."""

    force: np.ndarray
    point: np.ndarray
    torque: np.ndarray


def read_ground_forces(path: Path) -> tuple[np.ndarray, list[GroundForce]]:
    """The (samples,) seconds, and each force that has a point of application."""
    names, records = _table(path)

    def columns(stem: str) -> list[int]:
        return [names.index(stem + axis) for axis in "xyz" if stem + axis in names]

    found = [match for name in names if (match := FORCE.fullmatch(name))]
    if not found:
        raise InputError(
            f"{path}: has no column of a ground force, such as 'ground_force_vx', but only {quoted(names[1:])}. "
            "Name the file of the force plates, which OpenSim takes as external loads."
        )
    values, forces = grids.read_numbers(path, records, range(len(names))), []
    for match in found:
        stem = match[0].removesuffix("vx")
        force, point = columns(f"{stem}v"), columns(f"{stem}p")
        if len(force + point) < 6:
            raise InputError(f"{path}: lacks some of the columns {stem}vx, vy, vz, px, py and pz. Export all six.")
        torque = max((columns(form.format_map(match.groupdict())) for form in TORQUES), key=len)
        moments = values[:, torque] if len(torque) == 3 else np.zeros((len(values), 3))
        forces.append(GroundForce(values[:, force], values[:, point], moments))
    _check(path, names, records, values)
    return values[:, 0], forces


def _table(path: Path) -> tuple[list[str], list[Record]]:
    """The lower-case names of the columns, and the rows under them. A spreadsheet may have saved the file."""
    lines = read_text(path).lower().splitlines()
    for at, line in enumerate(lines):
        if header := re.match(r'\s*"?time"? *([\t;,]| )', line):
            separator = None if header[1] == " " else header[1]
            rows = enumerate(lines[at:], at + 1)
            cells = ((number, [cell.strip(' "') for cell in row.split(separator)]) for number, row in rows)
            (_, names), *records = (record for record in cells if any(record[1]))
            return [name for name in names if name], records
    raise InputError(
        f"{path}: has no row of names that begins with 'time'. Name an OpenSim .mot file of ground forces."
    )


def _check(path: Path, names: list[str], records: list[Record], values: np.ndarray) -> None:
    """Refuse times that do not rise, and forces that are missing. An unloaded plate may lack its point and torque."""
    if len(values) < 2:
        raise InputError(f"{path}: has one row of forces. Export the whole trial.")
    if not (rises := np.diff(values[:, 0]) > 0).all():
        line = records[rises.argmin() + 1][0]
        raise InputError(f"{path}, row {line}: its time is not after that of the row before. Export more decimals.")
    needed = [at for at, name in enumerate(names) if re.search("force.*v[xyz]$", name)]
    if not (is_given := np.isfinite(values[:, [0, *needed]]).all(axis=1)).all():
        raise InputError(f"{path}, row {records[is_given.argmin()][0]}: lacks a force. Mend or remove the row.")
