"""Read and validate a study's three sheets: of clips, of motions and of predictions."""

import difflib
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from rallyflow.errors import InputError, check_unused, suggest, warn
from rallyflow.files import read_text
from rallyflow.motion.settings import ARRAY_SUFFIXES
from rallyflow.sheets.rows import ClipRow, MotionRow, PredictionRow, SheetRow, own_annotations, sample_id
from rallyflow.tables import MISSING, Row, read_table
from rallyflow.video.chapters import chapters_of

RowT = TypeVar("RowT", bound=SheetRow)

SHEETS = ("clips", "motions", "predictions")
TEXT_SUFFIXES = (".tsv", ".csv", ".txt")
SUFFIXES = (*TEXT_SUFFIXES, ".xlsx", ".xls", ".ods")
GROUP_COLUMNS = ("camera", "split", "method", "action")
"""The free-text columns of a study's sheets by which scores are pooled."""
MAX_FAULTS = 20
"""The most errors in a sheet's rows that one error message lists."""
CELL_READERS: dict[str, Callable[[Row, str], Any]] = {
    "fps": Row.number,
    "slow_motion": Row.number,
    "chapters": Row.whole_number,
    "sample": Row.whole_number,
    "mass": lambda row, column: None if row.text(column).lower() in (*MISSING, "nan") else row.text(column),
    "start": Row.seconds,
    "end": Row.seconds,
    "width": Row.whole_number,
    "height": Row.whole_number,
}
"""By a sheet's column, the function that parses its cells. Cells of other columns stay text."""


@dataclass
class Sheets:
    clips: dict[str, ClipRow] = field(default_factory=dict)
    predictions: dict[tuple[str, str], PredictionRow] = field(default_factory=dict)
    """The rows of the predictions sheet, by system and clip."""
    motions: dict[str, MotionRow] = field(default_factory=dict)
    places: dict[SheetRow, str] = field(default_factory=dict)
    """For each row of a study's sheets, its file and row number, as error messages name them."""
    refused: list[str] = field(default_factory=list)
    """An error message for each sheet row that cannot be used, with its place, the cause and the cure."""
    refused_folders: set[str] = field(default_factory=set)
    """The `results/` folders of the refused sheet rows. They are kept, so that a typo costs no finished work."""

    def error(self, row: SheetRow, message: object) -> InputError:
        return InputError(f"{self.places[row]}: {message}")

    def replace(self, old: ClipRow, new: ClipRow) -> None:
        self.clips[old.clip], self.places[new] = new, self.places.pop(old)

    def refuse_all(self, faults: Mapping[str, str]) -> None:
        """Reject the sheet rows in `faults`, a message by place, and then the rows that refer to a missing row."""
        while found := [
            (row, fault) for row, at in self.places.items() if (fault := faults.get(at) or _link_fault(row, self))
        ]:
            for row, fault in found:
                if row in self.places:
                    self.refuse(row, fault)

    def refuse(self, row: SheetRow, message: str) -> None:
        self.refused.append(f"{self.places.pop(row)}: {message}")
        if isinstance(row, PredictionRow):
            del self.predictions[row.system, row.clip]
            # Its clip goes too, or our own system of that name would take the row's place.
            if row.clip in self.clips:
                self.refuse(self.clips[row.clip], f"waits for its row of predictions by {row.system} to be mended.")
        elif isinstance(row, ClipRow):
            self.refused_folders.add(f"clips/{self.clips.pop(row.clip).clip}")
        elif isinstance(row, MotionRow):
            self.refused_folders.add(f"motions/{self.motions.pop(row.motion).motion}")


def read_sheets(study: Path) -> Sheets:
    """Read a study's sheets into validated rows. A bad row is listed as refused, as are the rows that depend on it."""
    sheets = Sheets()
    sheets.clips = {row.clip: row for row in _read(study, "clips", ClipRow, ("clip",), sheets)}
    _end_at_listed_chapters(study, sheets)
    sheets.motions = {row.motion: row for row in _read(study, "motions", MotionRow, ("motion",), sheets)}
    _split_batches(study, sheets)
    predictions = _read(study, "predictions", PredictionRow, ("system", "clip"), sheets)
    sheets.predictions = {(row.system, row.clip): row for row in predictions}
    _warn_of_unread_files(study)
    sheets.refuse_all(
        {place: fault for row, place in sheets.places.items() if (fault := _files_fault(row, sheets, study))}
    )
    return sheets


