"""Turn the files and folders that a user names into new rows of a study's sheets, and note those that are skipped."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from rallyflow.cli.pairing import name_methods, pair_by_name, pair_forces
from rallyflow.cli.paths import FileIdentity, files_under, identity, stored_path
from rallyflow.cli.row_cells import Cells, describe
from rallyflow.errors import InputError, suggest
from rallyflow.motion.reading import read_motion
from rallyflow.sheets.cells import declared_motion, is_joint_map
from rallyflow.sheets.editing import Sheet
from rallyflow.sheets.rows import FILE_COLUMNS, MAX_ID_BYTES, MotionRow, sample_id
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.study.config import read_config
from rallyflow.unsupported import WrongKindError
from rallyflow.video.chapters import chapters_of, original_of

MAX_REMARKS = 6
"""The most lines that `rallyflow init` or `add` prints on skipped files, and again on rows to mend."""
MAX_NAMES = 3
"""The most files or ids that one printed line of `rallyflow init` or `add` names. The rest are counted."""
NUMBERS_BYTES = 8
"""Bytes kept free at the end of a new row's id, for the numbers of a duplicate and of a sample, such as _2_15."""
ALREADY_LISTED = "already in the study."
SMALL_TWIN = "a camera's small copy of a video beside it."


class Intake:
    """Collects new rows for a study's sheets. An unusable file is refused if named, and skipped if in a folder."""

    def __init__(self, study: Path, declared: Mapping[str, str | None], sheets: Mapping[str, Sheet] | None = None):
        self.study = study
        self.declared = _check_options({**declared, "reference": None}, study)
        self._reference = (declared.get("reference") or "").strip()
        """The method that is the ground truth of the new motions, if one was named."""
        self._old_motions = [row.cells for row in sheets["motions"].table.rows] if sheets else []
        self.rows: dict[str, list[Cells]] = {"clips": [], "motions": []}
        self._passed_over: dict[str, list[str]] = defaultdict(list)
        """The names of the files that were skipped, by the reason."""
        self._to_mend: list[str] = []
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._listed: set[FileIdentity] = set()
        """The identities of the files that the study's sheets name already, in any column."""
        self._motion_files: list[Path] = []
        """The file of each new motion, as the user named it."""
        self._forces: dict[Path, Path] = {}
        """The file of ground forces of each new trial that has one."""
        self._unpaired: list[str] = []
        self._named: set[Path] = set()
        self._seen: set[FileIdentity] = set()
        if is_joint_map(self.declared.get("skeleton")):
            self._seen.add(identity(study.resolve() / self.declared["skeleton"]))
        for name, sheet in (sheets or {}).items():
            for row in sheet.table.rows:
                self._ids[name].add(_folded(row.text(sheet.id_column)))
                files = [study / row.text(column) for column in (*FILE_COLUMNS, "skeleton")]
                self._listed |= {identity(file) for file in files if file.is_file()}

    def take(self, paths: Sequence[Path]) -> None:
        self._named, origins = set(paths), list[tuple[Path, Path]]()
        found = {path: list(files_under(path, self.study)) if path.is_dir() else [path] for path in paths}
        self._pair_forces([file for file in dict.fromkeys(chain(*found.values())) if file.is_file()])
        for path in paths:
            if path.is_dir():
                self._take_folder(found[path])
            else:
                self._take_file(path)
            origins += [(path, file) for file in self._motion_files[len(origins) :]]
        if paths and not any(self.rows.values()) and ALREADY_LISTED not in self._passed_over:
            why = "\n".join(["", *self._passed_over_lines()])
            raise InputError(f"{', '.join(map(str, paths))}: holds no video or motion file that can be read.{why}")
        if self._reference and (motions := self.rows["motions"]):
            name_methods(motions, self._old_motions, origins, self._reference)
            self._unpaired = pair_by_name(motions, self._old_motions, self._reference)

    def remarks(self) -> list[str]:
        """A few lines for the user on the files that were skipped, and on the new rows that need mending."""
        lines = self._passed_over_lines()
        if self.declared and not self.rows["motions"]:
            lines.append(f"Not used, as no motion was added: --{', --'.join(self.declared)}.")
        if unrated := [f"'{row['motion']}'" for row in self.rows["motions"] if not row["fps"]]:
            lines.append(f"Fill in fps for {_some(unrated)} in the motions sheet: the file states no frame rate.")
        if unpaired := [f"'{name}'" for name in self._unpaired]:
            lines.append(
                f"Fill in reference for {_some(unpaired)}: '{self._reference}' has no one file of the same name."
            )
        if len(self._to_mend) > MAX_REMARKS:
            return [*lines, *self._to_mend[:MAX_REMARKS], f"Mend {len(self._to_mend) - MAX_REMARKS} more likewise."]
        return lines + self._to_mend

    def _pair_forces(self, files: Sequence[Path]) -> None:
        new = [file for file in files if identity(file) not in self._listed]
        self._forces = pair_forces(new)
        self._seen |= set(map(identity, self._forces.values()))

    def _take_folder(self, files: Sequence[Path]) -> None:
        for path in files:
            try:
                self._take_file(path)
            except WrongKindError as error:
                self._passed_over[f"{error.kind.name}. {error.kind.cure}"].append(str(path))
            except InputError as error:
                # Readers name the file as it was given, or by its absolute path.
                reason = str(error).removeprefix(str(path.absolute())).removeprefix(str(path)).lstrip(":, ")
                self._passed_over[reason].append(str(path))
            except OSError as error:
                self._passed_over[f"cannot be read ({error.strerror})."].append(str(path))

    def _take_file(self, path: Path) -> None:
        if not path.is_file():
            cause = "cannot be opened" if path.exists() else "does not exist"
            raise InputError(f"{path}: {cause}. Name videos, motion files, or folders of them.")
        if identity(path) in self._seen:
            return
        if identity(path) in self._listed:
            self._passed_over[ALREADY_LISTED].append(str(path))
        elif (original := original_of(path)) and (path not in self._named or original in self._named):
            self._passed_over[SMALL_TWIN].append(str(path))
        else:
            sheet, rows = describe(path)
            stored = _check_path(path, self.study)
            names = _new_ids(path, [cells.get("sample") for cells in rows], self._ids[sheet])
            self._ids[sheet] |= set(map(_folded, names))
            for name, cells in zip(names, rows, strict=True):
                if sheet == "clips":
                    self.rows[sheet].append({"clip": name, "video": stored} | cells)
                else:
                    self._add_motion(path, {"motion": name, "path": stored} | cells)
        self._seen |= set(map(identity, chapters_of(path)))

    def _add_motion(self, path: Path, cells: Cells) -> None:
        row = cells | self.declared
        if path in self._forces:
            row["forces"] = _check_path(self._forces[path], self.study)
        if rate := cells["fps"]:  # A run refuses any other rate than the file's own.
            row["fps"] = f"{rate:.6g}"
            if "fps" in self.declared and float(row["fps"]) != float(self.declared["fps"]):
                self._to_mend.append(
                    f"Check '{row['motion']}': its file states {row['fps']} fps, which counts over --fps."
                )
        if (rate := row.pop("usual_fps", None)) and not row["fps"]:
            row["fps"] = f"{rate:.6g}"
        self.rows["motions"].append(row)
        self._motion_files.append(path)
        if row["fps"]:
            self._try_motion(path, row)

    def _try_motion(self, path: Path, row: Cells) -> None:
        """Read a new motion now, to report what a run would refuse, such as units that make a giant of the body."""
        arguments = declared_motion(dict(MotionRow.checked(**row)))
        if isinstance(arguments["skeleton"], Path):
            arguments["skeleton"] = self.study.resolve() / arguments["skeleton"]
        try:
            with warnings.catch_warnings(action="ignore"):
                read_motion(path, **arguments, smpl_model=self._smpl_model)
        except InputError as error:
            self._to_mend.append(f"Mend '{row['motion']}' before a run. {error}")

    @cached_property
    def _smpl_model(self) -> Path | None:
        with suppress(InputError):  # A run says what is wrong with the config.
            if model := read_config(self.study, {}).smpl.model:
                return self.study / model
        return None

    def _passed_over_lines(self) -> list[str]:
        groups = list(self._passed_over.items())
        lines = [f"Passed over {_some(names)}: {reason}" for reason, names in groups[:MAX_REMARKS]]
        if rest := [name for _, names in groups[MAX_REMARKS:] for name in names]:
            lines.append(f"Passed over {_some(rest)}. Name one to be told why.")
        return lines


