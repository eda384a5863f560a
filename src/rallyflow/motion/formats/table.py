"""Tables of joint positions: a row for each frame, or a row for each joint in each frame."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_text
from rallyflow.motion.formats.arrays import as_points
from rallyflow.motion.formats.timing import on_frames, on_steady_rate
from rallyflow.motion.recording import Recording
from rallyflow.tables import Row, Table, read_table

AXES = "xyz"
TIME_COLUMNS = ("time", "t", "times", "seconds", "timestamp")
FRAME_COLUMNS = ("frame", "frames", "framenumber", "frameindex", "frameid")
JOINT_COLUMNS = ("joint", "keypoint", "marker", "landmark", "name")
EXPECTED = "columns such as left_hip_x, left_hip_y and left_hip_z, or with frame, joint, x, y and z"
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|_s$")
_NUMBERS = re.compile(r'(?i)(?=.*\d)(?:[-+\d.,;e"\s]|nan)+')
_COORDINATE = re.compile(r"(?P<joint>.+?)[ _.:-]*(?P<axis>[xyz])|(?P<first>[xyz])[ _.:-]*(?P<rest>.+)")


def read_joint_table(path: Path) -> Recording:
    if (numbers := _bare_numbers(path)) is not None:
        return Recording(path, as_points(path, numbers))
    table = read_table(path, lambda columns: bool(_joint_columns(columns)) or _is_long(columns), EXPECTED)
    if not table.rows:
        raise InputError(f"{path}: has a header but no frames. Export it again.")
    names, rows, points = _read_long(path, table) if _is_long(table.columns) else _read_wide(table)
    if time := _column(table.columns, TIME_COLUMNS):
        points, fps = on_steady_rate(path, np.array([_stamp(row, time, row.number(time)) for row in rows]), points)
        return Recording(path, points, names, fps)
    if frame := _column(table.columns, FRAME_COLUMNS):
        points = on_frames(path, np.array([_stamp(row, frame, row.whole_number(frame)) for row in rows]), points)
    return Recording(path, points, names)


def _bare_numbers(path: Path) -> np.ndarray | None:
    """The numbers of a file with no header, as numpy.savetxt writes it; None for any other file."""
    lines = read_text(path).splitlines()
    first = next(filter(str.strip, lines), "")
    if not _NUMBERS.fullmatch(first):
        return None
    separator = next((mark for mark in ";\t," if mark in first), " ")
    records = list(csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True))
    width = max(column for cells in records for column, cell in enumerate(cells, 1) if cell)
    columns = [f"column {column + 1}" for column in range(width)]
    rows = [
        Row(path, line, dict(zip(columns, cells, strict=False))) for line, cells in enumerate(records, 1) if any(cells)
    ]
    numbers = np.array([[row.number(column) for column in columns] for row in rows], dtype=float)
    numbered_columns = np.array_equal(numbers[0], np.arange(numbers.shape[1]))
    return numbers[1:] if numbered_columns else numbers


def _read_wide(table: Table) -> tuple[tuple[str, ...], list[Row], np.ndarray]:
    joints = _joint_columns(table.columns)
    values = [[[row.number(column) for column in columns] for columns in joints.values()] for row in table.rows]
    return tuple(joints), table.rows, np.array(values, dtype=float)


def _read_long(path: Path, table: Table) -> tuple[tuple[str, ...], list[Row], np.ndarray]:
    joint, *axes = (str(_column(table.columns, names)) for names in (JOINT_COLUMNS, *AXES))
    clock = _column(table.columns, TIME_COLUMNS) or _column(table.columns, FRAME_COLUMNS)
    if clock is None:
        raise InputError(f"{path}: has a row for each joint, but does not say of which frame. Add a frame column.")
    first_rows, values = {}, {}
    for row in table.rows:
        moment, name = _stamp(row, clock, row.number(clock)), row.text(joint).lower()
        if not name:
            raise row.error(f"{joint} is empty. Fill it in, or remove the row.")
        if (moment, name) in values:
            raise row.error(f"{name} stands twice at {clock} {moment:g}. Keep one person, and one row for it.")
        first_rows[moment] = row
        values[moment, name] = [row.number(axis) for axis in axes]
    names = _in_order([name for _, name in values])
    points = [[values.get((moment, name), [None] * 3) for name in names] for moment in first_rows]
    return names, list(first_rows.values()), np.array(points, dtype=float)


def _joint_columns(columns: Sequence[str]) -> dict[str, list[str]]:
    """The x, y and z column of each joint that has all three."""
    found: dict[str, dict[str, str]] = {}
    for column in columns:
        if match := _COORDINATE.fullmatch(_UNIT.sub("", column)):
            found.setdefault(match["joint"] or match["rest"], {})[match["axis"] or match["first"]] = column
    return {joint: [found[joint][axis] for axis in AXES] for joint in _in_order(list(found)) if len(found[joint]) == 3}


def _in_order(names: list[str]) -> tuple[str, ...]:
    """Each name once: by its number where all are numbered, else as they come."""
    numbers = {name: re.fullmatch(r"\D*(\d+)", name) for name in names}
    numbered = {name: int(number[1]) for name, number in numbers.items() if number}
    return tuple(sorted(numbered, key=numbered.__getitem__) if len(numbered) == len(numbers) else numbers)


def _is_long(columns: Sequence[str]) -> bool:
    return all(_column(columns, names) for names in (JOINT_COLUMNS, *AXES))


def _column(columns: Sequence[str], names: Sequence[str]) -> str | None:
    plain = {re.sub(r"[\W_]", "", _UNIT.sub("", column)): column for column in columns}
    return next((plain[name] for name in names if name in plain), None)


def _stamp(row: Row, column: str, value: float | None) -> float:
    if value is None:
        raise row.error(f"{column} is empty. Fill it in, or remove the row.")
    return value
