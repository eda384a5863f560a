"""The ball in a clip: its detections, its track, and its labelled positions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.files import read_arrays
from rallyflow.video.play import Play
from rallyflow.video.timeline import rows_between

MAX_COPY_S = 0.15
"""The most seconds for which a repeated frame keeps its ball. Longer, it is a still scene or a freeze."""
PADDING_PERIOD = 5
"""The number of distinct frames from one duplicate to the next, in 25 fps video that was padded to 30."""
MAX_PADDING_SHIFT = 0.4
"""The most frames by which padding 25 fps to 30 shows a picture early or late."""


@dataclass(frozen=True)
class Detections:
    """A clip's ball detections before tracking: any number per frame, in the video's own upright pixels."""

    frame: np.ndarray
    """(detections,) each detection's frame number, never falling."""
    xy: np.ndarray
    """(detections, 2) each detection's position, in the video's upright pixels."""
    score: np.ndarray
    """(detections,) each detection's confidence score, from 0 to 1."""
    time: np.ndarray
    """(frames,) each frame's time in seconds since the video's first, for frames with no detection too."""
    fps: float
    width: int
    height: int
    first_frame: int = 0
    cuts: tuple[int, ...] = ()
    """The numbers of the frames that follow a cut in the video."""
    copies: tuple[int, ...] = ()
    """Numbers of the frames that repeat the one before. They have no detections of their own."""
    streak: np.ndarray | None = None
    """(detections, 2) pixels from each ball's centre to either end of its motion blur. None from outside detectors."""


@dataclass(frozen=True)
class BallTrack:
    """The ball's track: one position for each frame, in the video's own upright pixels."""

    time: np.ndarray
    """(frames,) each frame's time in seconds since the video's first; not always evenly spaced."""
    xy: np.ndarray
    """(frames, 2) the ball's position in pixels; NaN where there is no ball."""
    detected: np.ndarray
    """(frames,) whether the ball was detected: false where there is none, or where the filter bridged a gap."""
    fps: float
    width: int
    height: int
    first_frame: int = 0
    """The video's frame number of the track's first row, so that a span keeps the numbers its annotations use."""
    cuts: tuple[int, ...] = ()
    """The numbers of the frames that follow a cut in the video."""

    def __len__(self) -> int:
        return len(self.time)

    @property
    def frames(self) -> np.ndarray:
        return self.first_frame + np.arange(len(self))

    @property
    def coverage(self) -> float:
        """The share of frames with a ball."""
        return float(np.isfinite(self.xy[:, 0]).mean()) if len(self) else 0.0

    def find_play(self) -> Play:
        """The stretches of a clip in which the ball is in play, by its track."""
        return Play.around(self.time, np.isfinite(self.xy[:, 0]))

    def between(self, start: float = 0.0, end: float | None = None) -> "BallTrack":
        """The ball's track from `start` up to but not including `end` seconds, keeping its frame numbers."""
        rows = rows_between(self.time, start, end)
        return replace(
            self,
            time=self.time[rows],
            xy=self.xy[rows],
            detected=self.detected[rows],
            first_frame=self.first_frame + rows.start,
            cuts=tuple(cut for cut in self.cuts if rows.start < cut - self.first_frame < rows.stop),
        )

    def save(self, path: Path, start: float = 0.0, end: float | None = None) -> None:
        """Save the whole ball track, and the clip's span in it, `start` to `end` seconds. The rest is margin."""
        np.savez_compressed(path, span=[start, end or np.inf], **vars(self))

    @classmethod
    def load(cls, path: Path, *, margins: bool = False) -> "BallTrack":
        """Load the ball track that `save` wrote: only the clip's span, or with `margins` all of it."""
        arrays = read_arrays(path)
        span, cuts = arrays.pop("span").tolist(), tuple(arrays.pop("cuts").tolist())
        stored: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        track = cls(cuts=cuts, **stored)
        return track if margins else track.between(*span)


@dataclass(frozen=True)
class BallLabels:
    """The ball's positions as a person labelled them. A frame that is not listed is unknown."""

    frames: np.ndarray
    """(labels,) the numbers of the labelled frames, rising."""
    xy: np.ndarray
    """(labels, 2) the ball's labelled position in pixels; NaN where no ball is visible."""


def capture_times(time: np.ndarray, is_new: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) the time in seconds at which each frame was filmed, undoing the jitter that duplicate frames cause."""
    copies_so_far = np.cumsum(~is_new)[is_new]
    padded = np.pad(copies_so_far, PADDING_PERIOD // 2, mode="edge")
    if_spread_evenly = np.convolve(padded, np.ones(PADDING_PERIOD) / PADDING_PERIOD, mode="valid")
    shift_frames = (if_spread_evenly - copies_so_far).clip(-MAX_PADDING_SHIFT, MAX_PADDING_SHIFT)
    intervals = np.pad(np.diff(time), 1, constant_values=1 / fps)
    frame_seconds = np.minimum(intervals[:-1], intervals[1:])
    taken = time.copy()
    taken[is_new] += shift_frames * frame_seconds[is_new]
    return taken