def stop_for(faults: Sequence[str]) -> None:
    """Raise one `InputError` that lists the errors found in a study's sheet rows, if there are any."""
    if faults:
        raise InputError(
            "\n".join([*faults[:MAX_FAULTS], "No job was started. With --keep-going, the other rows run."])
        )


def find_sheet(study: Path, name: str) -> Path | None:
    """The path of a study's sheet `clips`, `motions` or `predictions`, or None. A .tsv wins over other formats."""
    found = [path for path in _config_files(study) if path.stem.lower() == name and path.suffix.lower() in SUFFIXES]
    if (usual := study / "config" / f"{name}.tsv") in found:
        return usual
    if len(found) > 1:
        raise InputError(f"{found[0]}: {found[1].name} lies beside it, and only one can be the sheet. Move the other.")
    return next(iter(found), None)


def is_generated(path: str) -> bool:
    """Whether a path in a sheet is one of the demo's files, which the workflow generates."""
    return path.startswith("results/demo/")


def _config_files(study: Path) -> list[Path]:
    return sorted(path for path in (study / "config").glob("*") if path.is_file())


def _warn_of_unread_files(study: Path) -> None:
    """Warn of files such as clip.tsv or config.yml, which are not read but which the user takes to be in force."""
    read = {study / "config" / "config.yaml", *(find_sheet(study, name) for name in SHEETS)}
    for path in _config_files(study):
        names = ["config"] if path.suffix.lower() in (".yaml", ".yml") else SHEETS
        nearest = difflib.get_close_matches(path.name.lower().partition(".")[0], names, n=1, cutoff=0.8)
        if nearest and path not in read and path.suffix.lower() in (*SUFFIXES, ".yaml", ".yml"):
            meant = "config.yaml" if nearest[0] == "config" else (find_sheet(study, nearest[0]) or path).name
            meant = f"{nearest[0]}{path.suffix}" if meant == path.name else meant
            warn(f"config/{path.name} is not read: that is config/{meant}. Rename it, or move it out of config/.")


def _read(study: Path, name: str, model: type[RowT], key: tuple[str, ...], sheets: Sheets) -> Iterator[RowT]:
    path = find_sheet(study, name)
    if path is None or (path.suffix.lower() in TEXT_SUFFIXES and not read_text(path).strip()):
        return
    known = model.model_fields
    table = read_table(
        path, lambda cells: key[0] in cells or len(known.keys() & cells) > 1, f"the column {key[0]}", [name]
    )
    check_unused(path, table.columns, known)
    _warn_of_two_spellings(path, table.rows)
    first_lines: dict[str, int] = {}
    for cells in table.rows:
        identifier = ", ".join(cells.text(column) for column in key)
        place = f"{path}, row {cells.line}" + (f" ({identifier})" if identifier else "")
        # Ids become folder names, which some file systems compare without regard to case or composition.
        first = first_lines.setdefault(_folded(identifier), cells.line)
        try:
            row = _row(model, cells, place)
            if first != cells.line:
                raise InputError(f"{place}: is a duplicate of the id in row {first}. Rename or remove one.")
        except InputError as error:
            sheets.refused.append(str(error))
            if identifier and first == cells.line:
                sheets.refused_folders.add(f"{'motions' if name == 'motions' else 'clips'}/{cells.text(key[-1])}")
        else:
            sheets.places[row] = place
            yield row


def _end_at_listed_chapters(study: Path, sheets: Sheets) -> None:
    """Shorten each clip of a GoPro recording in several files, to end before a file that has its own sheet row."""
    listed = {study / row.video for row in sheets.clips.values() if row.video}
    for row in [row for row in sheets.clips.values() if row.video and not row.chapters]:
        later = chapters_of(study / str(row.video))[1:]
        if count := next((count for count, path in enumerate(later, 1) if path in listed), None):
            sheets.replace(row, row.model_copy(update={"chapters": count}))


