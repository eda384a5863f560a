"""The commands `rallyflow init` and `rallyflow add`: put a user's files into a study's sheets."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from rallyflow.cli.intake import Intake
from rallyflow.errors import InputError
from rallyflow.sheets.editing import Sheet, check_is_study, check_writable, replace_file
from rallyflow.study.packaged import DEMO_CONFIG

ID_COLUMNS = {"clips": "clip", "motions": "motion", "predictions": "system"}
FIRST_COLUMNS = {
    "clips": (
        "clip",
        "video",
        "fps",
        "width",
        "height",
        "annotations",
        "camera",
        "start",
        "end",
        "court",
        "players",
        "notes",
    ),
    "motions": (
        "motion",
        "path",
        "skeleton",
        "fps",
        "units",
        "up",
        "start",
        "end",
        "mass",
        "method",
        "action",
        "reference",
        "notes",
    ),
}
"""By sheet, the columns that `rallyflow init` writes: those that the files fill in, and those often wanted next."""
STATED_BY_VIDEO = ("fps", "width", "height")
"""The columns of clips.tsv that are filled from a video only for information. A sheet that lacks them gets none."""

Declared = Mapping[str, str | None]
"""The values of the command-line options that fill columns of the motions' sheet, by column."""


def create_study(study: Path, paths: Sequence[Path], declared: Declared) -> list[str]:
    """Create a study of these files and folders, or the demo if there are none. Returns the lines to print."""
    config = study / "config" / "config.yaml"
    check_writable(config.with_name("clips.tsv"))
    intake = Intake(study, declared)
    intake.take(paths)
    names = [name for name in FIRST_COLUMNS if intake.rows[name] or not paths]
    for name in names:
        if existing := find_sheet(study, name):
            raise InputError(f"{existing}: exists, and init never overwrites. Use rallyflow add, or a new folder.")
    contents = {} if config.exists() else {config: (DEMO_CONFIG / config.name).read_bytes()}
    for name in names:
        sheet = _sheet(study, name)
        rows = intake.rows[name]
        contents[sheet.path] = sheet.extended(_columns(name, sheet, rows), rows) if rows else _demo_sheet(name)
    _write(contents)
    return [
        *(f"Wrote {path}" for path in contents),
        *intake.remarks(),
        f"Next: rallyflow run {shlex.quote(str(study))}",
    ]


def add_to_study(study: Path, paths: Sequence[Path], declared: Declared) -> list[str]:
    """Add a row to a study's sheets for each of these files that none names yet. Returns the lines to print."""
    check_is_study(study)
    sheets = {name: _sheet(study, name) for name in ID_COLUMNS}
    intake = Intake(study, declared, sheets)
    intake.take(paths)
    contents, lines = {}, []
    for name, rows in intake.rows.items():
        if rows:
            sheet = _sheet(study, name)  # Read again: opening many videos takes long enough for someone to save it.
            contents[sheet.path] = sheet.extended(_columns(name, sheet, rows), rows)
            lines.append(f"Added {len(rows)} {name if len(rows) > 1 else sheet.id_column} to {sheet.path}")
    _write(contents)
    return [*(lines or ["Added nothing."]), *intake.remarks()]


def find_sheet(study: Path, name: str) -> Path | None:
    return next(iter(sorted((study / "config").glob(f"{name}.*"))), None)


def _sheet(study: Path, name: str) -> Sheet:
    return Sheet.read(find_sheet(study, name) or study / "config" / f"{name}.tsv", ID_COLUMNS[name])


def _demo_sheet(name: str) -> bytes:
    return (DEMO_CONFIG / f"{name}.tsv").read_bytes()


def _columns(name: str, sheet: Sheet, rows: Sequence[Mapping[str, object]]) -> Sequence[str]:
    """The columns that one of a study's sheets needs in order to hold these new rows."""
    filled = {column for row in rows for column, value in row.items() if value is not None}
    columns = list(FIRST_COLUMNS[name])
    for rare in ("forces", "sample"):
        if rare in filled:
            columns.insert(columns.index("path") + 1, rare)
    if not sheet.table.columns:
        return columns
    needed = filled - set(STATED_BY_VIDEO) if name == "clips" else filled | {"fps"}
    return [column for column in columns if column in needed]


def _write(contents: Mapping[Path, bytes]) -> None:
    for path in contents:
        check_writable(path)
    for path, content in contents.items():
        replace_file(path, content)
