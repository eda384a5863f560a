"""Find the moments, between frames, at which a tracklet has a corner: a bounce or a hit.

Flight is taken as a Gaussian process whose acceleration drifts. A turn stays where it makes the detections around it
far likelier, given the other turns. Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

JERK = 0.2
"""How fast the acceleration drifts through drag and perspective, in pixels per tick squared per root tick."""
JERK_SPEED = 10.0
"""The ball's speed in pixels per tick at which its acceleration drifts twice as fast as at rest."""
TURN_VELOCITY = 40.0
"""Pixels per tick by which a turn may change the velocity: that of a hard stroke."""
TURN_ACCELERATION = 2.0
"""Pixels per tick squared by which a turn may change the acceleration, through spin and drag."""
UNKNOWN = 300.0
"""The standard deviation of a flat prior: far more than any error in a position or a velocity."""
WINDOW = 6
"""Detections on either side of a gap that are searched for a turn in it."""
MIN_GAIN = -1.5
"""The log likelihood that a turn must add. It is below 0 because a false turn does less harm than a missed one."""
MIN_FIT = 2.5
"""The least part of a turn's gain in log likelihood that must come from a better fit, as an idle turn is free."""
MOMENTS = np.linspace(0.02, 0.98, 13)
"""The moments at which a turn is tried, as shares of the gap between two detections."""
PASSES = 4
"""Passes of the search for turns. Each adds the best of a neighbourhood, so this many can be close together."""


def jerk(speed: np.ndarray) -> np.ndarray:
    """The ball's jerk at these speeds: how fast its acceleration drifts in the motion model."""
    return JERK * (1 + speed / JERK_SPEED)


def find_turns(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The turns' times, rising. There is at most one between two detections."""
    turns = np.full(len(ticks) - 1, np.inf)
    for remaining in range(PASSES, -1, -1):
        gain, moment = _gains(ticks, xy, noise, turns)
        free = np.where(np.isinf(turns), gain, -np.inf)
        added = (free == maximum_filter1d(free, 2 * WINDOW - 1)) & (remaining > 0)
        turns = np.where((np.isfinite(turns) | added) & (gain > MIN_GAIN), moment, np.inf)
    return turns[np.isfinite(turns)]


def _gains(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each gap, the most log likelihood that a turn in it adds to the turns of other gaps, and that turn's time."""
    gaps = np.arange(len(turns))
    window = gaps[:, None] + np.arange(1 - WINDOW, 1 + WINDOW)
    rows = window.clip(0, len(turns))
    exists = window == rows
    time = ticks[rows]
    path = xy[rows] - xy[:-1, None]
    other_turns = np.where(exists & (window != gaps[:, None]), np.append(turns, np.inf)[rows], np.inf)
    speed = np.linalg.norm(np.diff(path, axis=1), axis=2).sum(axis=1) / np.ptp(time, axis=1)
    errors = np.where(exists, noise[rows], 100 * UNKNOWN)
    covariance = _flight_covariance(time - time[:, :1], jerk(speed), errors) + _turn_covariance(time, other_turns)

    # A turn adds one column to the model, so the Sherman-Morrison formula gives its gain at every moment at once.
    moments = ticks[:-1, None] + np.diff(ticks)[:, None] * MOMENTS
    corners = TURN_VELOCITY * np.maximum(time[..., None] - moments[:, None], 0)
    whitened = np.linalg.solve(covariance, corners)
    freedom = 1 + (corners * whitened).sum(axis=1)
    fit = ((whitened.mT @ path) ** 2).sum(axis=2) / (2 * freedom)
    gains = np.where(fit > MIN_FIT, fit - np.log(freedom), -np.inf)
    return gains.max(axis=1), moments[gaps, gains.argmax(axis=1)]


def _flight_covariance(time: np.ndarray, drift: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The covariance of one coordinate in each window: any parabola, a thrice-integrated random walk, and noise."""
    early = np.minimum(time[..., None], time[:, None])
    late = np.maximum(time[..., None], time[:, None])
    parabola = UNKNOWN**2 * (1 + early * late) + (2 * TURN_ACCELERATION * early * late / 2) ** 2
    walk = drift[:, None, None] ** 2 * early**3 * (10 * late**2 - 5 * late * early + early**2) / 120
    return parabola + walk + errors[..., None] ** 2 * np.eye(time.shape[1])


def _turn_covariance(time: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The covariance that turns at these times add to that of a flight."""
    since = np.maximum(time[..., None] - turns[:, None], 0)
    effects = np.concatenate([TURN_VELOCITY * since, TURN_ACCELERATION * since**2 / 2], axis=2)
    return effects @ effects.mT
