"""Find the points that a tracker calls real but that are no sighting of the ball in that frame.

Distances are in picture widths.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rallyflow.ball.track import BallTrack

COAST_SECONDS = (0.08, 0.125)
"""The shortest straight run that is taken for a filter's guess, and the longest that filters guess for."""
COAST_POINTS = 4
"""Fewer points than this fall on a line by chance."""
STRAIGHT = 0.0005
"""A guess leaves its line only by rounding: at most two thirds of a pixel at 720p, less in a finer track."""
JUMP = 0.006
"""A step that neither the step before nor the one after explains, by this much, lands on something else."""
STUCK_SECONDS = 0.2
STUCK = 0.0011
"""Gravity moves even a far ball at its apex further than this in STUCK_SECONDS."""
COPY_SHARE = 0.25
"""A step this much shorter than both of its neighbours comes from a repeated frame."""


def sightings(track: BallTrack) -> np.ndarray:
    """(frames,) true where the point is detected and is not off-frame, coasted, stuck or a copy."""
    points = np.where(track.detected[:, None], track.xy, np.nan) / track.width
    x, y = points.T
    inside = (x >= 0) & (x <= 1) & (y >= 0) & (y <= track.height / track.width)
    if len(track) < COAST_POINTS:
        return inside
    return inside & ~(_coasted(points, track.fps) | _stuck(points, track.fps) | _copied(points))


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _steps(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point, the step that leads to it, the step that leaves it and the one after that."""
    steps = np.diff(np.pad(points, ((1, 2), (0, 0)), constant_values=np.nan), axis=0)
    return steps[:-2], steps[1:-1], steps[2:]


def _coasted(points: np.ndarray, fps: float) -> np.ndarray:
    """Evenly spaced points on a line that ends in a gap or a jump. The line's first point was the last sighting."""
    before, step, after = _steps(points)
    jumps = _length(step - (before + after) / 2) > _length(after - before) / 2 + JUMP
    ends = np.flatnonzero(np.isfinite(before[:, 0]) & (jumps | np.isnan(step[:, 0])))
    shortest, longest = (max(COAST_POINTS, int(seconds * fps) + 1) for seconds in COAST_SECONDS)
    coasted, slack = np.zeros(len(points), dtype=bool), _rounding(points)
    for count in range(shortest, longest + 1):
        rows = ends[ends >= count - 1, None] + np.arange(1 - count, 1)
        ramp = np.arange(count) - (count - 1) / 2
        residuals = (np.eye(count) - 1 / count - np.outer(ramp, ramp) / (ramp @ ramp)) @ points[rows]
        coasted[rows[(np.abs(residuals) <= slack).all(axis=(1, 2)), 1:]] = True
    return coasted


def _rounding(points: np.ndarray) -> float:
    """The step to which the track's places were rounded."""
    places = points[np.isfinite(points[:, 0])]
    finest = min(np.diff(np.unique(axis)).min(initial=STRAIGHT) for axis in places.T)
    return max(float(finest), STRAIGHT / 50)


def _stuck(points: np.ndarray, fps: float) -> np.ndarray:
    count = max(COAST_POINTS, round(STUCK_SECONDS * fps) + 1)
    if len(points) < count:
        return np.zeros(len(points), dtype=bool)
    shifts = sliding_window_view(np.ascontiguousarray(points.T), len(points) - count + 1, axis=1)
    still = (np.ptp(shifts, axis=1) <= STUCK).all(axis=0)
    return np.convolve(still, np.ones(count)) > 0


def _copied(points: np.ndarray) -> np.ndarray:
    before, step, after = (_length(steps) for steps in _steps(points))
    return np.append(False, (step + STRAIGHT / 2 < COPY_SHARE * np.minimum(before, after))[:-1])
