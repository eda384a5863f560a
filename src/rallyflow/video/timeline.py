"""A video's timeline: each frame's time, duplicate frames, cuts and camera motion, measured once for every stage."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.video.limits import MAX_FPS, MAX_FRAMES, MAX_SIDE, MIN_FPS

TIME_ROUNDING = 1e-6
"""Seconds by which a time may be off after it was written as text."""
SAME_SHAPE = 0.01
"""The relative tolerance within which two aspect ratios are the same. Scalers round sides to even pixels."""
MARGIN_S = 5.0
"""Seconds read before and after a clip's span, so that an edge makes no event. The event network sees this far."""


@dataclass(frozen=True)
class Timeline:
    """A video's timeline, with a row for each frame of a span. Frame numbers and times are the whole video's."""

    ROWS: ClassVar = ("time", "is_copy", "is_cut", "camera_motion")

    time: np.ndarray
    """(frames,) each frame's time in seconds since the video's first frame; not always evenly spaced."""
    is_copy: np.ndarray
    """(frames,) whether a frame repeats the one before: padding to a higher rate, a stall, or a still scene."""
    is_cut: np.ndarray
    """(frames,) whether a frame follows a cut in the video. Row 0 never does."""
    camera_motion: np.ndarray
    """(frames, 3, 3) transforms from a frame's pixels to the same background in its segment's first measured frame."""
    fps: float
    """The video's mean frame rate, in frames a second."""
    width: int
    height: int
    first_frame: int = 0
    key_times: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The times in seconds of the video's key frames, from which decoding can start, in order."""

    def __len__(self) -> int:
        return len(self.time)

    @property
    def frames(self) -> np.ndarray:
        """(frames,) the video's frame number of each row of the timeline."""
        return self.first_frame + np.arange(len(self))

    @property
    def cuts(self) -> tuple[int, ...]:
        """The numbers of the frames that follow a cut in the video."""
        return tuple(self.frames[self.is_cut].tolist())

    @property
    def copies(self) -> tuple[int, ...]:
        """The numbers of the frames that repeat the one before."""
        return tuple(self.frames[self.is_copy].tolist())

    @property
    def key_rows(self) -> np.ndarray:
        """The timeline's rows of the video's key frames, which are the cheapest to decode."""
        return np.flatnonzero(np.isin(self.time, self.key_times))

    def segments(self) -> list[range]:
        """The frame numbers of each stretch between cuts."""
        return [range(*ends) for ends in pairwise([self.first_frame, *self.cuts, self.first_frame + len(self)])]

    def motion(self, source: int, target: int) -> np.ndarray:
        """(3, 3) the transform from the pixels of one frame to the same background in another frame of its segment."""
        to_first = self.camera_motion
        return np.linalg.solve(to_first[target - self.first_frame], to_first[source - self.first_frame])

    def scale_from(self, width: float, height: float) -> float:
        """The factor from the pixels of a resized copy of the video to its own; 1 for a copy of another shape."""
        is_same_shape = abs(width * self.height - height * self.width) <= SAME_SHAPE * width * self.height
        return self.width / width if is_same_shape else 1.0

    def between(self, start: float = 0.0, end: float | None = None) -> Self:
        """The timeline from `start` up to but not including `end` seconds."""
        return self.rows(rows_between(self.time, start, end))

    def rows(self, rows: slice) -> Self:
        """The timeline of these rows alone. The slice must state its start."""
        is_copy, is_cut = self.is_copy[rows].copy(), self.is_cut[rows].copy()
        is_copy[:1] = is_cut[:1] = False
        return replace(
            self,
            time=self.time[rows],
            is_copy=is_copy,
            is_cut=is_cut,
            camera_motion=self.camera_motion[rows],
            first_frame=self.first_frame + rows.start,
        )

    def save(self, path: Path, start: float = 0.0, end: float | None = None) -> None:
        """Save the whole timeline, and the clip's span in it, `start` to `end` seconds. The rest is margin."""
        span = rows_between(self.time, start, end)
        if span.start == span.stop:
            raise InputError(f"the video has no frame in the span from {start:g} s. Mend start and end.")
        np.savez_compressed(path, span_rows=[span.start, span.stop], **vars(self))

    @classmethod
    def load(cls, path: Path, *, margins: bool = False) -> Self:
        """Load the timeline that `save` wrote: only the clip's span, or with `margins` all of it.

        A damaged file is refused.
        """
        cure = "Delete it, and the next run measures it again."
        try:
            arrays = read_arrays(path)
        except InputError as error:
            raise InputError(f"{path}: is damaged, or is no timeline. {cure}") from error
        if name := _first_faulty(arrays):
            raise InputError(f"{path}: is damaged, or is no timeline: its '{name}' is missing or impossible. {cure}")
        stored: dict[str, Any] = {each.name: arrays[each.name] for each in fields(cls)}
        timeline = cls(**{name: array if array.ndim else array.item() for name, array in stored.items()})
        return timeline if margins else timeline.rows(slice(*arrays["span_rows"].tolist()))


def with_margins(start: float, end: float | None) -> tuple[float, float | None]:
    """A clip's start and end in seconds, each widened by the margin MARGIN_S."""
    return max(start - MARGIN_S, 0.0), None if end is None else end + MARGIN_S


def rows_between(time: np.ndarray, start: float, end: float | None) -> slice:
    """The slice of an increasing array of times that runs from `start` up to but not including `end` seconds."""
    first, last = np.searchsorted(time, np.array([start, np.inf if end is None else end]) - TIME_ROUNDING)
    return slice(int(first), int(last))


def _first_faulty(arrays: dict[str, np.ndarray]) -> str | None:
    """The name of the first array of a stored timeline that is missing, or has a wrong shape, type or value."""
    frames = max(np.size(arrays.get("time", ())), 1)
    rules: dict[str, tuple[tuple[int, ...], str, Callable[[np.ndarray], object]]] = {
        "time": ((frames,), "f", lambda time: (np.diff(time) > 0).all()),
        "is_copy": ((frames,), "b", lambda _: True),
        "is_cut": ((frames,), "b", lambda _: True),
        "camera_motion": ((frames, 3, 3), "fi", lambda motion: np.linalg.det(motion).all()),
        "fps": ((), "fi", lambda fps: MIN_FPS <= fps <= MAX_FPS),
        "width": ((), "i", lambda width: 0 < width <= MAX_SIDE),
        "height": ((), "i", lambda height: 0 < height <= MAX_SIDE),
        "first_frame": ((), "i", lambda frame: 0 <= frame <= MAX_FRAMES),
        "key_times": ((np.size(arrays.get("key_times", ())),), "f", lambda _: True),
        "span_rows": ((2,), "i", lambda rows: 0 <= rows[0] < rows[1] <= frames),
    }
    for name, (shape, kinds, is_possible) in rules.items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind not in kinds:
            return name
        if not (np.isfinite(array).all() and is_possible(array)):
            return name
    return None
