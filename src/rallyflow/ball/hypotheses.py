"""Chains of candidates that may be the ball: what each expects next, and what a further candidate costs it.

Each carries a constant-velocity Kalman filter whose two axes share one covariance, so that hundreds advance at once.
Positions are complex pixels of a 720p frame and times are ticks of 1/30 s. Costs are in units of log odds.
"""

import numpy as np

TURN_COST = 3.0
"""The rarity of a bounce or a hit: about one frame in twenty has one."""
ACCELERATION, SPEED_ACCELERATION = 0.7, 0.08
"""How much the velocity drifts in a tick of flight: in pixels per tick, and as a share of the speed."""
STROKE_SPEED = 14.0
"""Pixels per tick by which a turn changes the velocity, on top of the ball's own speed."""
START_SPEED = 25.0
"""Pixels per tick that a ball is expected to have when it is first seen."""
CLUTTER_SPREAD, CLUTTER_SPEED = 2.0, 8.0
"""Shoes and hands can be predicted to within this many pixels at rest, and twice that at this many pixels per tick.
A vaguer prediction costs, and a sharper one earns."""
FLIGHT_BONUS = 1.5
"""The most that it earns."""
TAILS = 4.0
"""Degrees of freedom of the Student's t distribution of a prediction's error."""

HYPOTHESIS = np.dtype(
    [
        ("position", complex),
        ("velocity", complex),
        ("position_variance", float),
        ("covariance", float),
        ("velocity_variance", float),
        ("tick", float),
        ("total", float),
        ("node", int),
    ]
)
"""`total` is the evidence less the costs so far, and `node` is the chain's last link in the search's tree."""


def begin(tick: float, position: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A new chain at each candidate."""
    chains = np.zeros(len(position), HYPOTHESIS)
    chains["tick"], chains["position"] = tick, position
    chains["position_variance"], chains["velocity_variance"] = noise**2, START_SPEED**2
    return chains


def extend(chains: np.ndarray, tick: float, position: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Each chain, flying on and after a turn (rows), taken on to each candidate (columns), with the cost subtracted."""
    old = np.tile(chains, 2)[:, None]
    turned = (np.arange(len(old)) >= len(chains))[:, None]
    ticks, speed = tick - old["tick"], np.abs(old["velocity"])
    # A turn at an unknown moment of the step has the same effect on the covariance as a drift throughout it.
    drift = (ACCELERATION + SPEED_ACCELERATION * speed) ** 2 * ticks + turned * (STROKE_SPEED + speed) ** 2
    velocity_variance = old["velocity_variance"] + drift
    covariance = old["covariance"] + ticks * (old["velocity_variance"] + drift / 2)
    variance = old["position_variance"] + ticks * (
        2 * old["covariance"] + ticks * (old["velocity_variance"] + drift / 3)
    )

    spread, miss = variance + noise**2, position - old["position"] - ticks * old["velocity"]
    usual = (CLUTTER_SPREAD * (1 + ~turned * speed / CLUTTER_SPEED)) ** 2
    cost = np.log(spread / usual).clip(-FLIGHT_BONUS) + (TAILS / 2 + 1) * np.log1p(np.abs(miss) ** 2 / spread / TAILS)

    new = np.empty(miss.shape, HYPOTHESIS)
    new["position"] = position - noise**2 / spread * miss
    new["velocity"] = old["velocity"] + covariance / spread * miss
    new["position_variance"], new["covariance"] = variance * noise**2 / spread, covariance * noise**2 / spread
    new["velocity_variance"] = velocity_variance - covariance**2 / spread
    new["tick"], new["node"], new["total"] = tick, old["node"], old["total"] - cost - TURN_COST * turned
    return new
