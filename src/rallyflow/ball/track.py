"""The ball in a clip: its detections, its track, and its labelled positions."""

from dataclasses import dataclass, replace

import numpy as np

from rallyflow.video.timeline import rows_between

MAX_COPY_S = 0.15
"""Seconds. A picture that stands for longer is no padding, but a still scene or a freeze with no ball in play."""


@dataclass(frozen=True)
class Detections:
    """Everything that may be the ball, before linking: any number per frame, in the video's own upright pixels."""

    frame: np.ndarray
    """(detections,) frame numbers, never falling."""
    xy: np.ndarray
    """(detections, 2)."""
    score: np.ndarray
    """(detections,) from 0 to 1."""
    time: np.ndarray
    """(frames,) seconds since the video's first frame, for frames with no detection too."""
    fps: float
    width: int
    height: int
    first_frame: int = 0
    cuts: tuple[int, ...] = ()
    """Frame numbers at which a new segment starts."""
    copies: tuple[int, ...] = ()
    """Numbers of the frames that repeat the one before. They have no detections of their own."""
    streak: np.ndarray | None = None
    """(detections, 2) from `xy` to an end of the motion blur, not known which. Other detectors do not give it."""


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


@dataclass(frozen=True)
class BallLabels:
    """Where a person saw the ball. A frame that is not listed is unknown."""

    frames: np.ndarray
    """(labels,) frame numbers, rising."""
    xy: np.ndarray
    """(labels, 2); NaN where no ball is visible."""
