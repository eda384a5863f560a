"""Save a clip's annotations in the study, without losing what another tab or program has written there."""

import shutil
import tempfile
import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.evaluation.match_files import Extent, check_annotations
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.files import read_bytes
from rallyflow.review.annotations import Annotations, Reading, read_annotations, read_header, render_annotations
from rallyflow.sheets.editing import clip_cell, replace_file, set_clip_cells
from rallyflow.sheets.rows import ANNOTATIONS, ClipRow, own_annotations
from rallyflow.study.corrections import made_on
from rallyflow.study.provenance import file_digest, short_hash
from rallyflow.study.set_aside import SetAside

NOTHING = Reading(Annotations(), has_spans=True, warnings=[])


class ChangedElsewhereError(Exception):
    """The error for a save in the editor, where the file has changed since the page last read it."""


class UnreadableError(Exception):
    """The error for a save of annotations that the workflow could not read back. The message says why."""


@dataclass(frozen=True)
class Store:
    """Reads and writes one clip's annotations, in the study in the working directory."""

    row: ClipRow
    clock: Clock
    frames: int
    """The number of frames in the clip's whole video."""
    written: set[str]
    """The hashes of the annotation files that this editor wrote, which spares reading a long file at each save."""

    @cached_property
    def own(self) -> Path:
        """The file to which the editor saves a clip's annotations. It keeps its name when the clip is renamed."""
        if self.row.annotations and _states_video(path := Path(self.row.annotations)):
            return path
        names = (self.row.clip if number == 1 else f"{self.row.clip}_{number}" for number in count(1))
        paths = (Path(own_annotations(name)) for name in names)
        return next(path for path in paths if not _states_video(path))

    @property
    def named(self) -> Path | None:
        """The annotations file that clips.tsv names for a clip, if that is not the file that the editor saves to."""
        path = Path(self.row.annotations or self.own)
        return None if path.resolve() == self.own.resolve() else path

    @property
    def source(self) -> Path | None:
        """The annotations file that the editor reads: the one that clips.tsv names, until it has a corrected copy."""
        if self.named and not self._is_copy_of(self.named):
            return self.named
        return self.own if self.own.exists() else None

    @property
    def version(self) -> str:
        """The version of a clip's annotations: a hash that changes with the content of their file."""
        source = self.source
        return short_hash(read_bytes(source)) if source else "none"

    def read(self) -> Reading:
        source = self.source
        return read_annotations(source, self.row.names, self.clock, self.frames) if source else NOTHING

    def write(self, annotations: Annotations, seen: str) -> tuple[str, list[str]]:
        """Save a clip's annotations over the version that was `seen`. Returns the new version, and notices."""
        source = self.source
        self._check(seen)
        header = read_header(source) if source else {}
        video = made_on(self.row, header.pop("made_on", None))
        if source and source == self.named:
            header["copied_from"] = self._describe(source)
        content = render_annotations(annotations, self.clock, header | {"made_on": video})
        self._check_readable(content)
        notes = self._set_aside_foreign()
        if annotations == Annotations() and not header and not clip_cell(self.row.clip, "annotations"):
            self.own.unlink(missing_ok=True)  # With everything undone, the clip is not annotated.
            return "none", notes
        replace_file(self.own, content, last_check=lambda: self._check(seen))
        self.written.add(version := short_hash(content))
        return version, notes + self._point_cell()

    def _check(self, seen: str) -> None:
        if self.version != seen:
            raise ChangedElsewhereError

    def _check_readable(self, content: bytes) -> None:
        """Refuse to save annotations that the workflow would refuse, by trying the workflow's own reader on them."""
        extent = Extent(self.clock, self.clock.time_of(self.frames), self.row.start or 0, self.row.end)
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            (draft := Path(folder, self.own.name)).write_bytes(content)
            try:
                check_annotations(parse_events(draft), self.clock, extent)
            except InputError as error:
                raise UnreadableError(str(error).replace(str(draft), str(self.own))) from error

    def _describe(self, original: Path) -> dict[str, Any]:
        return {"path": str(original), "digest": file_digest(original)}

    def _is_copy_of(self, original: Path) -> bool:
        """Whether the editor's annotations file is a corrected copy of `original`, which clips.tsv may still name."""
        return self.own.exists() and read_header(self.own).get("copied_from") == self._describe(original)

    def _set_aside_foreign(self) -> list[str]:
        """Back up an annotations file that holds more than the editor would save, such as notes on events."""
        if not self.own.exists() or (self.source == self.own and self._is_our_writing()):
            return []
        copy = SetAside().place_for(self.own)
        shutil.copyfile(self.own, copy)
        return [f"{self.own} held something else, or was written by another program. It is kept as it was in {copy}."]

    def _is_our_writing(self) -> bool:
        if short_hash(content := read_bytes(self.own)) in self.written:
            return True
        return content == render_annotations(self.read().annotations, self.clock, read_header(self.own))

    def _point_cell(self) -> list[str]:
        if not self.named:
            return []
        try:
            set_clip_cells(self.row.clip, annotations=self.own.as_posix())
        except InputError:  # A workbook is never rewritten. The copy counts by its `copied_from`.
            return [f"Your corrections go to {self.own}, which counts in place of {self.named}."]
        return [f"Your corrections go to {self.own}, which the sheet now names. {self.named} stays as it is."]


def _states_video(path: Path) -> bool:
    """Whether a file holds corrections that say which video they belong to."""
    return path.parent == ANNOTATIONS and path.is_file() and "made_on" in read_header(path)
