"""The frames in which people are sought, a few times a second, and those in which a hitter is posed more often."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rallyflow.video.play import Play
from rallyflow.video.timeline import TIME_ROUNDING, Timeline

TICK_S = 0.3
"""Seconds between two runs of the person detector: one tick."""
REST_S = 2 * TICK_S
"""Seconds between two poses of a player who is not at the ball."""
SWING_S = 0.45
"""Seconds before and after a hit from which its stroke is named."""
SWING_PAUSE_S = TICK_S / 9
"""Seconds between two poses of a hitter in the swing. With fewer, `rallyarb` loses peaks of the wrist's speed."""


class Hit(NamedTuple):
    """A likely hit, from the ball's track alone: its time, its pixel, and whether it is at the far end."""

    time: float
    pixel: tuple[float, float]
    is_far: bool


@dataclass(frozen=True)
class Need:
    """Where a clip's players need posing: its stretches of play and its likely hits."""

    play: Play
    hits: Callable[[float, float], Sequence[Hit]]
    """A function that gives the likely hits between two times of the video, in seconds."""


@dataclass(frozen=True)
class Schedule:
    """The schedule of detecting and posing people in one window of play, in the rows of its timeline."""

    timeline: Timeline
    hits: Sequence[Hit] | None = None
    """The window's likely hits, around which hitters are posed; None to pose everybody in every frame."""

    @classmethod
    def of(cls, timeline: Timeline, need: Need | None) -> "Schedule":
        return cls(timeline, need.hits(timeline.time[0] - SWING_S, timeline.time[-1] + SWING_S) if need else None)

    @cached_property
    def is_tick(self) -> np.ndarray:
        """(frames,) whether the person detector runs on each frame. It does on the first and the last."""
        return self._every(TICK_S) | (np.arange(len(self.timeline)) == len(self.timeline) - 1)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of the frames whose pictures are needed to find or pose people."""
        return np.flatnonzero(self.is_tick | self._is_due.any(axis=1) | (self.hits is None))

    @property
    def longest_pause(self) -> float:
        """The most seconds between two poses of a player."""
        return 1 / self.timeline.fps if self.hits is None else REST_S

    def hits_due(self, row: int) -> list[Hit]:
        """The hits whose hitters are to be posed in the frame at this row of the timeline."""
        return [hit for hit, is_due in zip(self.hits or (), self._is_due[row], strict=True) if is_due]

    def _every(self, seconds: float) -> np.ndarray:
        """(frames,) whether each frame is the first in its interval of so many seconds."""
        return np.diff((self.timeline.time + TIME_ROUNDING) // seconds, prepend=-1) > 0

    @cached_property
    def _is_due(self) -> np.ndarray:
        """(frames, hits) whether each hit needs its hitter posed in each frame."""
        apart = np.abs(self.timeline.time[:, None] - [hit.time for hit in self.hits or ()])
        return (apart <= SWING_S) & self._every(SWING_PAUSE_S)[:, None]
