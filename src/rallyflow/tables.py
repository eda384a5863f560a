"""Read tables as people and spreadsheets save them, and write CSV files that a spreadsheet can safely open."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError, quoted, warn
from rallyflow.files import ZIP_SIGNATURE, read_bytes, read_text

SEPARATORS = "\t;,|"
HEADER_WITHIN_ROWS = 50
"""The number of rows within which a table's header must stand, below any titles and empty rows."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
"""The first bytes of .xlsx and .ods files, and of .xls files."""
SPREADSHEET_DIGITS = 15
"""The significant digits that a spreadsheet shows; the rest is rounding."""
MISSING = ("na", "n/a", "#n/a", "null", "none")
"""The spellings of a missing number in a table's cell, as R, spreadsheets and other programs write it."""
SEPARATED_COUNT = r"[1-9]\d?\d?({sign}\d\d\d)+"
"""The pattern of a whole number with a separator, `sign`, between its thousands."""

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_SIGNS = str.maketrans(",\N{FULLWIDTH COMMA}\N{FULLWIDTH FULL STOP}\N{MINUS SIGN}", "...-")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[^\S\n](?=\d{3}\b)")
_THOUSANDS_MARK = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}([.,'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
"""The pattern of a number with both thousands and decimal marks, as in 1,234.5 and 1.234,5."""
_UNIT = re.compile(
    r"(?i)[(\[]?(?:-*|s|secs?|seconds|(?P<ms>ms|msecs?|milliseconds)|(?P<frames>frames?)|px|pixels|[cm]?m)[)\]]?"
)
_TIME_HEADING = re.compile(r"^(?!.*frame).*\b(time|timestamp|t|seconds|position|start|begin|onset|end)\b")

HeaderTest = Callable[[Sequence[str]], bool]
Record = tuple[int, list[str]]
"""One row of a table as read: its number in the file, and its cells as text."""


@dataclass(frozen=True)
class Row:
    """One row of a table: its text cells by lower-case column name, with its file and line for error messages."""

    path: Path
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """The number in a row's cell, with a decimal point or comma; None where it is empty, NaN or one of MISSING."""
        text = self.text(column)
        try:
            value = float(text or "nan")
        except ValueError:
            value = _local_number(text)
        if math.isinf(value):
            raise self.error(f"{column} is '{text:.60}', which is not a number. Write it like 12.5, with no unit.")
        return None if math.isnan(value) else value

    def whole_number(self, column: str) -> int | None:
        """The whole number in a row's cell, or None if empty. 1,200 and 1.200 are refused as ambiguous."""
        value = self.number(column)
        if value is None:
            return None
        if not value.is_integer() or may_be_thousands(self.text(column)):
            raise self.error(f"{column} is '{self.text(column)}'. Write a whole number with no separator.")
        return int(value)

    def seconds(self, column: str) -> float | None:
        """A cell's value as a time in seconds, which may also be written as m:ss or h:mm:ss."""
        clock = re.fullmatch(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)", self.text(column))
        if not clock:
            return self.number(column)
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, row {self.line}: {message}")


def _local_number(text: str) -> float:
    """Parse a number in a local format, such as 1 234,5. NaN if it is one of MISSING, and infinite if no number."""
    if text.lower() in MISSING:
        return math.nan
    if grouped := _THOUSANDS_MARK.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(_THOUSANDS_SPACE.sub("", text).translate(_PLAIN_SIGNS))
    except ValueError:
        return math.inf


def may_be_thousands(text: str) -> bool:
    """Whether a number's comma or point could separate either thousands or decimals, as in 1,200."""
    return bool(re.fullmatch(r"(?!0)\d{1,3}\.\d{3}", text.translate(_PLAIN_SIGNS)))


def remove_thousands_separators(rows: Sequence[Row], column: str, form: str = SEPARATED_COUNT) -> None:
    """Remove commas or points from a table's column, in place, if all cells with one match the pattern `form`.

    A column of nothing but 1.000, 2.000 and so on may as well have three decimals, and is left as it is.
    """
    for sign in ",.":
        pattern = re.compile(form.format(sign=re.escape(sign)))
        marked = [row for row in rows if sign in row.text(column)]
        is_ambiguous = len(marked) == len(rows) and all(row.text(column).endswith("000") for row in marked)
        if not is_ambiguous and all(pattern.fullmatch(row.text(column)) for row in marked):
            for row in marked:
                row.cells[column] = row.text(column).replace(sign, "")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


def is_workbook(path: Path) -> bool:
    """Whether a file is a workbook, by its content: some programs export plain text under the name .xls."""
    return read_bytes(path, 4) in WORKBOOK_SIGNATURES


def is_blank(path: Path) -> bool:
    """Whether a text file or a workbook holds nothing but empty cells."""
    return not _read_worksheets(path) if is_workbook(path) else not read_text(path).strip(f'{SEPARATORS}" \n')


def read_table(path: Path, is_header: HeaderTest, expected: str, worksheets: Collection[str] = ()) -> Table:
    """Read a table from a text file or a workbook, below the first row whose lower-case cells `is_header` accepts.

    `expected` names the columns it needs, for the error when there is none. Of several worksheets with such a table,
    the one named in `worksheets` is taken.
    """
    table = _read_workbook(path, is_header, worksheets) if is_workbook(path) else _read_delimited(path, is_header)
    if table is None:
        raise InputError(f"{path}: no header row was found. Add one with {expected}.")
    return table


def _table(path: Path, columns: list[str], records: Iterable[Record]) -> Table:
    header = columns
    columns, records = _join_units_row(path, header, iter(records))
    named = [column for column in columns if column]
    for column, count in Counter(named).items():
        if count > 1:
            raise InputError(f"{path}: the column '{column}' stands twice. Remove one.")
    rows = []
    unheaded = []
    for line, cells in records:
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        row = Row(path, line, {column: cell for column, cell in zip(columns, cells, strict=False) if column})
        if any(cells[len(columns) :]):
            raise row.error("has more cells than the header. Quote a cell that holds the separator.")
        if len(named) < len(columns):
            unheaded += [(line, cell) for column, cell in zip(columns, cells, strict=False) if cell and not column]
        if any(row.cells.values()):
            rows.append(row)
    if unheaded:
        line, cell = unheaded[0]
        warn(
            f"{path.name}, row {line}: '{cell:.40}' stands in a column with no heading, and is not used "
            f"({len(unheaded)} in all). Give that column a heading."
        )
    return Table(named, rows)


def _join_units_row(path: Path, header: list[str], records: Iterator[Record]) -> tuple[list[str], Iterator[Record]]:
    """A table's headings and rows, less any row of units under the header. A unit of ms or frames changes a heading."""
    line, cells = next(records, (0, []))
    units = [unit for cell in cells if (unit := _UNIT.fullmatch(cell))]
    if len(units) < len(cells):
        return header, chain([(line, cells)], records)
    for column, unit in zip(header, units, strict=False):
        if unit["frames"] and column == "time" and not any("frame" in other for other in header):
            header = ["frame" if other == column else other for other in header]
        elif unit["frames"] and _TIME_HEADING.search(column):
            raise InputError(f"{path}, row {line}: {column} is in frames. Head that column frame, or give seconds.")
    in_ms = {column for column, unit in zip(header, units, strict=False) if column and unit["ms"]}
    return [f"{column} (ms)" if column in in_ms and "ms" not in column[-4:] else column for column in header], records


def _read_delimited(path: Path, is_header: HeaderTest) -> Table | None:
    """The table in a delimited text file, or None if no header is found. The header row decides the separator."""
    lines = io.StringIO(read_text(path)).readlines()
    for start, line in enumerate(lines[:HEADER_WITHIN_ROWS]):
        splits = {separator: next(_split(path, [line], separator, start))[1] for separator in SEPARATORS}
        separator = max(splits, key=lambda separator: len(splits[separator]))
        columns = [cell.lower() for cell in splits[separator]]
        if is_header(columns):
            return _table(path, columns, _split(path, lines[start + 1 :], separator, start + 1, strict=True))
    return None


def _split(path: Path, lines: list[str], separator: str, skipped: int, strict: bool = False) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped + 1
    try:
        for cells in reader:
            last_line = skipped + reader.line_num
            if last_line > line and _swallows_rows(cells, separator):
                raise csv.Error(f'a " opens a cell that takes in the rows up to {last_line}')
            yield line, [unguard(cell.strip()) for cell in cells]
            line = last_line + 1
    except csv.Error as error:
        raise InputError(f'{path}, row {line}: cannot be read ({error}). Remove any " that stands alone.') from error


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a CSV cell of several lines comes from two stray quotation marks, and is not a note with line breaks.

    It does where one of its later lines looks like a row: it reaches this cell's column, with numbers where this row
    has them.
    """
    for column, cell in enumerate(cells):
        first, *later = cell.split("\n")
        if later and column == 0 and separator in first:
            return True
        numeric = [index for index in range(column) if cells[index].strip()[:1].isdigit()]
        for line in later:
            parts = [part.strip() for part in line.split(separator)]
            if len(parts) > max(column, 1) and (not numeric or any(parts[index][:1].isdigit() for index in numeric)):
                return True
    return False


def _read_workbook(path: Path, is_header: HeaderTest, wanted: Collection[str]) -> Table | None:
    worksheets = _read_worksheets(path)
    headers = {}
    for name, grid in worksheets.items():
        for index, values in enumerate(grid[:HEADER_WITHIN_ROWS]):
            if is_header(columns := [_as_text(value).lower() for value in values]):
                headers[name] = (index, columns)
                break
    if not headers:
        return None
    chosen = [name for name in headers if name.strip().lower() in map(str.lower, wanted)] or list(headers)
    if len(chosen) > 1:
        cure = f", or name it '{next(iter(wanted))}'" if wanted else ""
        raise InputError(f"{path}: the worksheets {quoted(chosen)} each hold a table. Keep one{cure}.")
    [name] = chosen
    if others := [other for other in worksheets if other != name]:
        warn(f"{path.name}: only the worksheet '{name}' is used, and not {quoted(others)}.")
    index, columns = headers[name]
    body = worksheets[name][index + 1 :]
    _warn_of_whole_minutes(path, body)
    return _table(path, columns, enumerate(([_as_text(value) for value in values] for values in body), index + 2))


def _read_worksheets(path: Path) -> dict[str, list[list[Any]]]:
    """The cell values of each worksheet of a workbook that is not empty, by its name, as rows from cell A1."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        grids = {
            name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in workbook.sheet_names
        }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: cannot be read as a workbook ({error}). Save it again as .xlsx or CSV.") from error
    return {name: grid for name, grid in grids.items() if any(value != "" for row in grid for value in row)}


def _as_text(value: Any) -> str:
    """A workbook's cell as it would be typed: 7 and not 7.0, a time as h:mm:ss, a date as 2024-05-03."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.{SPREADSHEET_DIGITS}g}"
    if isinstance(value, timedelta) and value.days > 0:
        hours, _, rest = str(value - timedelta(value.days)).partition(":")
        return f"{24 * value.days + int(hours)}:{rest}"
    return unguard(str(value).strip())


def _warn_of_whole_minutes(path: Path, grid: list[list[Any]]) -> None:
    """Warn of a typed 1:30, which a spreadsheet stores as an hour and a half, where a CSV file means 90 seconds."""
    cells = (value for row in grid for value in row if isinstance(value, time | timedelta))
    times = [text for text in map(_as_text, cells) if text.strip("0:")]
    if times and all(text.endswith(":00") for text in times):
        warn(
            f"{path.name}: times such as {times[0]} are read as hours, minutes and seconds. "
            "If you meant minutes and seconds, type them like 0:01:30."
        )


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write CSV, or TSV for a .tsv path. None and NaN are empty, and no text can be taken for a formula."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",", lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def read_written_table(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a CSV file that `write_table` wrote, as text by column. No format is guessed, so it is quick."""
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.reader(file)
        columns = [unguard(column) for column in next(reader, [])]
        for cells in reader:
            yield dict(zip(columns, map(unguard, cells), strict=True))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None or value != value else value


def unguard(cell: str) -> str:
    """A CSV cell's text without the leading ' that `write_table` adds to keep it from being read as a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
