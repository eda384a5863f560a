"""The ball's position in each frame of a clip."""

from dataclasses import dataclass, replace

import numpy as np

TIME_ROUNDING = 1e-6
"""Seconds by which a time may be off after it was written as text."""


@dataclass(frozen=True)
class BallTrack:
    """One row per frame, in the video's own upright pixels."""

    time: np.ndarray
    """(frames,) seconds since the video's first frame; not always evenly spaced."""
    xy: np.ndarray
    """(frames, 2); NaN where there is no ball."""
    detected: np.ndarray
    """(frames,) false where there is no ball, or where the filter bridged a gap."""
    fps: float
    width: int
    height: int
    first_frame: int = 0
    """The video's frame number of row 0, so that a span keeps the numbers its annotations use."""
    cuts: tuple[int, ...] = ()
    """Frame numbers at which a new shot starts."""

    def __len__(self) -> int:
        return len(self.time)

    @property
    def frames(self) -> np.ndarray:
        return self.first_frame + np.arange(len(self))

    @property
    def coverage(self) -> float:
        """The share of frames with a ball."""
        return float(np.isfinite(self.xy[:, 0]).mean()) if len(self) else 0.0

    def between(self, start: float = 0.0, end: float | None = None) -> "BallTrack":
        """The rows from `start` up to but not including `end` seconds, with their frame numbers and times."""
        first, last = np.searchsorted(self.time, np.array([start, np.inf if end is None else end]) - TIME_ROUNDING)
        rows = slice(first, last)
        return replace(
            self,
            time=self.time[rows],
            xy=self.xy[rows],
            detected=self.detected[rows],
            first_frame=self.first_frame + int(first),
            cuts=tuple(cut for cut in self.cuts if first < cut - self.first_frame < last),
        )


@dataclass(frozen=True)
class BallLabels:
    """Where a person saw the ball. A frame that is not listed is unknown."""

    frames: np.ndarray
    """(labels,) frame numbers, rising."""
    xy: np.ndarray
    """(labels, 2); NaN where no ball is visible."""
