"""Everything in a clip that may be the ball, before linking."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Detections:
    """Scored candidates, any number per frame, in the video's own upright pixels."""

    frame: np.ndarray
    """(candidates,) frame numbers, never falling."""
    xy: np.ndarray
    """(candidates, 2)."""
    score: np.ndarray
    """(candidates,) from 0 to 1."""
    time: np.ndarray
    """(frames,) seconds since the video's first frame, for frames with no candidate too."""
    fps: float
    width: int
    height: int
    first_frame: int = 0
    cuts: tuple[int, ...] = ()
    """Frame numbers at which a new shot starts."""
    repeats: tuple[int, ...] = ()
    """Numbers of the frames that are a copy of the frame before. They have no candidates of their own."""
    streak: np.ndarray | None = None
    """(candidates, 2) from `xy` to an end of the motion blur, not known which. Other detectors do not give it."""
