"""Tables as people and spreadsheets save them, and as spreadsheets can safely open them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.files import read_text

SEPARATORS = "\t;,|"
HEADER_WITHIN_ROWS = 50
"""How far down the header may stand, below titles and empty rows."""

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class Row:
    """One row of text cells, by lower-case column name."""

    path: Path
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """The cell's value, with a decimal point or comma; None where it is empty or NaN."""
        text = self.text(column)
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")
        except ValueError:
            value = math.inf
        if math.isinf(value):
            raise self.error(f"{column} is '{text}', which is not a number. Write it like 12.5, with no unit.")
        return None if math.isnan(value) else value

    def whole_number(self, column: str) -> int | None:
        """Like `number`, for counts, where 1,200 or 1.200 could mean either of two things."""
        value = self.number(column)
        if value is None:
            return None
        if not value.is_integer() or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", self.text(column)):
            raise self.error(f"{column} is '{self.text(column)}'. Write a whole number with no separator.")
        return int(value)

    def seconds(self, column: str) -> float | None:
        """Like `number`, for times, which may also be written as m:ss or h:mm:ss."""
        clock = re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", self.text(column))
        if not clock:
            return self.number(column)
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, row {self.line}: {message}")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


def read_table(path: Path, is_header: Callable[[Sequence[str]], bool], expected: str) -> Table:
    """Read the table under the first row whose lower-case cells `is_header` accepts.

    That row decides the separator. `expected` names the columns it needs, for the error when there is none.
    """
    text = read_text(path)
    lines = io.StringIO(text).readlines()
    for start, line in enumerate(lines[:HEADER_WITHIN_ROWS]):
        splits = {separator: next(_records(path, [line], separator, start))[1] for separator in SEPARATORS}
        separator = max(splits, key=lambda separator: len(splits[separator]))
        columns = [cell.lower() for cell in splits[separator]]
        if is_header(columns):
            records = _records(path, lines[start + 1 :], separator, start + 1, strict=True)
            return _table(path, columns, records)
    raise InputError(f"{path}: no header row was found. Add one with {expected}.")


def _records(
    path: Path, lines: list[str], separator: str, skipped: int, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [unguard(cell.strip()) for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: cannot be read ({error}). Check its quotation marks.") from error


def _table(path: Path, columns: list[str], records: Iterable[tuple[int, list[str]]]) -> Table:
    named = [column for column in columns if column]
    for column in named:
        if named.count(column) > 1:
            raise InputError(f"{path}: the column '{column}' stands twice. Remove one.")
    rows = []
    for line, cells in records:
        if not any(cells) or [cell.lower() for cell in cells] == columns:
            continue
        row = Row(path, line, {column: cell for column, cell in zip(columns, cells, strict=False) if column})
        if any(cells[len(columns) :]):
            raise row.error("has more cells than the header. Quote a cell that holds the separator.")
        rows.append(row)
    return Table(named, rows)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write CSV, or TSV for a .tsv path. None and NaN are empty, and no text can be taken for a formula."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",", lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None or value != value else value


def unguard(cell: str) -> str:
    """The text that `write_table` was given for this cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
