"""Read a study's three sheets, and refuse what no job could make sense of."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from rallyflow.errors import InputError, suggest
from rallyflow.files import read_text
from rallyflow.study.rows import ClipRow, MotionRow, PredictionRow, SheetRow
from rallyflow.tables import Row, read_table

RowT = TypeVar("RowT", bound=SheetRow)

MAX_FAULTS = 20
"""Listed in one error."""
CELL_READERS: dict[str, Callable[[Row, str], Any]] = {
    "fps": Row.number,
    "start": Row.seconds,
    "end": Row.seconds,
    "width": Row.whole_number,
    "height": Row.whole_number,
}
"""Every other cell stays text."""


@dataclass
class Sheets:
    clips: dict[str, ClipRow] = field(default_factory=dict)
    predictions: dict[tuple[str, str], PredictionRow] = field(default_factory=dict)
    """By system and clip."""
    motions: dict[str, MotionRow] = field(default_factory=dict)
    places: dict[SheetRow, str] = field(default_factory=dict)
    """Where each row stands, as messages name it."""

    def error(self, row: SheetRow, message: object) -> InputError:
        return InputError(f"{self.places[row]}: {message}")


def read_sheets(study: Path) -> Sheets:
    sheets = Sheets()
    config = study / "config"
    sheets.clips = {row.clip: row for row in _read(config / "clips.tsv", ClipRow, ("clip",), sheets)}
    sheets.motions = {row.motion: row for row in _read(config / "motions.tsv", MotionRow, ("motion",), sheets)}
    predictions = _read(config / "predictions.tsv", PredictionRow, ("system", "clip"), sheets)
    sheets.predictions = {(row.system, row.clip): row for row in predictions}
    _check_links(sheets)
    _check_files(sheets, study)
    return sheets


def _read(path: Path, model: type[RowT], key: tuple[str, ...], sheets: Sheets) -> Iterator[RowT]:
    if not path.exists() and path.with_suffix(".csv").exists():
        raise InputError(f"{path.with_suffix('.csv')}: is not read. Rename it to {path.name}; its commas may stay.")
    if not path.exists() or not read_text(path).strip():
        return
    known = model.model_fields
    table = read_table(path, lambda cells: key[0] in cells or len(known.keys() & cells) > 1, f"the column {key[0]}")
    for column in table.columns:
        if column not in known:
            raise InputError(f"{path}: the header has an unknown column '{column}'. {suggest(column, known)}")
    first_lines: dict[str, int] = {}
    for cells in table.rows:
        name = ", ".join(cells.text(column) for column in key)
        place = f"{path}, row {cells.line}" + (f" ({name})" if name else "")
        values = {column: CELL_READERS.get(column, Row.text)(cells, column) for column in table.columns}
        try:
            row = model.checked(**{column: value for column, value in values.items() if value != ""})
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        # Ids become folder names, which some file systems compare without regard to case or composition.
        if (first := first_lines.setdefault(unicodedata.normalize("NFC", name).casefold(), cells.line)) != cells.line:
            raise InputError(f"{place}: is a duplicate of the id in row {first}. Rename or remove one.")
        sheets.places[row] = place
        yield row


def _check_links(sheets: Sheets) -> None:
    predicted = {clip for _, clip in sheets.predictions}
    for clip in sheets.clips.values():
        if not (clip.has_ball or clip.annotations or clip.poses or clip.clip in predicted):
            raise sheets.error(clip, "has no input. Give a video, detections, a track or annotations.")
    linked: list[PredictionRow | MotionRow] = [*sheets.predictions.values(), *sheets.motions.values()]
    for row in linked:
        if row.clip and row.clip not in sheets.clips:
            cure = suggest(row.clip, sheets.clips) if sheets.clips else "Add it there."
            raise sheets.error(row, f"the clip '{row.clip}' is not in clips.tsv. {cure}")
    for motion in sheets.motions.values():
        if motion.reference and motion.reference not in sheets.motions:
            cure = suggest(motion.reference, sheets.motions)
            raise sheets.error(motion, f"the reference '{motion.reference}' is not a motion of this sheet. {cure}")
        if motion.clip and not sheets.clips[motion.clip].video:
            raise sheets.error(motion, f"the clip '{motion.clip}' has no video to take a pose from. Give it one.")


def _check_files(sheets: Sheets, study: Path) -> None:
    faults = (
        f"{place}: the {column} file '{name}' {fault}"
        for row, place in sheets.places.items()
        for column, name in row.files.items()
        if not is_generated(name) and (fault := _file_fault(study / name, study))
    )
    if listed := list(islice(faults, MAX_FAULTS)):
        raise InputError("\n".join(listed))


def _file_fault(path: Path, study: Path) -> str | None:
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        return f"{cause}. Name a file, by its absolute path or from {study.resolve()}."
    if path.resolve().is_relative_to((study / "results").resolve()):
        return "lies in results/, where a rerun would overwrite it. Copy it to another folder, and name the copy."
    return None


def is_generated(path: str) -> bool:
    """Whether a sheet names one of the demo's files, which the workflow makes."""
    return path.startswith("results/demo/")
