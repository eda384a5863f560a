"""Smooth a ball's tracklet and bridge its gaps, without rounding off bounces and hits.

The Kalman filter is told that the velocity may jump at the tracklet's turns, and nowhere else. Lengths are pixels of a
720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from filterpy.kalman import KalmanFilter, rts_smoother

from rallyflow.ball.turns import TURN_ACCELERATION, TURN_VELOCITY, UNKNOWN, find_turns, jerk

TURN_SLACK = 1.0
"""Pixels by which the ball's position may jump at a bounce or hit, which allows for an error in its time."""
JERK_POWERS = np.array([[5, 4, 3], [4, 3, 2], [3, 2, 1]])
"""The powers of the time step in the covariance that white jerk gives position, velocity and acceleration."""
JERK_DIVISORS = np.array([[20, 8, 6], [8, 3, 2], [6, 2, 1]])
"""The divisors of the terms of the covariance that white jerk gives position, velocity and acceleration."""


def smooth(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The ball's smoothed positions at all `ticks`, from noisy detections `xy` (NaN in gaps, not at the ends)."""
    seen = np.isfinite(xy[:, 0])
    speed = np.linalg.norm(np.diff(xy[seen], axis=0), axis=1) / np.diff(ticks[seen])
    turns = find_turns(ticks[seen], xy[seen], noise[seen])
    transitions, process_noise = _motion_model(ticks, speed[np.cumsum(seen[:-1]) - 1], turns)
    kalman = KalmanFilter(dim_x=6, dim_z=2)
    kalman.x = np.concatenate([xy[0], np.zeros(4)])
    kalman.H = np.eye(2, 6)
    kalman.P = np.diag(np.repeat([UNKNOWN, UNKNOWN, 2 * TURN_ACCELERATION], 2) ** 2)
    means = np.empty((len(ticks), 6))
    covariances = np.empty((len(ticks), 6, 6))
    for step in range(len(ticks)):
        if step:
            kalman.predict(F=transitions[step - 1], Q=process_noise[step - 1])
        if seen[step]:
            kalman.update(xy[step], R=float(noise[step]) ** 2)
        means[step], covariances[step] = kalman.x, kalman.P
    path = rts_smoother(means, covariances, transitions, process_noise)[0][:, :2]
    path[seen] = _limit_pull(path[seen], xy[seen], noise[seen])
    return path


def _limit_pull(path: np.ndarray, detections: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The ball's smoothed path, kept within each detection's noise of it. A larger shift comes from a dropped frame."""
    pull = path - detections
    return detections + pull * (noise / np.maximum(np.linalg.norm(pull, axis=1), noise))[:, None]


def _motion_model(ticks: np.ndarray, speed: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's transition and process noise, for a state of position, velocity and acceleration in x and y."""
    steps = np.diff(ticks)[:, None, None]
    process_noise = jerk(speed)[:, None, None] ** 2 * steps**JERK_POWERS / JERK_DIVISORS
    for turn in turns:
        step = np.searchsorted(ticks, turn, side="right") - 1
        rest = _transition(ticks[step + 1] - turn)
        process_noise[step] += rest @ np.diag([TURN_SLACK, TURN_VELOCITY, TURN_ACCELERATION]) ** 2 @ rest.T
    return np.kron(_transition(steps), np.eye(2)), np.kron(process_noise, np.eye(2))


def _transition(ticks: np.ndarray) -> np.ndarray:
    return np.eye(3) + ticks * np.eye(3, k=1) + ticks**2 / 2 * np.eye(3, k=2)
