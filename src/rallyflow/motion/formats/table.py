"""Tables of joint positions: wide, with a row for each frame, or long, with a row for each joint in each frame."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, check_unused
from rallyflow.files import read_text
from rallyflow.motion.formats.arrays import as_points
from rallyflow.motion.formats.exports import read_export
from rallyflow.motion.formats.recording import Recording, order_by_frame, order_by_time
from rallyflow.tables import Row, Table, is_workbook, read_table

AXES = "xyz"
TIME_COLUMNS = ("time", "t", "times", "seconds", "timestamp", "milliseconds")
FRAME_COLUMNS = ("frame", "frames", "framenumber", "frameindex", "frameid")
JOINT_COLUMNS = ("joint", "keypoint", "marker", "landmark", "name")
"""The headings, best first, of the column of joint names in a table with a row for each joint in each frame."""
FREE_COLUMN = re.compile(
    r"(?:.*[\W_])?(?:conf|confidence|score|likelihood|visibility|presence)[\W_]*\d*|notes?|.+\[3\]"
)
"""The pattern of a joint table's columns that are ignored without a warning: confidences, fourth values, notes."""
EXPECTED = "columns such as left_hip_x, left_hip_y and left_hip_z, or with frame, joint, x, y and z"

_UNIT = re.compile(r"\s*[(\[].*[)\]]$|[_ ](?:s|ms|sec|msec)$")
_MILLISECONDS = re.compile(r"(?<![a-z])(?:ms|msec|milliseconds?)(?![a-z])")
_COORDINATE = re.compile(r"(?P<joint>.+?)[ _.:-]*(?P<axis>[xyz])|(?P<first>[xyz])[ _.:-]*(?P<rest>.+)")
"""The pattern of a coordinate's column: an axis after a joint's name, as in left_hip_x, or before it, as in x0."""
_INDEXED = re.compile(r"(?P<joint>.+)\[(?P<axis>[012])\]")
"""The pattern of a column whose axis is a number, as in Kinetics Toolkit's LKNE[0]."""
_ONLY_NUMBERS = re.compile(r'(?i)(?=.*\d)(?:[-+\d.,;e"\s]|nan)+')


def read_joint_table(path: Path) -> Recording:
    """Read joint or marker positions from a text table or a workbook, with their names, and a rate if it has times."""
    lines = [] if is_workbook(path) else read_text(path).splitlines()
    if export := read_export(path, lines):
        return export
    if (numbers := _read_headerless(path, lines)) is not None:
        return Recording(path, as_points(path, numbers))
    table = read_table(path, lambda columns: bool(_joint_columns(columns)) or _is_long(columns), EXPECTED)
    if not table.rows:
        raise InputError(f"{path}: has a header but no frames. Export it again.")
    time = _find_column(table.columns, TIME_COLUMNS)
    frame = _find_column(table.columns, FRAME_COLUMNS)
    _check_columns(path, table, time, frame)
    names, rows, points = _read_long(path, table, time, frame) if _is_long(table.columns) else _read_wide(table)
    if time:
        times = np.array([_seconds(row, time) for row in rows])
        points, fps = order_by_time(path, times, points)
        return Recording(path, points, names, fps, start_s=float(times.min()))
    if frame:
        points = order_by_frame(path, np.array([_frame_number(row, frame) for row in rows]), points)
    return Recording(path, points, names)


def _read_headerless(path: Path, lines: list[str]) -> np.ndarray | None:
    """The numbers of a text file with no header, as numpy.savetxt writes it; None for any other file."""
    first = next(filter(str.strip, lines), "")
    if not _ONLY_NUMBERS.fullmatch(first):
        return None
    separator = next((mark for mark in ";\t," if mark in first), " ")
    try:
        records = list(csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f'{path}: cannot be read ({error}). Remove any " that stands alone.') from error
    width = max(column for cells in records for column, cell in enumerate(cells, 1) if cell)
    columns = [f"column {column + 1}" for column in range(width)]
    rows = [
        Row(path, line, dict(zip(columns, cells, strict=False))) for line, cells in enumerate(records, 1) if any(cells)
    ]
    numbers = np.array([[row.number(column) for column in columns] for row in rows], dtype=float)
    has_numbered_columns = np.array_equal(numbers[0], np.arange(width))
    return numbers[1:] if has_numbered_columns else numbers


