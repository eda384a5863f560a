"""Whether a shot went into the net, in or out, as probabilities from its fitted flight and standard errors."""

import math
from dataclasses import dataclass, field

from rallyflow.events.flight.flights import Flight, Landing
from rallyflow.tennis import BALL_RADIUS, HALF_LENGTH, HALF_WIDTH, LINE_WIDTH, SERVICE_LINE

BOXES = ("deuce", "ad")
"""The service boxes, for a serve from the server's right and from their left."""
TARGETS = (*HALF_WIDTH, *BOXES)
"""The areas in which a shot may have to land: the singles court, the doubles court and each service box."""
SURE_SDS = 2.0
"""The margin from a line, in standard errors, from which a ball is called in or out by its place alone."""
MISFITS = {True: 0.001, False: 0.01}
"""The share of the fitted ball flights that are outliers, with and without a rebound in the fit."""
OVER_THE_CORD = 0.2
"""The share of the balls hitting the net cord that drop on the opponent's side."""
CLEARANCE_SD = 0.08
"""Standard deviation in metres of a fitted flight's height over the net."""
FOOT_OF_THE_NET = 1.0
"""Metres beyond the net within which an apparent landing is mostly a ball that dropped from the net."""


@dataclass(frozen=True)
class Fate:
    """Probabilities of how a ball's flight ends. The defaults are those of a ball that is lost after the hit."""

    net: float = 0.15
    """The probability that the ball does not get over the net."""
    inside: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TARGETS, 0.87))
    """The probability that a ball that clears the net lands within the singles court, doubles court and each box."""
    cord: float = 0.0
    """The probability that a ball that gets over the net touches it."""
    is_known: bool = False
    """Whether the end of the ball's flight was seen."""
    is_volleyed: bool = False


def fate_of(side: int, flight: Flight | None, landing: Landing | None) -> Fate:
    """The probabilities of net, in and out for a ball that was hit from the far end (1) or the near end (-1)."""
    clearance = flight.net_clearance if flight else math.nan
    below = Fate.net if math.isnan(clearance) else is_positive(-clearance / CLEARANCE_SD - 1)
    meets_net = bool(flight and flight.ending == "net")
    cord = 1.0 if meets_net else 0.0 if math.isnan(clearance) else 0.4 * is_positive(1 - clearance / CLEARANCE_SD)
    over = _doubted(OVER_THE_CORD * (1 - below))
    if landing:
        depth, sd = -side * float(landing.place[1]), float(landing.sd[1])
        misfits = MISFITS[bool(flight and not math.isnan(flight.second_bounce))]
        if meets_net:
            short = (1 - over) * is_positive(-depth / sd)
            net = short / (short + over * is_positive(depth / sd))
        else:
            short = is_positive((FOOT_OF_THE_NET - depth) / math.hypot(sd, 0.5))
            net = max(short, below**2 * (1 if depth < SERVICE_LINE / 2 else 10 * misfits) * bool(flight))
        inside = {target: _doubted(_inside(landing, side, target), misfits) for target in TARGETS}
        return Fate(_doubted(net, misfits), inside, cord, is_known=True)
    if meets_net:
        return Fate(net=1 - over, cord=1.0, is_known=True)
    if flight and flight.ending == "hit":
        return Fate(net=0.7 if abs(flight.end[2]) < 2 else _doubted(below), is_known=True, is_volleyed=True)
    return Fate(net=_doubted(below), cord=cord)


def margins(x: float, y: float, side: int, target: str) -> tuple[float, float]:
    """Metres by which a ball lands inside a court or service box: across, and along. Touching the line is in."""
    depth = -side * y
    if target in HALF_WIDTH:
        return HALF_WIDTH[target] + BALL_RADIUS - abs(x), HALF_LENGTH + BALL_RADIUS - depth
    across = x * side * (1 if target == "deuce" else -1)
    return min(
        across + LINE_WIDTH / 2, HALF_WIDTH["singles"] - across
    ) + BALL_RADIUS, SERVICE_LINE + BALL_RADIUS - depth


def call_landing(x: float, y: float, sds: tuple[float, float], side: int, target: str) -> str:
    """The line call of a ball by its landing alone: `in`, `out` or `too close`."""
    margin_sds = min(margin / max(sd, 1e-3) for margin, sd in zip(margins(x, y, side, target), sds, strict=True))
    return "too close" if abs(margin_sds) < SURE_SDS else "in" if margin_sds > 0 else "out"


def _inside(landing: Landing, side: int, target: str) -> float:
    across, along = margins(float(landing.place[0]), float(landing.place[1]), side, target)
    return is_positive(across / float(landing.sd[0])) * is_positive(along / float(landing.sd[1]))


def is_positive(sds: float) -> float:
    """The probability that a quantity is positive, given its estimate in standard errors, by Student's t with 4 df."""
    ratio = sds / math.sqrt(4 + sds * sds)
    return 0.5 + ratio * (3 - ratio * ratio) / 4


def _doubted(probability: float, misfits: float = MISFITS[False]) -> float:
    return misfits + (1 - 2 * misfits) * probability
