"""Add rows to a sheet that a person keeps, and change nothing that is there."""

import codecs
import csv
import io
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.files import read_text
from rallyflow.tables import SEPARATORS, Table, is_blank, is_workbook, read_table, unguard

UTF_16_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
ASCII_BASED_ENCODINGS = ("utf-8", "cp1252")
"""Tried in turn for the new rows. The old bytes pass through either unchanged."""
BYTE_ORDER_MARK = "\ufeff"

NewRows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Sheet:
    """A sheet's file, which need not exist yet, and its cells as text."""

    path: Path
    id_column: str
    table: Table

    @classmethod
    def read(cls, path: Path, id_column: str) -> "Sheet":
        if not path.exists() or is_blank(path):
            return cls(path, id_column, Table([], []))
        with warnings.catch_warnings(action="ignore"):  # The run reports them.
            table = read_table(path, lambda cells: id_column in cells, f"the column {id_column}", [path.stem])
        return cls(path, id_column, table)

    def extended(self, columns: Sequence[str], rows: NewRows) -> bytes:
        """The file's content with these rows at its end, and those of `columns` that it lacks at its header's end.

        The result is read back, and given only if every old cell and every new one comes out right.
        """
        lacking = [column for column in columns if column not in self.table.columns]
        every_column = [*self.table.columns, *lacking]
        if self.path.exists() and is_workbook(self.path):  # Writers drop charts, and the values of formulas.
            raise self._paste_by_hand("is a workbook, and rewriting it could lose part of it", every_column, rows)
        if not self.table.columns:
            return _lines([columns, *_cells(columns, rows)], self._usual_separator(), "\n").encode()
        content = self.path.read_bytes()
        encodings = [UTF_16_MARKS[content[:2]]] if content[:2] in UTF_16_MARKS else ASCII_BASED_ENCODINGS
        attempts = [(content.decode(encoding, "surrogateescape"), encoding) for encoding in encodings]
        # A new name may have a letter that the old encoding lacks. With the mark, a spreadsheet knows UTF-8.
        attempts.append((BYTE_ORDER_MARK + read_text(self.path), "utf-8"))
        for text, encoding in attempts:
            try:
                extended = self._append(text, lacking, rows).encode(encoding, "surrogateescape")
                if self._reads_back(extended, every_column, rows):
                    return extended
            except (UnicodeError, InputError, csv.Error):
                continue
        raise self._paste_by_hand("is laid out so that new rows would not be read rightly", every_column, rows)

    def _append(self, text: str, lacking: Sequence[str], rows: NewRows) -> str:
        lines = io.StringIO(text, newline="").readlines()
        header, separator, columns = self._find_header(lines)
        newline = "\r\n" if "\r\n" in text else "\r" if "\n" not in text and "\r" in text else "\n"
        lines[-1] = lines[-1] if lines[-1].endswith(("\r", "\n")) else lines[-1] + newline
        more = "".join(separator + column for column in lacking)
        # A header may be repeated further down, as where two sheets were joined.
        lines = [line.rstrip("\r\n") + more + newline if more and _bare(line) == header else line for line in lines]
        return "".join(lines) + _lines(_cells([*columns, *lacking], rows), separator, newline)

    def _find_header(self, lines: Iterable[str]) -> tuple[str, str, list[str]]:
        """The header's line, its separator, and its columns with the unnamed ones."""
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
        old = [[row.text(column) for column in columns] for row in self.table.rows]
        new = [[_text(row.get(column)) for column in columns] for row in rows]
        return [[row.text(column) for column in columns] for row in read] == old + new

    def _usual_separator(self) -> str:
        return "," if self.path.suffix.lower() == ".csv" else "\t"

    def _paste_by_hand(self, cause: str, columns: Sequence[str], rows: NewRows) -> InputError:
        table = _lines([columns, *_cells(columns, rows)], "\t", "\n").rstrip("\n")
        return InputError(
            f"{self.path}: {cause}. Nothing was changed. "
            f"Paste these rows under their columns, or keep the sheet as {self.path.stem}.tsv instead:\n{table}"
        )


def check_writable(path: Path) -> None:
    """Refuse a file that is read-only, or that could not be made or replaced in its folder."""
    target = path.resolve()
    folder = next(folder for folder in target.parents if folder.exists())
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file, and a study needs a folder there. Name another folder.")
    for place in (folder, target):
        if place.exists() and not os.access(place, os.W_OK):
            raise InputError(f"{place}: is read-only. Allow writing to it, or keep the study in another folder.")


def replace_file(path: Path, content: bytes) -> None:
    """Write all of the content or none of it. A link stays a link, and a file keeps its permissions."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _bare(line: str) -> str:
    return line.removeprefix(BYTE_ORDER_MARK).rstrip("\r\n")


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _guard(text: str) -> str:
    """The cell for this text, with a ' in front where a spreadsheet would take it for a formula."""
    return f"'{text}" if unguard(f"'{text}") == text else text


def _cells(columns: Sequence[str], rows: NewRows) -> list[list[str]]:
    return [[_guard(_text(row.get(column))) for column in columns] for row in rows]


def _lines(records: Iterable[Sequence[str]], separator: str, newline: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(records)
    return text.getvalue()