def _check_options(options: Mapping[str, str | None], study: Path) -> dict[str, str]:
    """The command line's options for new motions, as a sheet's cells. A value that no sheet may hold is refused."""
    cells = {column: value.strip() for column, value in options.items() if value is not None}
    if "fps" in cells:
        cells["fps"] = cells["fps"].replace(",", ".")
    if is_joint_map(skeleton := cells.get("skeleton", "")):
        if not Path(skeleton).is_file():
            raise InputError(f"--skeleton is '{skeleton}', which does not exist. Mend the path.")
        cells["skeleton"] = _check_path(Path(skeleton), study)
    elif "skeleton" in cells and skeleton.lower() not in SKELETONS:
        raise InputError(f"--skeleton is '{skeleton}', which is no layout or YAML file. {suggest(skeleton, SKELETONS)}")
    try:
        MotionRow.checked(motion="any", path="any", **cells)
    except InputError as error:
        raise InputError(f"--{error}") from error
    return cells


def _check_path(path: Path, study: Path) -> str:
    """A file's path as a study's sheet stores it. One that a run would refuse raises an error."""
    stored = stored_path(path, study)
    if path.resolve().is_relative_to((study / "results").resolve()):
        raise InputError(f"{path}: lies in results/, where a rerun would overwrite it. Copy it to another folder.")
    if re.search(r"[\x00-\x1f\ud800-\udfff]|\s$", stored):  # Python reads a byte that is not UTF-8 as a surrogate.
        raise InputError(f"{str(path)!r}: has a character in its name that a sheet cannot hold. Rename it.")
    try:
        MotionRow.checked(motion="any", path=stored)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return stored


def _new_ids(path: Path, samples: Sequence[int | None], taken: set[str]) -> list[str]:
    """Ids for a file's new rows, from its name: safe on a cluster, and unlike those taken in any letter case."""
    stem = re.sub(r"[^\w .+()@-]+", "_", unicodedata.normalize("NFC", path.stem))
    stem = stem.encode()[: MAX_ID_BYTES - NUMBERS_BYTES].decode(errors="ignore").strip(". ") or "unnamed"
    copies = chain([stem], (f"{stem}_{copy}" for copy in count(2)))
    choices = ([name if sample is None else sample_id(name, sample) for sample in samples] for name in copies)
    return next(names for names in choices if taken.isdisjoint(map(_folded, names)))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return ", ".join(names[:MAX_NAMES]) + more
