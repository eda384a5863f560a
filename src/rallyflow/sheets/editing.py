"""Add rows or set cells in a user's sheet of clips, motions or predictions, and change nothing else in the file."""

import codecs
import csv
import io
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rallyflow.errors import InputError
from rallyflow.files import read_text
from rallyflow.sheets.reading import find_sheet
from rallyflow.tables import SEPARATORS, Row, Table, is_blank, is_workbook, read_table, unguard

UTF_16_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
ASCII_BASED_ENCODINGS = ("utf-8", "cp1252")
"""The encodings that are tried in turn for a sheet's new rows. The old bytes pass through either unchanged."""
BYTE_ORDER_MARK = "\ufeff"


class Layout(NamedTuple):
    separator: str
    newline: str
    columns: list[str]
    """A sheet's column names in order, including an empty one for each column with no heading."""


NewRows = Sequence[Mapping[str, Any]]
Edit = Callable[[list[str], Layout], list[str]]
"""A function from a sheet's lines of text to the changed ones."""


@dataclass(frozen=True)
class Sheet:
    """A study's sheet that is to be edited: its path, which need not exist yet, its ID column and its cells as text."""

    path: Path
    id_column: str
    table: Table

    @classmethod
    def read(cls, path: Path, id_column: str) -> "Sheet":
        if not path.exists() or is_blank(path):
            return cls(path, id_column, Table([], []))
        with warnings.catch_warnings(action="ignore"):  # The workflow reports these warnings when it runs.
            table = read_table(path, lambda cells: id_column in cells, f"the column {id_column}", [path.stem])
        return cls(path, id_column, table)

    def extended(self, columns: Sequence[str], rows: NewRows) -> bytes:
        """The bytes of a sheet's file with `rows` appended, and with any of `columns` that it lacks added."""
        if not self.table.columns and not (self.path.exists() and is_workbook(self.path)):
            return _lines([columns, *_cells(columns, rows)], self._usual_separator(), "\n").encode()

        def append(lines: list[str], layout: Layout) -> list[str]:
            return [*lines, _lines(_cells(layout.columns, rows), layout.separator, layout.newline)]

        every_column = list(dict.fromkeys([*self.table.columns, *columns]))
        table = _lines([every_column, *_cells(every_column, rows)], "\t", "\n").rstrip("\n")
        cure = f"Paste these rows under their columns, or keep the sheet as {self.path.stem}.tsv instead:\n{table}"
        return self._edited(append, every_column, [*(row.cells for row in self.table.rows), *rows], cure)

    def row(self, identifier: str) -> Row:
        if not (rows := [row for row in self.table.rows if row.text(self.id_column) == identifier]):
            raise InputError(f"{self.path}: has no row of {identifier} any more.")
        return rows[0]

    def with_cells(self, identifier: str, values: Mapping[str, str]) -> bytes:
        """The bytes of a sheet's file with new values, by column, in one row. Every other row keeps its bytes."""
        target = self.row(identifier)

        def set_cell(lines: list[str], layout: Layout) -> list[str]:
            reader = csv.reader(lines[target.line - 1 :], delimiter=layout.separator, skipinitialspace=True)
            cells = next(reader)
            for column, value in values.items():
                index = layout.columns.index(column)
                cells += [""] * (index + 1 - len(cells))
                cells[index] = _guard(value)
            before, after = lines[: target.line - 1], lines[target.line - 1 + reader.line_num :]
            return [*before, _lines([cells], layout.separator, layout.newline), *after]

        rows = [{**row.cells, **values} if row is target else row.cells for row in self.table.rows]
        steps = (
            f"set {column} to: {value}" if value else f"empty the {column} cell." for column, value in values.items()
        )
        cure = f"In the row of {identifier}, {' Then '.join(steps)}"
        return self._edited(set_cell, list(dict.fromkeys([*self.table.columns, *values])), rows, cure)

    def _edited(self, edit: Edit, columns: Sequence[str], expected: NewRows, cure: str) -> bytes:
        """The bytes of a sheet's file after an edit.

        It is read back, and refused unless every old and new cell comes out right.
        """
        cause = "is a workbook, and rewriting it could lose part of it"  # Writers drop charts, and formulas' values.
        for text, encoding in [] if is_workbook(self.path) else self._decodings():
            cause = "is laid out so that the change would not be read rightly"
            with suppress(UnicodeError, InputError, csv.Error):
                content = "".join(edit(*self._with_columns(text, columns))).encode(encoding, "surrogateescape")
                if self._reads_back(content, columns, expected):
                    return content
        raise InputError(f"{self.path}: {cause}. Nothing was changed. {cure}")

    def _decodings(self) -> list[tuple[str, str]]:
        """The (text, encoding) pairs in which to try rewriting a sheet's file, its own encoding first."""
        content = self.path.read_bytes()
        encodings = [UTF_16_MARKS[content[:2]]] if content[:2] in UTF_16_MARKS else ASCII_BASED_ENCODINGS
        own = [(content.decode(encoding, "surrogateescape"), encoding) for encoding in encodings]
        # A new name may have a letter that the old encoding lacks. A byte-order mark tells Excel of UTF-8.
        return [*own, (BYTE_ORDER_MARK + read_text(self.path), "utf-8")]

    def _with_columns(self, text: str, wanted: Sequence[str]) -> tuple[list[str], Layout]:
        """A sheet's lines with the `wanted` columns that it lacks added to its header, and its resulting layout."""
        lines = io.StringIO(text, newline="").readlines()
        header, separator, columns = self._find_header(lines)
        newline = "\r\n" if "\r\n" in text else "\r" if "\n" not in text and "\r" in text else "\n"
        lines[-1] = lines[-1] if lines[-1].endswith(("\r", "\n")) else lines[-1] + newline
        lacking = [column for column in wanted if column not in self.table.columns]
        more = "".join(separator + column for column in lacking)
        # A header may be repeated further down, as where two sheets were joined.
        lines = [line.rstrip("\r\n") + more + newline if more and _bare(line) == header else line for line in lines]
        return lines, Layout(separator, newline, [*columns, *lacking])

    def _find_header(self, lines: Iterable[str]) -> tuple[str, str, list[str]]:
        """A sheet's header line, its separator, and its column names, the empty ones included."""
        for line in map(_bare, lines):
            for separator in (self._usual_separator(), *SEPARATORS):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                columns = [cell.strip().lower() for cell in cells]
                if set(self.table.columns) <= set(columns):
                    return line, separator, columns
        raise InputError(f"{self.path}: its header was not found.")

    def _reads_back(self, content: bytes, columns: Sequence[str], rows: NewRows) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch) / self.path.name
            draft.write_bytes(content)
            read = Sheet.read(draft, self.id_column).table.rows
        wanted = [[_text(row.get(column)) for column in columns] for row in rows]
        return [[row.text(column) for column in columns] for row in read] == wanted

    def _usual_separator(self) -> str:
        return "," if self.path.suffix.lower() == ".csv" else "\t"


