"""The ball's track as RallyArb reads it, in frame heights and seconds, with y down."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from rallyflow.ball.track import BallTrack
from rallyflow.geometry.vectors import length

SIDE_SECONDS = 0.14
"""Seconds before and after a frame over which the ball's motion is read: less than from a bounce to the next hit."""
MIN_POINTS = 3
"""The fewest ball detections on one side of a frame that a line is fitted to. Through fewer, it has no residual."""
MAX_POINTS = 9
"""The most ball detections on one side of a frame that a line is fitted to. Faster clips are thinned to this."""
BEFORE = -1
AFTER = 1


@dataclass(frozen=True)
class LineFits:
    """Least-squares lines through the ball's detections on one side of each frame; NaN where there are too few."""

    velocity: np.ndarray
    """(frames, 2) the ball's velocity by the line fitted beside each frame, in frame heights a second."""
    residual: np.ndarray
    """(frames,) the root mean square distance of the ball's detections from each fitted line, in frame heights."""

    @property
    def speed(self) -> np.ndarray:
        return length(self.velocity)


class Trajectory:
    """A ball's track between two cuts, with a straight line fitted before and after each frame."""

    def __init__(self, track: BallTrack) -> None:
        self.time = track.time
        self.fps = track.fps
        self.detections = np.where(track.detected[:, None], track.xy, np.nan) / track.height
        """(frames, 2) the ball's detected position in frame heights; NaN where it was not detected."""
        self.interpolated = _interpolate(track)
        """(frames, 2) the ball's position in pixels, with gaps filled: for where it is, never for its direction."""
        side_frames = max(self.frames(SIDE_SECONDS), MIN_POINTS)
        self._side_offsets = np.unique(np.linspace(0, side_frames, MAX_POINTS).round().astype(int))
        self.before = self._fit_lines(BEFORE)
        self.after = self._fit_lines(AFTER)

    def frames(self, seconds: float) -> int:
        """The number of the ball track's frames in a duration in seconds, and at least one."""
        return max(round(seconds * self.fps), 1)

    def side(self, rows: np.ndarray, direction: int) -> tuple[np.ndarray, np.ndarray]:
        """The ball's times (rows, points, 1) and places (rows, points, 2) BEFORE or AFTER each row; NaN if unseen."""
        wanted = rows[:, None] + direction * self._side_offsets
        inside = wanted.clip(0, len(self.time) - 1)
        points = np.where((wanted == inside)[..., None], self.detections[inside], np.nan)
        times = np.where(np.isnan(points[..., :1]), np.nan, self.time[inside, None])
        return times, points

    def _fit_lines(self, direction: int) -> LineFits:
        times, points = self.side(np.arange(len(self.time)), direction)
        count = np.isfinite(times).sum(axis=1, keepdims=True)
        count = np.where(count >= MIN_POINTS, count, np.nan)
        times -= np.nansum(times, axis=1, keepdims=True) / count
        points -= np.nansum(points, axis=1, keepdims=True) / count
        time_squares = np.where(np.isnan(count[:, 0]), np.nan, np.nansum(times**2, axis=1))
        velocity = np.nansum(times * points, axis=1) / time_squares
        squared_error = np.nansum((points - times * velocity[:, None]) ** 2, axis=(1, 2))
        return LineFits(velocity, np.sqrt(squared_error / count[:, 0, 0]))


def _interpolate(track: BallTrack) -> np.ndarray:
    """(frames, 2) the ball's pixels by a shape-preserving spline through its detections, constant beyond the ends."""
    times = track.time[track.detected]
    spline = PchipInterpolator(times, track.xy[track.detected])
    return spline(np.clip(track.time, times[0], times[-1]))
