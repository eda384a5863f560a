"""Write one Excel workbook of a study's tennis statistics, points and shots."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import xlsxwriter

from rallyflow.errors import warn

CREATED = datetime(2000, 1, 1, tzinfo=UTC)
"""The fixed creation date that the Excel workbook states, so that the same results give the same bytes."""
MAX_ROWS = 2**20
"""The most rows that an Excel worksheet holds, with its header."""
WIDE_COLUMNS = ("clip", "player", "server", "winner", "ending", "role", "direction", "source")

Worksheet = tuple[Sequence[str], Iterable[Mapping[str, Any]]]
"""A worksheet's column names and its rows."""


def write_workbook(path: Path, worksheets: Mapping[str, Worksheet]) -> None:
    """Write a workbook in which text stays text: no name, nor a score such as 5-3, becomes a formula, link or date."""
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(path, options) as book:
        book.set_properties({"created": CREATED})
        heading = book.add_format({"bold": True, "bottom": 1})
        for name, (columns, rows) in worksheets.items():
            sheet, last = book.add_worksheet(name), 0
            for index, column in enumerate(columns):
                sheet.set_column(index, index, max(len(column) + 4, 16 * (column in WIDE_COLUMNS)))
            sheet.write_row(0, 0, columns, heading)
            for last, row in enumerate(rows, 1):
                if last == MAX_ROWS:
                    warn(f"A worksheet holds only the first {MAX_ROWS - 1:,} {name}. The CSV files have them all.")
                    break
                for index, column in enumerate(columns):
                    if isinstance(value := row.get(column), str):
                        sheet.write_string(last, index, value)
                    elif value is not None and value == value:
                        sheet.write_number(last, index, value)
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, min(last, MAX_ROWS - 1), len(columns) - 1)