def clip_cell(clip: str, column: str) -> str:
    """The text of one clip's cell in the clips sheet of the study in the working directory."""
    return _clips_sheet().row(clip).text(column)


def set_clip_cells(clip: str, **values: str) -> None:
    sheet = _clips_sheet()
    check_writable(sheet.path)
    replace_file(sheet.path, sheet.with_cells(clip, values))


def _clips_sheet() -> Sheet:
    return Sheet.read(find_sheet(Path(), "clips") or Path("config/clips.tsv"), "clip")


def check_is_study(study: Path) -> None:
    """Refuse a folder that is not a study."""
    if not (study / "config").is_dir():
        raise InputError(f"{study}: is not a study, as it has no config folder. Make one with rallyflow init.")


def check_writable(path: Path) -> None:
    """Refuse a file that is read-only, or that could not be made or replaced in its folder."""
    target = path.resolve()
    folder = next(folder for folder in target.parents if folder.exists())
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file, and a study needs a folder there. Name another folder.")
    for place in (folder, target):
        if place.exists() and not os.access(place, os.W_OK):
            raise InputError(f"{place}: is read-only. Allow writing to it, or keep the study in another folder.")


def replace_file(path: Path, content: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Replace a file's content atomically. A link stays a link, and a file keeps its permissions.

    `last_check` may raise, when the content is on the disk and only its name is still to change.
    """
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        last_check()
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _bare(line: str) -> str:
    return line.removeprefix(BYTE_ORDER_MARK).rstrip("\r\n")


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _guard(text: str) -> str:
    """A cell's text with a ' in front where a spreadsheet would take it for a formula."""
    return f"'{text}" if unguard(f"'{text}") == text else text


def _cells(columns: Sequence[str], rows: NewRows) -> list[list[str]]:
    return [[_guard(_text(row.get(column))) for column in columns] for row in rows]


def _lines(records: Iterable[Sequence[str]], separator: str, newline: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(records)
    return text.getvalue()
