"""Give each clip the corrections in `annotations/` that were made on its video, or refuse it and name the file.

The editor states the video in a file's `made_on`. Of a file without that key, the last run's records tell the video.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from rallyflow.errors import InputError, warn
from rallyflow.files import read_json
from rallyflow.sheets.reading import Sheets
from rallyflow.sheets.rows import ANNOTATIONS, ClipRow, own_annotations
from rallyflow.study import outputs
from rallyflow.study.provenance import STATE, Snapshot, file_digest, read_record

ON_OTHER_DRIVE = STATE / "annotations_on_other_drive"
"""A marker file that records that `annotations/` was on another drive, which looks empty when that is unmounted."""


def made_on(clip: ClipRow, before: Any = None) -> dict[str, Any]:
    """The `made_on` entry for a new file of corrections: the clip's video by name and by digest, and its span.

    `before` is what the file stated so far. Its span is widened to the clip's, as the older corrections stay.
    """
    video, span = str(clip.video), [clip.start, clip.end]
    with suppress(KeyError, TypeError, ValueError):
        start, end = before["span"]
        span = [start and clip.start and min(start, clip.start), end and clip.end and max(end, clip.end)]
    return {"video": Path(video).name, "digest": Snapshot().identity("video", video), "span": span}


@dataclass(frozen=True)
class Corrections:
    """A file of the user's corrections in `annotations/`, and what it says of the video that it was made on."""

    path: Path
    header: dict[str, Any]
    """The keys that the editor writes at the top of a corrections file. A file from elsewhere has none of them."""

    @classmethod
    def read(cls, path: Path) -> Self:
        with suppress(InputError):  # Its check says what is wrong with it.
            if isinstance(content := read_json(path), dict):
                return cls(path, {key: content[key] for key in ("made_on", "copied_from", "spans") if key in content})
        return cls(path, {})

    def stated(self, key: str, field: str) -> Any:
        return part.get(field) if isinstance(part := self.header.get(key), dict) else None

    def overlaps(self, clip: ClipRow) -> bool:
        """Whether a file's corrections were made on a stretch of video that overlaps a clip's span."""
        with suppress(TypeError, ValueError):
            start, end = self.stated("made_on", "span")
            return max(start or 0, clip.start or 0) < min(end or math.inf, clip.end or math.inf)
        return True


def attach_corrections(sheets: Sheets) -> None:
    """Set each clip's `annotations` to its file of corrections. A clip whose file is in doubt is refused."""
    with suppress(OSError):  # The editor may be showing a study that is read-only.
        if _is_on_other_drive():
            ON_OTHER_DRIVE.touch()
    search, faults = _Search(sheets), {}
    for clip in list(sheets.clips.values()):
        try:
            path = search.for_clip(clip)
            if path:
                sheets.replace(clip, clip.model_copy(update={"annotations": path.as_posix()}))
            elif clip.annotations2 and not clip.annotations:
                raise InputError("has annotations2 but no annotations. Move the file to the annotations column.")
        except InputError as error:
            faults[sheets.places[clip]] = str(error)
    used = {Path(name).resolve() for row in sheets.places for name in row.files.values()}
    for file in search.unnamed if not (faults or sheets.refused) else ():
        if (video := file.stated("made_on", "video")) and file.path.resolve() not in used:
            warn(f"{file.path} holds corrections of {video}, which no clip uses. Move it, if that is meant.")
    sheets.refuse_all(faults)


