"""The Kalman filters of many tracklets at once: where each expects the ball next, and what a detection there costs.

Each is a constant-velocity filter whose two axes share one covariance, so that hundreds advance in a few array
operations. Lengths are pixels of a 720p frame and times are ticks of 1/30 s. Costs are in units of log odds.
"""

import numpy as np

TURN_COST = 3.0
"""The cost in log odds of a bounce or a hit in a ball's tracklet: about one frame in twenty has one."""
ACCELERATION = 0.7
"""The process noise of the ball's velocity in flight, in pixels per tick (1/30 s) each tick: mostly gravity."""
SPEED_ACCELERATION = 0.08
"""The share of the ball's speed that is added to its velocity's process noise, for drag and perspective."""
STROKE_SPEED = 14.0
"""Pixels per 1/30 s by which a bounce or a hit changes the ball's velocity, on top of its own speed."""
START_SPEED = 25.0
"""The standard deviation of the ball's velocity when it is first seen, in pixels per 1/30 s."""
CLUTTER_SPREAD = 2.0
"""The error in pixels of predicting clutter, such as a resting shoe. A ball predicted more sharply earns evidence."""
CLUTTER_SPEED = 8.0
"""The speed, in pixels per 1/30 s, at which the prediction error of shoes and hands is twice CLUTTER_SPREAD."""
FLIGHT_BONUS = 1.5
"""The most log odds that a sharp prediction of the ball's position earns."""
TAILS = 4.0
"""Degrees of freedom of the Student's t distribution of a prediction's error, which forgives an outlier."""

STATE = np.dtype(
    [
        ("position", float, 2),
        ("velocity", float, 2),
        ("position_variance", float),
        ("covariance", float),
        ("velocity_variance", float),
        ("tick", float),
        ("score", float),
        ("node", int),
    ]
)
"""The Kalman state of a ball tracklet. `score` is its evidence less its costs, `node` its place in the search tree."""


def initial_states(tick: float, position: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """(detections,) the Kalman state of a new tracklet at each detection."""
    states = np.zeros(len(position), STATE)
    states["tick"] = tick
    states["position"] = position
    states["position_variance"] = noise**2
    states["velocity_variance"] = START_SPEED**2
    return states


def predict_and_update(states: np.ndarray, tick: float, position: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """(2 * states, detections) each tracklet's Kalman state updated by each detection, with the cost off its score.

    In the first half of the rows the ball flew on, and in the second it turned on the way.
    """
    old = np.tile(states, 2)[:, None]
    turned = (np.arange(len(old)) >= len(states))[:, None]
    ticks = tick - old["tick"]
    speed = length(old["velocity"])

    # A bounce or hit at an unknown moment of the step adds the same covariance as process noise throughout it.
    drift = (ACCELERATION + SPEED_ACCELERATION * speed) ** 2 * ticks + turned * (STROKE_SPEED + speed) ** 2
    velocity_variance = old["velocity_variance"] + drift
    covariance = old["covariance"] + ticks * (old["velocity_variance"] + drift / 2)
    growth = 2 * old["covariance"] + ticks * (old["velocity_variance"] + drift / 3)
    position_variance = old["position_variance"] + ticks * growth

    innovation = position - old["position"] - ticks[..., None] * old["velocity"]
    innovation_variance = position_variance + noise**2
    clutter_variance = (CLUTTER_SPREAD * (1 + ~turned * speed / CLUTTER_SPEED)) ** 2
    vagueness = np.maximum(np.log(innovation_variance / clutter_variance), -FLIGHT_BONUS)
    surprise = (TAILS / 2 + 1) * np.log1p(length(innovation) ** 2 / innovation_variance / TAILS)

    noise_share = noise**2 / innovation_variance
    velocity_gain = covariance / innovation_variance
    new = np.empty(innovation_variance.shape, STATE)
    new["position"] = position - noise_share[..., None] * innovation
    new["velocity"] = old["velocity"] + velocity_gain[..., None] * innovation
    new["position_variance"] = position_variance * noise_share
    new["covariance"] = covariance * noise_share
    new["velocity_variance"] = velocity_variance - covariance * velocity_gain
    new["tick"] = tick
    new["score"] = old["score"] - vagueness - surprise - TURN_COST * turned
    new["node"] = old["node"]
    return new


def length(vectors: np.ndarray) -> np.ndarray:
    """(...) the lengths of (..., 2) vectors; on small arrays, several times as fast as `numpy.linalg.norm`."""
    return np.hypot(vectors[..., 0], vectors[..., 1])
