"""The ball's position in each frame of a clip."""

from dataclasses import dataclass

import numpy as np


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
