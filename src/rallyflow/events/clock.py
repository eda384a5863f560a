"""Convert between a clip's frame numbers and its seconds."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np

SAME_RATE = 0.002
"""The relative tolerance within which two frame rates count the same frames: 30 is how people write 29.97."""


def is_same_rate(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=SAME_RATE)


@dataclass(frozen=True)
class Clock:
    """A clip's map between frames and seconds: by its timestamps where it has them, and a steady rate beyond them."""

    fps: float
    stamps: "np.ndarray | Sequence[float]" = (0.0,)
    """The times in seconds of consecutive frames, from `first_frame` on."""
    first_frame: int = 0
    slow_motion: float = 1.0
    """The slow-motion factor: how many times slower than life the clip's video plays."""

    def counts_at(self, fps: float) -> bool:
        """Whether a file's stated frame rate matches the clip's. For slow motion it may be the played rate."""
        return is_same_rate(fps, self.fps) or is_same_rate(fps * self.slow_motion, self.fps)

    def time_of(self, frame: int) -> float:
        """The time in seconds at which the frame of this number is shown."""
        row = frame - self.first_frame
        nearest = min(max(row, 0), len(self.stamps) - 1)
        return float(self.stamps[nearest] + (row - nearest) / self.fps)

    def frame_at(self, time: float) -> int:
        """The number of the clip's frame that is nearest to a time in seconds."""
        after = bisect_left(self.stamps, time)
        if 0 < after < len(self.stamps):
            is_nearer_before = time - self.stamps[after - 1] <= self.stamps[after] - time
            return self.first_frame + (after - 1 if is_nearer_before else after)
        end = min(after, len(self.stamps) - 1)
        return self.first_frame + end + round(float(time - self.stamps[end]) * self.fps)
