"""The ball's track as RallyArb reads it, in frame heights and seconds, with y down."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from rallyflow.ball.track import BallTrack

SIDE_SECONDS = 0.14
"""How far before and after a frame its motion is read: less than the time from a bounce to the next hit."""
MIN_POINTS = 3
MAX_POINTS = 9
"""On each side. Faster clips are thinned to this, which bounds the work."""


@dataclass(frozen=True)
class Lines:
    """Least-squares lines through the real detections on one side of each frame; NaN where there are too few."""

    velocity: np.ndarray
    residual: np.ndarray

    @property
    def speed(self) -> np.ndarray:
        return np.linalg.norm(self.velocity, axis=1)


class Trajectory:
    def __init__(self, track: BallTrack) -> None:
        self.time, self.fps = track.time, track.fps
        self.real = np.where(track.detected[:, None], track.xy, np.nan) / track.height
        spline = PchipInterpolator(track.time[track.detected], track.xy[track.detected])
        self.lookup = spline(np.clip(track.time, *track.time[track.detected][[0, -1]]))
        """Pixels in every frame: for looking up where the ball is, never for its direction."""
        reach = max(self.frames(SIDE_SECONDS), MIN_POINTS)
        self.offsets = np.unique(np.linspace(0, reach, MAX_POINTS).round().astype(int))
        self.before, self.after = self._lines(-1), self._lines(1)

    def frames(self, seconds: float) -> int:
        return max(round(seconds * self.fps), 1)

    def side(self, rows: np.ndarray, direction: int) -> tuple[np.ndarray, np.ndarray]:
        """Times (rows, points, 1) and places (rows, points, 2) on one side of each row; NaN but for real detections."""
        index = rows[:, None] + direction * self.offsets
        inside = index.clip(0, len(self.time) - 1)
        points = np.where((index == inside)[..., None], self.real[inside], np.nan)
        return np.where(np.isnan(points[..., :1]), np.nan, self.time[inside, None]), points

    def _lines(self, direction: int) -> Lines:
        times, points = self.side(np.arange(len(self.time)), direction)
        count = np.isfinite(times).sum(axis=1, keepdims=True)
        count = np.where(count >= MIN_POINTS, count, np.nan)
        times -= np.nansum(times, axis=1, keepdims=True) / count
        points -= np.nansum(points, axis=1, keepdims=True) / count
        spread = np.where(np.isnan(count[:, 0]), np.nan, np.nansum(times**2, axis=1))
        velocity = np.nansum(times * points, axis=1) / spread
        squares = np.nansum((points - times * velocity[:, None]) ** 2, axis=(1, 2))
        return Lines(velocity, np.sqrt(squares / count[:, 0, 0]))