class _Search:
    def __init__(self, sheets: Sheets) -> None:
        self._clips, self._files = dict(sheets.clips), Snapshot()
        self._spared = sheets.refused_folders
        self._read = cache(Corrections.read)
        named = {Path(name).resolve() for row in sheets.places for name in row.files.values()}
        self.unnamed = [self._read(path) for path in sorted(ANNOTATIONS.glob("*.json")) if path.resolve() not in named]
        """The files of corrections in `annotations/` that no cell of the study's sheets names."""
        self._homeless = [
            file
            for file in self.unnamed
            if f"clips/{file.path.stem}" not in sheets.refused_folders
            and not ((clip := self._clips.get(file.path.stem)) and self._fits(file, clip))
        ]

    def for_clip(self, clip: ClipRow) -> Path | None:
        """The file of corrections that counts in place of a clip's `annotations` cell in clips.tsv, if any."""
        own = Path(own_annotations(clip.clip))
        found = [file for file in self.unnamed if file.path == own and file not in self._homeless]
        found = found or [file for file in self._homeless if self._is_of(file, clip)]
        if clip.annotations:
            return self._beside_cell(clip, found)
        if not found:  # Clips that overlap in one video share its corrections, if it has only one set.
            found = [file for file in self.unnamed if self._is_of(file, clip)]
            found = found if len(found) == 1 else []
        if len(found) > 1:
            raise InputError(f"{found[0].path} and {found[1].path} both hold corrections of its video. Move one.")
        if not found:
            self._check_none_is_lost(clip, own)
            return None
        [file] = found
        last_video = _last_input(Path(outputs.PROBE.format(clip=clip.clip)), "video")
        if (
            "made_on" not in file.header
            and self._was_used(file)
            and clip.video
            and last_video not in ("", self._video(clip))
        ):
            raise InputError(f"{own} was last used with another video. Move it, or name it in the annotations cell.")
        return file.path

    def _beside_cell(self, clip: ClipRow, found: list[Corrections]) -> Path | None:
        """The editor's corrected copy of the file that a clip's `annotations` cell names, if any.

        Any other file of corrections for that clip is refused.
        """
        named = Path(str(clip.annotations))
        if named.parent == ANNOTATIONS and not self._fits(self._read(named), clip):
            raise _of_another_video(self._read(named))
        found = [file for file in found if file.header or self._was_used(file)]
        if found and found[0].stated("copied_from", "digest") != file_digest(named):
            raise InputError(
                f"the corrections in {found[0].path} do not count while the annotations cell names {named}. "
                f"Empty the cell, or move them out of {ANNOTATIONS}/."
            )
        return found[0].path if found else None

    def _check_none_is_lost(self, clip: ClipRow, own: Path) -> None:
        if any(path.is_symlink() and not path.exists() for path in (ANNOTATIONS, own)):
            raise InputError(f"{own} lies behind a link that leads nowhere. Connect its drive, or remove the link.")
        if ON_OTHER_DRIVE.exists() and not (_is_on_other_drive() or any(ANNOTATIONS.glob("*"))):
            raise InputError(
                f"the drive of {own} is not there. Connect it, or delete {ON_OTHER_DRIVE} to go on without."
            )
        for file in self._homeless:
            if file.path == own and not any(self._is_of(file, other) for other in self._clips.values()):
                raise _of_another_video(file)
            was_used = "spans" in file.header or _folder(file.path.stem).is_dir()
            if "made_on" not in file.header and was_used and not _folder(clip.clip).is_dir():
                self._spared.add(f"clips/{file.path.stem}")  # Its results are all that tells of the file.
                raise InputError(
                    f"is new, and {file.path} belongs to no clip. If it is this one's, rename it to {own}. "
                    f"Otherwise move it out of {ANNOTATIONS}/."
                )

    def _was_used(self, file: Corrections) -> bool:
        """Whether the workflow last read a file of corrections, with its present content, for the clip of its name."""
        results = _folder(file.path.stem)
        read = (_last_input(path, "annotations") for path in (results / "shots.csv", *results.glob("matches/*.csv")))
        return self._files.identity("annotations", str(file.path)) in read

    def _video(self, clip: ClipRow) -> str:
        return self._files.identity("video", clip.video) if clip.video else "missing"

    def _is_of(self, file: Corrections, clip: ClipRow) -> bool:
        """Whether a file of corrections states that it was made on a clip's video, within the clip's span."""
        return bool(digest := file.stated("made_on", "digest")) and digest == self._video(clip) and file.overlaps(clip)

    def _fits(self, file: Corrections, clip: ClipRow) -> bool:
        """Whether a file of corrections may be of a clip's video. The demo's video may not have been made yet."""
        return "made_on" not in file.header or self._video(clip) == "missing" or self._is_of(file, clip)


def _of_another_video(file: Corrections) -> InputError:
    return InputError(
        f"{file.path} was made on another video or stretch ({file.stated('made_on', 'video')}). "
        f"Move it out of {ANNOTATIONS}/, or delete its made_on line if this clip has the very same frames."
    )


def _last_input(result: Path, name: str) -> str:
    """The recorded digest of one input of a workflow result. Empty where there is no such result or input."""
    record = read_record(result) if result.is_file() else None
    return "".join(record.recipe.inputs.get(name, [])) if record else ""


def _is_on_other_drive() -> bool:
    return ANNOTATIONS.is_dir() and ANNOTATIONS.stat().st_dev != Path().stat().st_dev


def _folder(clip: str) -> Path:
    return Path(outputs.SHOTS.format(clip=clip)).parent
