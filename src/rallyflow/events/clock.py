"""Between a clip's frame numbers and its seconds."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Clock:
    """Follows a clip's timestamps where it has them, and a steady rate beyond them."""

    fps: float
    stamps: np.ndarray = field(default_factory=lambda: np.zeros(1))
    """Seconds of consecutive frames, from `first_frame` on."""
    first_frame: int = 0

    def time_of(self, frame: int) -> float:
        row = frame - self.first_frame
        nearest = min(max(row, 0), len(self.stamps) - 1)
        return float(self.stamps[nearest] + (row - nearest) / self.fps)

    def frame_at(self, time: float) -> int:
        after = int(np.searchsorted(self.stamps, time))
        rows = range(max(after - 1, 0), min(after + 1, len(self.stamps)))
        nearest = min(rows, key=lambda row: abs(self.stamps[row] - time))
        beyond = 0 if len(rows) == 2 else round((time - self.stamps[nearest]) * self.fps)
        return self.first_frame + nearest + int(beyond)
