"""Find the moments, between frames, at which a ball's tracklet has a corner: a bounce or a hit.

Flight is taken as a Gaussian process whose acceleration drifts. A turn stays where it makes the detections around it
far likelier, given the other turns. Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d

JERK = 0.2
"""How fast the ball's acceleration drifts by drag and perspective, in pixels per tick (1/30 s) to the power 2.5."""
JERK_SPEED = 10.0
"""The ball's speed, in pixels per 1/30 s, at which its acceleration drifts twice as fast as at rest."""
TURN_VELOCITY = 40.0
"""Pixels per 1/30 s by which a bounce or a hit may change the ball's velocity: as much as a hard stroke does."""
TURN_ACCELERATION = 2.0
"""Pixels per (1/30 s)² by which a bounce or a hit may change the ball's acceleration, through spin and drag."""
UNKNOWN = 300.0
"""The standard deviation of a flat prior: far more than any error in a position or a velocity."""
WINDOW = 6
"""The number of ball detections on either side of a gap that are used to test for a bounce or a hit in it."""
MIN_GAIN = -1.5
"""The log likelihood that a bounce or hit must add to a tracklet. Negative: a false one harms less than a miss."""
MIN_FIT = 2.5
"""The least log likelihood that a bounce or a hit must add to a ball's tracklet through a better fit alone."""
MOMENTS = np.linspace(0.02, 0.98, 13)
"""The moments at which a bounce or a hit is tried, as shares of the time between two ball detections."""
PASSES = 4
"""Passes of the search for a tracklet's bounces and hits. Each adds the best nearby, so this many can be close."""


def jerk(speed: np.ndarray) -> np.ndarray:
    """The ball's jerk at these speeds: how fast its acceleration drifts in the motion model."""
    return JERK * (1 + speed / JERK_SPEED)


def find_turns(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The times in ticks of a ball tracklet's bounces and hits, in order. At most one lies between two detections."""
    turns = np.full(len(ticks) - 1, np.inf)
    for remaining in range(PASSES, -1, -1):
        gain, moment = _gains(ticks, xy, noise, turns)
        free = np.where(np.isinf(turns), gain, -np.inf)
        added = (free == maximum_filter1d(free, 2 * WINDOW - 1)) & (remaining > 0)
        turns = np.where((np.isfinite(turns) | added) & (gain > MIN_GAIN), moment, np.inf)
    return turns[np.isfinite(turns)]


def _gains(ticks: np.ndarray, xy: np.ndarray, noise: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each gap between ball detections, the most log likelihood that a bounce or hit in it adds, and when."""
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

    # A bounce or hit adds a column to the model, so the Sherman-Morrison formula gives its gain at all moments.
    moments = ticks[:-1, None] + np.diff(ticks)[:, None] * MOMENTS
    corners = TURN_VELOCITY * np.maximum(time[..., None] - moments[:, None], 0)
    whitened = np.linalg.solve(covariance, corners)
    freedom = 1 + (corners * whitened).sum(axis=1)
    fit = ((whitened.mT @ path) ** 2).sum(axis=2) / (2 * freedom)
    gains = np.where(fit > MIN_FIT, fit - np.log(freedom), -np.inf)
    return gains.max(axis=1), moments[gaps, gains.argmax(axis=1)]


def _flight_covariance(time: np.ndarray, drift: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The prior covariance of a flying ball's x or y: any parabola, a thrice-integrated random walk, and noise."""
    early = np.minimum(time[..., None], time[:, None])
    late = np.maximum(time[..., None], time[:, None])
    parabola = UNKNOWN**2 * (1 + early * late) + (2 * TURN_ACCELERATION * early * late / 2) ** 2
    walk = drift[:, None, None] ** 2 * early**3 * (10 * late**2 - 5 * late * early + early**2) / 120
    return parabola + walk + errors[..., None] ** 2 * np.eye(time.shape[1])


def _turn_covariance(time: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The covariance that bounces or hits at these times add to that of the ball's positions in flight."""
    since = np.maximum(time[..., None] - turns[:, None], 0)
    effects = np.concatenate([TURN_VELOCITY * since, TURN_ACCELERATION * since**2 / 2], axis=2)
    return effects @ effects.mT
