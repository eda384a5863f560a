"""The tables of markers that Vicon Nexus, OptiTrack Motive and Qualisys Track Manager export."""

import csv
import re
from itertools import takewhile
from pathlib import Path

from rallyflow.errors import InputError
from rallyflow.motion.coordinates import UNITS
from rallyflow.motion.formats import grids
from rallyflow.motion.formats.recording import Recording, order_by_frame
from rallyflow.skeletons.landmarks import has_pelvis_markers
from rallyflow.tables import SEPARATORS, Record

FIRST_CELL = re.compile(r'"?(Trajectories|Format Version|NO_OF_FRAMES)"?\s*(?:[\t;,|]|$)')
"""The pattern of the first cell of a marker table from Nexus, Motive or Qualisys, which tells the program."""
HEADER_LINES = 12
"""The most lines that Motive and Qualisys write above the frames, without the lines of events."""
MOTIVE_UNITS = {"meters": 1.0, "centimeters": 0.01, "millimeters": 0.001}


def read_export(path: Path, lines: list[str]) -> Recording | None:
    """The markers in a text file's lines, if they are a Vicon Nexus, Motive or Qualisys export; None otherwise."""
    start, match = next(
        ((index, match) for index, line in enumerate(lines) if (match := FIRST_CELL.match(line))), (0, None)
    )
    if match is None:
        return None
    header = "".join(line for line in lines[start : start + HEADER_LINES] if not line[:1].isdigit())
    reader = csv.reader(lines[start:], delimiter=max(SEPARATORS, key=header.count), skipinitialspace=True)
    try:
        records = [(start + reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f'{path}: cannot be read ({error}). Remove any " that stands alone.') from error
    read = {"Trajectories": _read_nexus, "Format Version": _read_motive, "NO_OF_FRAMES": _read_qualisys}[match[1]]
    return read(path, [record for record in records if any(record[1])])


def _read_nexus(path: Path, records: list[Record]) -> Recording:
    """Read Nexus's table: a title, the rate, the names, the axes and the units; then frames up to the next title."""
    axes = _line_of_axes(path, records)
    names, units = records[axes - 1][1], dict(enumerate(records[axes + 1][1] if records[axes + 1 :] else []))
    starts = [column for column in _x_columns(records[axes][1]) if any(names[column : column + 1])]
    rows = list(takewhile(lambda record: any(record[1][1:]) or not record[1][0][:1].isalpha(), records[axes + 2 :]))
    points, frames = grids.read_points(path, rows, starts), grids.read_frame_numbers(path, rows)
    return Recording(
        path,
        order_by_frame(path, frames, points),
        tuple(names[column] for column in starts),
        grids.read_number(path, records[1], 0, "the rate"),
        UNITS.get(units.get(starts[0], "")),
        usual_up="z",
        start_frame=max(int(frames.min()) - 1, 0),
    )


def _read_motive(path: Path, records: list[Record]) -> Recording:
    """Read Motive's table: the settings; each column's type, name, id and measure; the axes; and then the frames."""
    axes, settings = _line_of_axes(path, records), records[0][1]
    if axes < 4 or "Export Frame Rate" not in settings or "Time" not in "".join(records[axes][1][:2]):
        raise InputError(f"{path}: lacks lines of Motive's header. Export it again, with the header.")
    # Older versions do not label the lines of types and names.
    named = next((line for line in range(2, axes) if "Name" in records[line][1][:2]), 2)
    kinds, names, measures = (dict(enumerate(records[line][1])) for line in (named - 1, named, axes - 1))
    starts = [column for column in _x_columns(records[axes][1]) if measures.get(column) == "Position"]
    # What the cameras saw comes before where Motive's skeleton puts the same marker, and before its bones.
    starts.sort(key=lambda column: kinds.get(column) != "Marker")
    markers = [column for column in starts if kinds.get(column, "").endswith("Marker")]
    values = dict(zip(settings[::2], settings[1::2], strict=False))
    if values.get("Coordinate Space") == "Local" or has_pelvis_markers([names.get(column, "") for column in markers]):
        starts = markers
    rows = records[axes + 1 :]
    points, frames = grids.read_points(path, rows, starts), grids.read_frame_numbers(path, rows)
    return Recording(
        path,
        order_by_frame(path, frames, points),
        tuple(names.get(column, "") for column in starts),
        grids.read_number(path, records[0], settings.index("Export Frame Rate") + 1, "the Export Frame Rate"),
        MOTIVE_UNITS.get(values.get("Length Units", "").lower()),
        usual_up="y",
        start_s=grids.read_number(path, rows[frames.argmin()], 1, "the time"),
    )


def _read_qualisys(path: Path, records: list[Record]) -> Recording:
    """Read Qualisys's table: lines of a key and its values; then frames, which may begin with their number and time."""
    header = list(takewhile(lambda record: record[1][0][:1].isalpha(), records))
    lines, rows = {record[1][0]: record for record in header}, records[len(header) :]
    if not {"FREQUENCY", "MARKER_NAMES"} <= lines.keys():
        raise InputError(f"{path}: has no FREQUENCY and MARKER_NAMES. Export its 3D data, with the TSV header.")
    names = tuple(filter(None, lines["MARKER_NAMES"][1][1:]))
    width = max((max(column for column, cell in enumerate(cells, 1) if cell) for _, cells in rows), default=0)
    clock_columns = 2 if "Frame" in lines or width > 3 * len(names) else 0
    points = grids.read_points(path, rows, range(clock_columns, clock_columns + 3 * len(names), 3))
    start_s = grids.read_number(path, rows[0], 1, "the time") if clock_columns else 0.0
    fps = grids.read_number(path, lines["FREQUENCY"], 1, "the FREQUENCY")
    return Recording(path, points, names, fps, UNITS["mm"], usual_up="z", start_s=start_s)


def _line_of_axes(path: Path, records: list[Record]) -> int:
    for index, (_, cells) in enumerate(records[:HEADER_LINES]):
        if cells[0].lower() == "frame":
            return index
    raise InputError(f"{path}: has no line that begins with Frame and names the axes. Export it again.")


def _x_columns(axes: list[str]) -> list[int]:
    letters = [axis.upper() for axis in axes]
    return [column for column in range(len(axes)) if letters[column : column + 3] == ["X", "Y", "Z"]]