def _split_batches(study: Path, sheets: Sheets) -> None:
    """Replace each row of the motions sheet whose file holds a batch of motions by one row for each motion."""
    unsplit = [row for row in sheets.motions.values() if row.source == "path" and row.sample is None]
    candidates = [row for row in unsplit if str(row.path).lower().endswith(ARRAY_SUFFIXES)]
    if not candidates:
        return
    from rallyflow.motion.formats.shapes import batch_size  # Here, so that other sheets are read without NumPy.

    sizes = {row.motion: size for row in candidates if (size := batch_size(study / str(row.path))) > 1}
    taken = {_folded(name) for name in sheets.motions}
    for name, size in sizes.items():
        row = sheets.motions[name]
        if clash := next((new for sample in range(size) if _folded(new := sample_id(name, sample)) in taken), None):
            sheets.refuse(row, f"is a batch, of which one sample would take the id '{clash}'. Rename one of the rows.")
            continue
        place = sheets.places.pop(sheets.motions.pop(name))
        for sample in range(size):
            truth = sample_id(row.reference, sample) if row.reference and row.reference in sizes else row.reference
            part = row.model_copy(update={"motion": sample_id(name, sample), "sample": sample, "reference": truth})
            sheets.motions[part.motion] = part
            sheets.places[part] = f"{place}, sample {sample}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _warn_of_two_spellings(path: Path, rows: Sequence[Row]) -> None:
    for column in GROUP_COLUMNS:
        first_spellings: dict[str, str] = {}
        for name in dict.fromkeys(row.text(column) for row in rows):
            if name != (first := first_spellings.setdefault(_folded(name).rstrip("."), name)):
                warn(f"{path.name}: {column} has '{first}' and '{name}', which are scored apart. Type them alike.")


def _row(model: type[RowT], cells: Row, place: str) -> RowT:
    values = {column: CELL_READERS.get(column, Row.text)(cells, column) for column in model.model_fields}
    try:
        return model.checked(**{column: value for column, value in values.items() if value not in ("", None)})
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _files_fault(row: SheetRow, sheets: Sheets, study: Path) -> str | None:
    for column, name in row.files.items():
        if not is_generated(name) and (fault := _file_fault(study / name, study)):
            return f"the {column} file '{name}' {fault}"
    if isinstance(row, ClipRow) and not (row.files or any(row.clip == clip for _, clip in sheets.predictions)):
        has_own = (study / own_annotations(row.clip)).is_file()
        return None if has_own else "has no input. Give a video, detections, a track or annotations."
    return None


def _link_fault(row: SheetRow, sheets: Sheets) -> str | None:
    """An error message if a sheet's row refers to a clip or a motion that is missing or unusable; else None."""
    if isinstance(row, ClipRow):
        return None
    links: list[tuple[str, str | None, Collection[str]]] = [
        ("clips", getattr(row, "clip", None), sheets.clips),
        ("motions", getattr(row, "reference", None), sheets.motions),
    ]
    for sheet, linked, rows in links:
        if linked and linked not in rows:
            if f"{sheet}/{linked}" in sheets.refused_folders:
                return f"waits for the row of '{linked}' to be mended."
            cure = suggest(linked, rows) if rows else "Add it there."
            return f"the {'clip' if sheet == 'clips' else 'reference'} '{linked}' is not in {sheet}.tsv. {cure}"
    if isinstance(row, MotionRow) and row.clip and not sheets.clips[row.clip].video:
        return f"the clip '{row.clip}' has no video to take a pose from. Give it one."
    return None


def _file_fault(path: Path, study: Path) -> str | None:
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        return f"{cause}. Name a file, by its absolute path or from the study's folder."
    if path.resolve().is_relative_to((study / "results").resolve()):
        return "lies in results/, where a rerun would overwrite it. Copy it to another folder, and name the copy."
    return None