def _check_columns(path: Path, table: Table, time: str | None, frame: str | None) -> None:
    """Warn of a joint table's unused columns, and refuse a misspelt time or frame column, or a repeated coordinate."""
    if _is_long(table.columns):
        used = _long_columns(table.columns)
    else:
        used = [column for axes in _joint_columns(table.columns).values() for column in axes]
        coordinates = {_coordinate(column): column for column in used}
        for column in table.columns:
            if (twin := coordinates.get(_coordinate(column), column)) != column:
                raise InputError(f"{path}: the columns '{column}' and '{twin}' are the same coordinate. Remove one.")
    used += filter(None, (time, frame))
    # A better clock than the one that was found may be there under a mistyped name.
    wanted = [] if time else ["time", frame or "frame"]
    check_unused(path, table.columns, used + wanted, free=list(filter(FREE_COLUMN.fullmatch, table.columns)))


def _read_wide(table: Table) -> tuple[tuple[str, ...], list[Row], np.ndarray]:
    """Read a table with a row for each frame: its joints' names, its rows, and the (frames, joints, 3) positions."""
    joints = _joint_columns(table.columns)
    values = [[[row.number(column) for column in columns] for columns in joints.values()] for row in table.rows]
    return tuple(joints), table.rows, np.array(values, dtype=float)


def _read_long(
    path: Path, table: Table, time: str | None, frame: str | None
) -> tuple[tuple[str, ...], list[Row], np.ndarray]:
    """Read a table with a row for each joint in each frame: names, a row per frame, and (frames, joints, 3) points."""
    clock = time or frame
    if clock is None:
        raise InputError(f"{path}: has a row for each joint, but does not say of which frame. Add a frame column.")
    joint, *axes = _long_columns(table.columns)
    rows = {}
    values = {}
    for row in table.rows:
        moment = _seconds(row, clock) if time else _frame_number(row, clock)
        name = row.text(joint).lower()
        if not name:
            raise _empty_cell(row, joint)
        if (moment, name) in values:
            raise row.error(f"{name} stands twice at {clock} {row.text(clock)}. Keep one person, and one row for it.")
        rows[moment] = row
        values[moment, name] = [row.number(axis) for axis in axes]
    names = _in_order([name for _, name in values])
    points = [[values.get((moment, name), [None] * 3) for name in names] for moment in rows]
    return names, list(rows.values()), np.array(points, dtype=float)


def _coordinate(column: str) -> tuple[str, str] | None:
    """The (joint, axis) that a column heading such as left_hip_x names; None for any other heading."""
    if (indexed := _INDEXED.fullmatch(column)) is not None:
        return indexed["joint"], AXES[int(indexed["axis"])]
    match = _COORDINATE.fullmatch(_UNIT.sub("", column))
    return (match["joint"] or match["rest"], match["axis"] or match["first"]) if match else None


def _joint_columns(columns: Sequence[str]) -> dict[str, list[str]]:
    """By joint, the headings of its x, y and z columns in a table, for each joint that has all three."""
    found: dict[str, dict[str, str]] = {}
    for column in columns:
        if coordinate := _coordinate(column):
            joint, axis = coordinate
            found.setdefault(joint, {})[axis] = column
    complete = [joint for joint, axes in found.items() if len(axes) == len(AXES)]
    return {joint: [found[joint][axis] for axis in AXES] for joint in _in_order(complete)}


def _long_columns(columns: Sequence[str]) -> list[str]:
    """The columns of a long table's joint, x, y and z, as far as it has them."""
    return [column for names in (JOINT_COLUMNS, *AXES) if (column := _find_column(columns, names))]


def _is_long(columns: Sequence[str]) -> bool:
    return len(_long_columns(columns)) == 1 + len(AXES)


def _in_order(names: list[str]) -> tuple[str, ...]:
    """The distinct joint names of a table: sorted by their numbers if all end in one, or else as they first appear."""
    matches = {name: re.fullmatch(r"\D*(\d{1,9})", name) for name in names}
    numbers = {name: int(match[1]) for name, match in matches.items() if match}
    return tuple(sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(matches) else matches)


def _find_column(columns: Sequence[str], names: Sequence[str]) -> str | None:
    """The heading of a table that matches the earliest of `names`, ignoring punctuation and a unit; or None."""
    plain = {re.sub(r"[\W_]", "", _UNIT.sub("", column)): column for column in columns}
    return next((plain[name] for name in names if name in plain), None)


def _seconds(row: Row, column: str) -> float:
    if (value := row.seconds(column)) is None:
        raise _empty_cell(row, column)
    return value / 1000 if _MILLISECONDS.search(column) else value


def _frame_number(row: Row, column: str) -> int:
    if (value := row.whole_number(column)) is None:
        raise _empty_cell(row, column)
    return value


def _empty_cell(row: Row, column: str) -> InputError:
    return row.error(f"{column} is empty. Fill it in, or remove the row.")
