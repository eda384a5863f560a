"""Smooth a chain of sightings and bridge its gaps, without rounding off bounces and hits.

The Kalman filter is told that the velocity may jump at the chain's turns, and nowhere else. Lengths are pixels of a
720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from filterpy.kalman import KalmanFilter, rts_smoother

from rallyflow.ball.turns import TURN_ACCELERATION, TURN_VELOCITY, UNKNOWN, find_turns, jerk

TURN_SLACK = 1.0
"""Pixels by which the position may jump at a turn, which stands for one that is not at quite that moment."""


def smooth(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Positions at all `ticks`, from sightings `xy` (NaN in gaps; the first and last are real) with that noise."""
    seen = np.isfinite(xy[:, 0])
    speed = np.linalg.norm(np.diff(xy[seen], axis=0), axis=1) / np.diff(ticks[seen])
    turns = find_turns(ticks[seen], xy[seen], noise[seen])
    moves, drifts = _motion_model(ticks, speed[np.cumsum(seen[:-1]) - 1], turns)
    kalman = KalmanFilter(dim_x=6, dim_z=2)
    kalman.x, kalman.H = np.concatenate([xy[0], np.zeros(4)]), np.eye(2, 6)
    kalman.P = np.diag(np.repeat([UNKNOWN, UNKNOWN, 2 * TURN_ACCELERATION], 2) ** 2)
    means, covariances = np.empty((len(ticks), 6)), np.empty((len(ticks), 6, 6))
    for step in range(len(ticks)):
        if step:
            kalman.predict(F=moves[step - 1], Q=drifts[step - 1])
        if seen[step]:
            kalman.update(xy[step], R=float(noise[step]) ** 2)
        means[step], covariances[step] = kalman.x, kalman.P
    path = rts_smoother(means, covariances, moves, drifts)[0][:, :2]
    path[seen] = _within(path[seen], xy[seen], noise[seen])
    return path


def _within(path: np.ndarray, sightings: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """No further from each sighting than its noise. A larger pull comes from a dropped frame, not from the detector."""
    pull = path - sightings
    return sightings + pull * (noise / np.maximum(np.linalg.norm(pull, axis=1), noise))[:, None]


def _motion_model(ticks: np.ndarray, speed: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's transition and process noise, for a state of position, velocity and acceleration in x and y."""
    steps = np.diff(ticks)[:, None, None]
    powers = np.array([[5, 4, 3], [4, 3, 2], [3, 2, 1]])
    drifts = jerk(speed)[:, None, None] ** 2 * steps**powers / np.array([[20, 8, 6], [8, 3, 2], [6, 2, 1]])
    for turn in turns:
        step = np.searchsorted(ticks, turn, side="right") - 1
        rest = _transition(ticks[step + 1] - turn)
        drifts[step] += rest @ np.diag([TURN_SLACK, TURN_VELOCITY, TURN_ACCELERATION]) ** 2 @ rest.T
    return np.kron(_transition(steps), np.eye(2)), np.kron(drifts, np.eye(2))


def _transition(ticks: np.ndarray) -> np.ndarray:
    return np.eye(3) + ticks * np.eye(3, k=1) + ticks**2 / 2 * np.eye(3, k=2)
