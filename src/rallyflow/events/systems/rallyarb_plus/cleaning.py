"""Drop the points that a ball tracker calls detected but that are no observation of the ball in that frame.

Distances are in picture widths.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rallyflow.ball.track import BallTrack
from rallyflow.geometry.vectors import length

MIN_COAST_SECONDS = 0.08
"""The shortest straight run of ball positions, in seconds, that is taken for a tracker's predictions (coasting)."""
MAX_COAST_SECONDS = 0.125
"""The longest time in seconds for which a tracker's filter coasts, reporting predictions as detections."""
MIN_RUN_POINTS = 4
"""The fewest ball positions in a run that is dropped as predicted or stuck. Fewer fall on a line by chance."""
MAX_ROUNDING = 0.0005
"""The most by which rounding moves a tracker's predicted ball off its line, in picture widths: 0.6 pixels at 720p."""
MIN_ROUNDING = MAX_ROUNDING / 50
"""The least rounding error assumed of a ball's positions, in picture widths: a hundredth of a pixel at 720p."""
MIN_JUMP = 0.006
"""Picture widths by which the ball's step must differ from those around it to be a jump onto something else."""
STUCK_SECONDS = 0.2
"""Seconds for which a tracked position must stay still to count as stuck, and no ball in play."""
STUCK_DISTANCE = 0.0011
"""Picture widths within which a stuck ball position stays. Gravity moves even a far ball at its apex more."""
COPY_SHARE = 0.25
"""The share of both neighbouring steps under which the ball's step between frames comes from a repeated frame."""
TIME_SLACK = 1e-4
"""Seconds of tolerance at an interval's ends, so that a ball observation there counts, however it was rounded."""


@dataclass(frozen=True)
class Observations:
    """The ball's trusted positions between two cuts of a video. Frames that have none have no row."""

    time: np.ndarray
    """(points,) the times of the ball's observations, in seconds."""
    xy: np.ndarray
    """(points, 2) the ball's positions, in picture widths from the top left."""
    picture_height: float
    """The picture's height, in picture widths."""

    @classmethod
    def of(cls, track: BallTrack, rows: np.ndarray) -> Self:
        return cls(track.time[rows], track.xy[rows] / track.width, track.height / track.width)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return replace(self, time=self.time[rows], xy=self.xy[rows])

    def between(self, start: float, end: float) -> Self:
        """The ball's observations from `start` to `end` seconds, both included."""
        first, last = np.searchsorted(self.time, [start - TIME_SLACK, end + TIME_SLACK])
        return self[first:last]

    def at(self, times: np.ndarray) -> np.ndarray:
        """(times, 2) the ball's positions in picture widths, interpolated linearly across gaps."""
        return np.stack([np.interp(times, self.time, axis) for axis in self.xy.T], axis=-1)


def is_observation(track: BallTrack) -> np.ndarray:
    """(frames,) whether a ball track's position is really observed: not off-frame, predicted, stuck or repeated."""
    points = np.where(track.detected[:, None], track.xy, np.nan) / track.width
    x, y = points.T
    is_inside = (x >= 0) & (x <= 1) & (y >= 0) & (y <= track.height / track.width)
    if len(track) < MIN_RUN_POINTS:
        return is_inside
    return is_inside & ~(_is_coasted(points, track.fps) | _is_stuck(points, track.fps) | _is_copy(points))


def _steps(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point of a ball's track, the step that leads to it, the step that leaves it and the one after that."""
    steps = np.diff(np.pad(points, ((1, 2), (0, 0)), constant_values=np.nan), axis=0)
    return steps[:-2], steps[1:-1], steps[2:]


def _is_coasted(points: np.ndarray, fps: float) -> np.ndarray:
    """Which ball positions are a tracker's predictions: evenly spaced on a line that ends in a gap or a jump."""
    arriving, leaving, following = _steps(points)
    jumps_next = length(leaving - (arriving + following) / 2) > length(following - arriving) / 2 + MIN_JUMP
    gap_next = np.isnan(leaving[:, 0])
    run_ends = np.flatnonzero(np.isfinite(arriving[:, 0]) & (jumps_next | gap_next))
    shortest = max(MIN_RUN_POINTS, int(MIN_COAST_SECONDS * fps) + 1)
    longest = max(MIN_RUN_POINTS, int(MAX_COAST_SECONDS * fps) + 1)
    rounding = _rounding(points)
    is_coasted = np.zeros(len(points), dtype=bool)
    for count in range(shortest, longest + 1):
        runs = run_ends[run_ends >= count - 1, None] + np.arange(1 - count, 1)
        is_straight = (np.abs(_line_residuals(points[runs])) <= rounding).all(axis=(1, 2))
        is_coasted[runs[is_straight, 1:]] = True
    return is_coasted


def _line_residuals(runs: np.ndarray) -> np.ndarray:
    """(runs, points, 2) the residuals of each run of ball positions from a least-squares fit of constant velocity."""
    count = runs.shape[1]
    ramp = np.arange(count) - (count - 1) / 2
    return (np.eye(count) - 1 / count - np.outer(ramp, ramp) / (ramp @ ramp)) @ runs


def _rounding(points: np.ndarray) -> float:
    """The step to which a ball track's coordinates were rounded, in picture widths."""
    known = points[np.isfinite(points[:, 0])]
    finest = min(np.diff(np.unique(axis)).min(initial=MAX_ROUNDING) for axis in known.T)
    return max(float(finest), MIN_ROUNDING)


def _is_stuck(points: np.ndarray, fps: float) -> np.ndarray:
    count = max(MIN_RUN_POINTS, round(STUCK_SECONDS * fps) + 1)
    if len(points) < count:
        return np.zeros(len(points), dtype=bool)
    # (2, count, runs): with the runs on the last axis, NumPy reduces over long rows, which is several times as fast.
    runs = sliding_window_view(np.ascontiguousarray(points.T), len(points) - count + 1, axis=1)
    starts_still_run = (np.ptp(runs, axis=1) <= STUCK_DISTANCE).all(axis=0)
    return np.convolve(starts_still_run, np.ones(count)) > 0


def _is_copy(points: np.ndarray) -> np.ndarray:
    arriving, leaving, following = (length(steps) for steps in _steps(points))
    next_is_copy = leaving + MAX_ROUNDING / 2 < COPY_SHARE * np.minimum(arriving, following)
    return np.append(False, next_is_copy[:-1])
