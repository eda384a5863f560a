"""The study that the editor has open, as it is on disk at each request. Slow reads are cached until a file changes."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock, RLock
from typing import Any, TypeVar

from filelock import FileLock

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError
from rallyflow.report.drawing import Drawing
from rallyflow.review.annotations import Reading
from rallyflow.review.clip import ClipResults, Footage, result_of
from rallyflow.review.cuts import Cutting
from rallyflow.review.points import LiveMatch
from rallyflow.review.proxy import Proxy
from rallyflow.review.rerun import Rerun
from rallyflow.review.store import Store
from rallyflow.sheets.editing import check_writable
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs
from rallyflow.study.loading import load_study
from rallyflow.study.study import Study
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import TIME_ROUNDING

T = TypeVar("T")

LOCK = Path(".snakemake/rallyflow/review.lock")
"""The lock file by which two editors on one study take turns to save."""


class Workbench:
    """The study under review, in the working directory, with a cache of what is slow to read."""

    def __init__(self) -> None:
        self.rerun = Rerun()
        self.lock = RLock()
        """The lock for reading or changing the sheets and annotations, whose readers gather warnings process-wide."""
        self._drawing_lock, self._match_lock, self._cutting_lock = Lock(), Lock(), Lock()
        self._written: set[str] = set()
        self._kept: dict[Hashable, tuple[Hashable, Any]] = {}

    @property
    def study(self) -> Study:
        with self.lock:
            annotated = sorted(Path("annotations").glob("*.json"))
            return self._keep("study", (_stamps(sorted(Path("config").iterdir())), annotated), lambda: load_study({}))

    def row(self, clip: str) -> ClipRow:
        study = self.study
        if clip not in study.sheets.clips:
            self._kept.pop("study")  # The row may lack a file that has come meanwhile.
            raise InputError(
                " ".join([f"This study has no clip named {clip} that can be used.", *study.sheets.refused])
            )
        return study.sheets.clips[clip]

    def results(self, clip: str) -> ClipResults:
        """The results of a clip for the editor. A clip that cannot be reviewed yet is refused."""
        with self.lock:
            row = self.row(clip)
            files = [
                result_of(row, outputs.PROBE),
                result_of(row, outputs.TIMELINE),
                Path(row.video) if row.video else None,
            ]
            state = _stamps(files), row.start, row.end, row.slow_motion
            footage = self._keep(("footage", clip), state, lambda: Footage.read(row))
            return ClipResults(self.study, row, footage)

    def store(self, clip: str) -> Store:
        results = self.results(clip)
        return Store(results.row, results.footage.clock, results.footage.frames, self._written)

    def annotations(self, clip: str) -> tuple[str, Reading]:
        """A clip's annotations, and the hash of their file as its version."""
        with self.lock:
            store = self.store(clip)
            state = (version := store.version), store.row, _stamps([result_of(store.row, outputs.TIMELINE)])
            return version, self._keep(("annotations", clip), state, store.read)

    def proxy(self, clip: str) -> Proxy:
        with self.lock:
            results = self.results(clip)
            row = results.row
            path, times = Path(str(row.video)), results.footage.clock.stamps
            start, end = float(times[0]), float(times[-1]) + 2 * TIME_ROUNDING
            state = _stamps([path]), start, end, row.slow_motion
            return self._keep(
                ("proxy", clip),
                state,
                lambda: Proxy(
                    clip,
                    replace(open_video(path, slow_motion=row.slow_motion, chapters=row.chapters), start=start, end=end),
                ),
            )

    def drawing(self, clip: str) -> Drawing:
        """The ball, court and players to draw over a clip. Only the latest is kept: a match's is hundreds of MB."""
        files = [result_of(self.row(clip), output) for output in (outputs.TRACK, outputs.POSES, outputs.CAMERAS)]
        with self._drawing_lock:
            return self._keep("drawing", _stamps(files), lambda: Drawing.load(*files))

    def match(self, clip: str) -> LiveMatch:
        """A clip's tennis match, ready to decode again at each correction. Only the latest clip's is cached."""
        row = self.row(clip)
        with self._match_lock:
            files = [result_of(row, output) for output in (outputs.EVIDENCE, outputs.MATCH)]
            return self._keep("match", _stamps(files), lambda: LiveMatch(row))

    def cutting(self, clip: str, starts: set[float]) -> Cutting:
        """The job that encodes a video of the tennis points at `starts`. Asking for others cancels the last job."""
        row = self.row(clip)
        with self._cutting_lock:
            state = clip, starts, _stamps([result_of(row, output) for output in (outputs.MATCH, outputs.SHOTS)])
            known, latest = self._kept.get("cutting", (None, None))
            if latest and known != state:
                latest.is_wanted = False
            return self._keep("cutting", state, lambda: Cutting(row, starts))

    def cameras(self, clip: str) -> CourtCameras | None:
        path = result_of(self.row(clip), outputs.CAMERAS)
        return self._keep("cameras", _stamps([path]), lambda: CourtCameras.load(path) if path else None)

    def check_saving(self, clip: str) -> None:
        """Refuse where the clip's annotations could not be written, or would overwrite a file with another use."""
        own = self.store(clip).own
        check_writable(own)
        for row, place in self.study.sheets.places.items():
            for column, name in row.files.items():
                is_its_own = column == "annotations" and (row is self.row(clip) or name == self.row(clip).annotations)
                if not is_its_own and Path(name).name == own.name and Path(name).resolve() == own.resolve():
                    raise InputError(f"{own}: is named as {column} in {place}. Move it, as corrections go there.")

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock, FileLock(LOCK):
            yield

    def _keep(self, name: Hashable, state: Any, make: Callable[[], T]) -> T:
        if name not in self._kept or self._kept[name][0] != state:
            self._kept.pop(name, None)
            self._kept[name] = state, make()
        return self._kept[name][1]


def _stamps(paths: Iterable[Path | None]) -> list[tuple[Path, int, int, int]]:
    """The inode, date and size of each of some files, as a cache key that changes when any file does."""
    stats = ((path, path.stat()) for path in paths if path and path.exists())
    return [(path, stat.st_ino, stat.st_mtime_ns, stat.st_size) for path, stat in stats]
