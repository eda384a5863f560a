"""Priors on the ball's contacts: where a hit, a bounce or a net contact may be, and what it does to the ball.

The places of hits cover Hawk-Eye's in two professional finals, widened for players of other levels.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rallyflow.tennis import BALL_RADIUS, DRAG_COEFFICIENT

Kind = Literal["hit", "bounce", "net", "open"]
"""The kind of a contact in a ball's path. An open end is no contact: the ball is just not followed any further."""

EXACT = 1e-3
"""The standard deviation, in metres or seconds, that stands for no uncertainty in a contact's prior."""
ANY_TIME_S = 0.5
"""The standard deviation, in seconds, of the time of a contact that no event marks."""

PLACES = {
    "stroke": ((0.0, 12.0, 1.05), (4.0, 3.0, 0.5)),
    "volley": ((0.0, 4.5, 1.2), (3.0, 2.5, 0.7)),
    "serve": ((0.0, 11.4, 2.7), (2.0, 0.22, 0.35)),
    "opening": ((0.0, 11.7, 1.9), (3.0, 2.0, 1.0)),
    "bounce": ((0.0, 7.5, BALL_RADIUS), (5.0, 6.0, EXACT)),
    "drop": ((0.0, 0.0, BALL_RADIUS), (5.0, 2.5, EXACT)),
    "net": ((0.0, 0.0, 0.6), (4.0, 0.1, 0.3)),
    "open": ((0.0, 0.0, 1.0), (15.0, 20.0, 4.0)),
}
"""For each kind of ball contact, the prior mean and standard deviation of x, y and z in metres, on the far side. A
rally's opening is a serve or is fed by hand, and a drop is the bounce of a ball from the net."""

AIR: dict[Kind, tuple[tuple[float, ...], tuple[float, ...]]] = {
    "hit": ((DRAG_COEFFICIENT, 0.1, 0.0), (0.06, 0.14, 0.06)),
    "bounce": ((DRAG_COEFFICIENT, 0.15, 0.0), (0.08, 0.14, 0.06)),
    "net": ((DRAG_COEFFICIENT, 0.0, 0.0), (0.08, 0.14, 0.06)),
    "open": ((DRAG_COEFFICIENT, 0.1, 0.0), (0.08, 0.14, 0.06)),
}
"""The prior mean and standard deviation of the ball's drag, topspin and sidespin coefficients, by kind of contact."""

SPIN_DRAG = 0.3
"""What spin adds to the ball's drag coefficient, per unit of lift. Wind tunnels find about 0.8, some cameras none."""

PACE = 0.68
"""The share of its horizontal speed that a ball keeps in a bounce: 0.6 with no spin on clay, 0.8 with topspin."""
PACE_SD = 0.11
"""The standard deviation of the share of its horizontal speed that a ball keeps in a bounce."""
KICK_SD = 0.06
"""The standard deviation of a ball's sideways speed after a bounce, as a share of its horizontal speed before."""
RESTITUTION = 0.78
"""The ball's coefficient of restitution in a bounce: 0.73 to 0.76 in the rules' drop test, and more at a slant."""
RESTITUTION_SD = 0.09
"""The standard deviation of the ball's coefficient of restitution in a bounce."""
REBOUND_SD = 0.3
"""Standard deviation in metres a second that an uneven court adds to each component of the ball's rebound."""
OFF_THE_NET_SD = 2.5
"""Standard deviation in metres a second, in any direction, of the velocity of a ball that drops from the net."""


@dataclass(frozen=True)
class Contact:
    kind: Kind
    mean: np.ndarray
    """(4,) the prior mean of a ball contact's time in seconds, and of its x, y and z in metres."""
    sd: np.ndarray
    stance: tuple[np.ndarray, np.ndarray] | None = None
    """For a hit, the (2,) place that the hitter's feet suggest, and the (2, 2) matrix that whitens offsets from it."""

    @classmethod
    def expected(cls, kind: Kind, side: int, time: float, time_sd: float, place: str | None = None) -> "Contact":
        """The prior for a ball contact on the far side (1) or near one (-1), at one of `PLACES` or its kind's."""
        (x, y, z), sd = PLACES[place or kind]
        return cls(kind, np.array([time, x, side * y, z]), np.array([time_sd, *sd]))

    @classmethod
    def open_end(cls, time: float) -> "Contact":
        return cls.expected("open", 1, time, EXACT)

    @property
    def is_serve(self) -> bool:
        return self.kind == "hit" and self.mean[3] == PLACES["serve"][0][2]

    @property
    def time(self) -> float:
        return float(self.mean[0])

    @property
    def side(self) -> int:
        return 1 if self.mean[2] > 0 else -1

    def at(self, place: str) -> "Contact":
        """This contact's prior, with the ball expected at another of `PLACES`."""
        return replace(self.expected(self.kind, self.side, self.time, self.sd[0], place), stance=self.stance)


def bounce_errors(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(3, ...) the residuals of the ball's velocity after a bounce against the bounce model, in standard deviations."""
    level = np.hypot(before[0], before[1]) + EXACT
    along = (after[0] * before[0] + after[1] * before[1]) / level
    across = (after[1] * before[0] - after[0] * before[1]) / level
    errors = np.array([along - PACE * level, across, after[2] + RESTITUTION * before[2]])
    return errors / np.hypot([PACE_SD * level, KICK_SD * level, RESTITUTION_SD * before[2]], REBOUND_SD)
