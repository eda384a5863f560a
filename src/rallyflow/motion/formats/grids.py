"""Parse numbers from the rows of a motion capture program's text export, whose header has several lines."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.tables import Record, Row


def read_numbers(path: Path, records: Sequence[Record], columns: Sequence[int]) -> np.ndarray:
    """(rows, columns) the numbers in the given columns of a table's rows, from 0. An empty or absent cell is NaN."""
    if not records:
        raise InputError(f"{path}: has a header but no frames. Export it again.")
    numbers, width = np.empty((len(records), len(columns))), max(columns) + 1
    for index, (line, cells) in enumerate(records):
        padded = cells + [""] * (width - len(cells))
        try:
            numbers[index] = [padded[column] or "nan" for column in columns]
        except ValueError:
            row = Row(path, line, {f"column {column + 1}": cell.strip() for column, cell in enumerate(padded)})
            numbers[index] = [row.number(f"column {column + 1}") for column in columns]
    return numbers


def read_points(path: Path, records: Sequence[Record], starts: Sequence[int]) -> np.ndarray:
    """(rows, points, 3) marker positions from a table's rows, with each marker's X column given in `starts`."""
    if not starts:
        raise InputError(f"{path}: names no marker. Export it with its labelled trajectories.")
    numbers = read_numbers(path, records, [start + axis for start in starts for axis in range(3)])
    return numbers.reshape(len(records), -1, 3)


def read_frame_numbers(path: Path, records: Sequence[Record], column: int = 0) -> np.ndarray:
    """(rows,) the frame numbers in one column of a marker table's rows. Refuses any that is not whole."""
    frames = read_numbers(path, records, [column])[:, 0]
    if not (is_whole := np.isfinite(frames) & (frames == np.round(frames))).all():
        raise InputError(f"{path}, row {records[is_whole.argmin()][0]}: has no frame's number. Mend or remove the row.")
    return frames


def read_number(path: Path, record: Record, column: int, name: str) -> float:
    """The number in one cell of a marker table's header, such as its rate. `name` is for the error if it is empty."""
    if np.isnan(value := read_numbers(path, [record], [column]).item()):
        raise InputError(f"{path}, row {record[0]}: does not give {name}. Export it again.")
    return value
