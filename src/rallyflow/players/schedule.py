"""When to run the pose model: not in dead time, ten times a second in play, and in every frame at a contact."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.timeline import TIME_ROUNDING, Timeline

RATE = 10
"""Poses a second, away from the ball. Rows in between are interpolated."""
REACH = 1.5
"""Body heights from the hips within which the ball may be about to be hit. A serve is met at 1.1."""
AROUND_S = 0.25
"""Before and after a turn of the ball, in which a player swings."""
TURN_S = 0.04
MIN_TURN = 0.3
"""The change between the ball's steps of TURN_S, over the sum of their lengths: 35 degrees, or twice the speed."""
MIN_KICK = 0.04
"""That change in the player's heights: 2 m/s. A ball at the far end, seen beside the near player, makes less."""
DEAD_S = 12.0
"""So long a stretch with no ball is dead time."""
AROUND_PLAY_S = 3.0
"""Of the dead time on each side of play, in which the players are still followed."""


@dataclass(frozen=True)
class Schedule:
    timeline: Timeline
    ball: np.ndarray | None = None
    """(frames, 2) pixels in the timeline's frames; NaN where there is none. None: pose every frame."""

    def stretches(self) -> list[Timeline]:
        """The parts that are not dead time, in order. The timeline's ends count as play, as a piece's may be."""
        time = self.timeline.time
        if self.ball is None:
            return [self.timeline]
        seen = np.concatenate([time[:1], time[np.isfinite(self.ball[:, 0])], time[-1:]])
        gaps = np.flatnonzero(np.diff(seen) > DEAD_S)
        starts = np.append(0, time.searchsorted(seen[gaps + 1] - AROUND_PLAY_S)).tolist()
        stops = np.append(time.searchsorted(seen[gaps] + AROUND_PLAY_S), len(time)).tolist()
        return [self.timeline.rows(slice(start, stop)) for start, stop in zip(starts, stops, strict=True)]

    def is_tick(self, row: int) -> bool:
        """Whether a row is the first in its tenth of a second. Everybody is posed in those."""
        if self.ball is None or row == 0:
            return True
        before, now = (self.timeline.time[row - 1 : row + 1] + TIME_ROUNDING) * RATE
        return int(before) != int(now)

    def is_at_ball(self, row: int, hips: np.ndarray, height: float) -> bool:
        """Whether the ball turns, about now, within reach of a player with these hips and this height in pixels."""
        assert self.ball is not None
        reach = round(AROUND_S * self.timeline.fps)
        rows = slice(max(row - reach, 0), row + reach + 1)
        return bool(((length(self.ball[rows] - hips) < REACH * height) & (self._turns[rows] > MIN_KICK * height)).any())

    @cached_property
    def _turns(self) -> np.ndarray:
        """(frames,) the change of the ball's step in pixels, where it is sharp. Being lost or found counts."""
        assert self.ball is not None
        step = max(round(TURN_S * self.timeline.fps), 1)
        padded = np.pad(self.ball, ((step, step), (0, 0)), constant_values=np.nan)
        arriving, leaving = np.nan_to_num([self.ball - padded[: -2 * step], padded[2 * step :] - self.ball])
        change = length(leaving - arriving)
        return np.where(change > MIN_TURN * (length(leaving) + length(arriving)), change, 0)


def interpolate(poses: PlayerPoses, is_tried: np.ndarray) -> None:
    """Fill, in place, the rows between two that were tried. `is_tried` is (frames, slots).

    Between a pose and a miss, a row is like the nearer of the two.
    """
    assert poses.time is not None and poses.world is not None
    for slot, tried in enumerate(is_tried.T):
        rows, skipped = np.flatnonzero(tried), np.flatnonzero(~tried)
        following = rows.searchsorted(skipped)
        is_between = (following > 0) & (following < len(rows))
        skipped, before, after = skipped[is_between], rows[following[is_between] - 1], rows[following[is_between]]
        shares = (poses.time[skipped] - poses.time[before]) / (poses.time[after] - poses.time[before])
        for array in (poses.keypoints, poses.boxes, poses.world):
            first, last = array[before, slot], array[after, slot]
            between = first + (shares * (last - first).T).T
            nearer = array[np.where(shares <= 0.5, before, after), slot]
            array[skipped, slot] = np.where(np.isnan(between), nearer, between)
