"""Smooth a chain of sightings and bridge its gaps, without rounding off bounces and hits.

Turns are found first, each with its moment between two frames. The Kalman filter is then told that the velocity may
jump at those moments, and nowhere else. Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from filterpy.kalman import KalmanFilter, rts_smoother

JERK = 0.15
"""How fast the acceleration drifts in flight, through drag and perspective, in pixels per tick squared per root tick."""
TURN_VELOCITY, TURN_ACCELERATION = 50.0, 3.0
"""How much a bounce or a hit may change each."""
TURN_WINDOW = 4
"""Sightings on either side of a gap that are searched for a turn in it."""
TURN_GAIN = 14.0
"""The fall in squared error, in noise variances, that a turn must bring. Noise alone reaches it once in 500 gaps."""
TURN_MOMENTS = np.linspace(0, 1, 9)
"""Where in a gap a turn is tried."""


def smooth(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Positions at all `ticks`, from sightings `xy` (NaN in gaps; the first and last are real) with that noise."""
    seen = np.isfinite(xy[:, 0])
    turns = find_turns(ticks[seen], xy[seen], noise[seen])
    moves, drifts = _motion_model(ticks, turns)
    kalman = KalmanFilter(dim_x=6, dim_z=2)
    kalman.x, kalman.H = np.concatenate([xy[0], np.zeros(4)]), np.eye(2, 6)
    kalman.P = np.diag(np.repeat([100.0, 100.0, TURN_ACCELERATION], 2) ** 2)
    means, covariances = np.empty((len(ticks), 6)), np.empty((len(ticks), 6, 6))
    for step in range(len(ticks)):
        if step:
            kalman.predict(F=moves[step - 1], Q=drifts[step - 1])
        if seen[step]:
            kalman.update(xy[step], R=float(noise[step]) ** 2)
        means[step], covariances[step] = kalman.x, kalman.P
    return rts_smoother(means, covariances, moves, drifts)[0][:, :2]


def find_turns(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The moments at which a corner fits the sightings around it far better than a parabola alone."""
    if len(ticks) < 4:
        return ticks[1:-1]
    gain, moment = _corner_gains(ticks, xy, noise)
    turns: list[float] = []
    taken = np.zeros(len(gain), bool)
    for gap in np.argsort(-gain, kind="stable")[: np.count_nonzero(gain > TURN_GAIN)]:
        if not taken[max(gap - 1, 0) : gap + 2].any():
            taken[gap] = True
            turns.append(moment[gap])
    return np.sort(turns)


def _corner_gains(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each gap between sightings, the most that a corner in it lowers the squared error, and that corner's time."""
    window = np.arange(len(ticks) - 1)[:, None] + np.arange(1 - TURN_WINDOW, 1 + TURN_WINDOW)
    inside = window.clip(0, len(ticks) - 1)
    weight = ((window == inside) / noise[inside])[..., None]
    time = (ticks[inside] - ticks[:-1, None])[..., None]
    moments = np.diff(ticks)[:, None] * TURN_MOMENTS
    parabola = np.linalg.qr(weight * time ** np.arange(3))[0]
    corners = weight * np.maximum(time - moments[:, None], 0)
    corners -= parabola @ (parabola.mT @ corners)
    gains = ((corners.mT @ (weight * xy[inside])) ** 2).sum(axis=2) / ((corners**2).sum(axis=1) + 1e-6)
    return gains.max(axis=1), ticks[:-1] + np.diff(ticks) * TURN_MOMENTS[gains.argmax(axis=1)]


def _motion_model(ticks: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's transition and process noise, for a state of position, velocity and acceleration in x and y."""
    steps = np.diff(ticks)[:, None, None]
    powers = np.array([[5, 4, 3], [4, 3, 2], [3, 2, 1]])
    drifts = JERK**2 * steps**powers / np.array([[20, 8, 6], [8, 3, 2], [6, 2, 1]])
    for turn in turns:
        step = min(np.searchsorted(ticks, turn, side="right"), len(steps)) - 1
        rest = _transition(ticks[step + 1] - turn)
        # The slack in position stands for a turn that is not at quite this moment.
        drifts[step] += rest @ np.diag([1.0, TURN_VELOCITY, TURN_ACCELERATION]) ** 2 @ rest.T
    return np.kron(_transition(steps), np.eye(2)), np.kron(drifts, np.eye(2))


def _transition(ticks: np.ndarray) -> np.ndarray:
    return np.eye(3) + ticks * np.eye(3, k=1) + ticks**2 / 2 * np.eye(3, k=2)
