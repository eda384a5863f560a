"""The ball in a clip: its detections, its track, and its labelled positions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.files import read_arrays
from rallyflow.video.play import Play
from rallyflow.video.timeline import rows_between

MAX_COPY_S = 0.15
"""The most seconds that a copied picture is padding. Longer, it is a still scene or a freeze, with no ball in play."""
PADDING_PERIOD = 5
"""New pictures from one copy to the next in 25 fps padded to 30."""
MAX_PADDING_SHIFT = 0.4
"""The most frames by which padding 25 fps to 30 shows a picture early or late."""


@dataclass(frozen=True)
class Detections:
    """Everything that may be the ball, before linking: any number per frame, in the video's own upright pixels."""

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
    """Frame numbers at which a new segment starts."""
    copies: tuple[int, ...] = ()
    """Numbers of the frames that repeat the one before. They have no detections of their own."""
    streak: np.ndarray | None = None
    """(detections, 2) pixels from `xy` to either end of the motion blur. None from other detectors, which lack it."""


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
    """The video's frame number of row 0, so that a span keeps the numbers its annotations use."""
    cuts: tuple[int, ...] = ()
    """Frame numbers at which a new segment starts."""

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
        """The stretches in which the ball is in play."""
        return Play.around(self.time, np.isfinite(self.xy[:, 0]))

    def between(self, start: float = 0.0, end: float | None = None) -> "BallTrack":
        """The rows from `start` up to but not including `end` seconds, with their frame numbers and times."""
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
        """Write every row, and the span from `start` to `end` seconds. The rows outside it are its margins."""
        np.savez_compressed(path, span=[start, end or np.inf], **vars(self))

    @classmethod
    def load(cls, path: Path, *, margins: bool = False) -> "BallTrack":
        """Read the track of the span that `save` wrote, or with `margins` all its rows."""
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
    """(frames,) seconds at which each picture was taken. Padding shows evenly taken pictures at uneven times."""
    copies_so_far = np.cumsum(~is_new)[is_new]
    padded = np.pad(copies_so_far, PADDING_PERIOD // 2, mode="edge")
    if_spread_evenly = np.convolve(padded, np.ones(PADDING_PERIOD) / PADDING_PERIOD, mode="valid")
    shift_frames = (if_spread_evenly - copies_so_far).clip(-MAX_PADDING_SHIFT, MAX_PADDING_SHIFT)
    intervals = np.pad(np.diff(time), 1, constant_values=1 / fps)
    frame_seconds = np.minimum(intervals[:-1], intervals[1:])
    taken = time.copy()
    taken[is_new] += shift_frames * frame_seconds[is_new]
    return taken
