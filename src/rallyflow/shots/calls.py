"""What became of a ball, as far as its flight and its standard errors can tell."""

import math
from dataclasses import dataclass, field

from rallyflow.events.flight.flights import Flight, Landing
from rallyflow.tennis import BALL_RADIUS, HALF_LENGTH, HALF_WIDTH, LINE_WIDTH, SERVICE_LINE

BOXES = ("deuce", "ad")
"""The service boxes, for a serve from the server's right and from their left."""
TARGETS = (*HALF_WIDTH, *BOXES)
SURE_SDS = 2.0
"""Standard errors of margin from which a ball is called in or out with no other evidence: right 39 times in 40."""
MISFITS = {True: 0.001, False: 0.01}
"""The share of the balls whose fit is quite wrong, whatever its standard errors say, by whether it has a rebound."""
OVER_THE_CORD = 0.2
"""The share of the balls that meet the net's top and drop beyond it."""
CLEARANCE_SD = 0.08
"""Standard deviation in metres of a fitted flight's height over the net."""
FOOT_OF_THE_NET = 1.0
"""Metres beyond the net within which a ball that seems to have landed has mostly dropped from it, on either side."""


@dataclass(frozen=True)
class Fate:
    """Probabilities of how a ball's flight ends. The defaults are those of a ball that is lost after the hit."""

    net: float = 0.15
    """The probability that the ball does not get over the net."""
    inside: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TARGETS, 0.87))
    """The probability that the ball lands within each of TARGETS, if it gets over the net."""
    cord: float = 0.0
    """The probability that the ball touches the net, if it gets over."""
    is_known: bool = False
    """Whether the flight's end was seen."""
    is_volleyed: bool = False


def fate_of(side: int, flight: Flight | None, landing: Landing | None) -> Fate:
    """The fate of a ball that was hit from the far side (1) or the near one (-1)."""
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
    """Metres by which a ball from this side lands inside one of TARGETS: across, and along. It may touch the line."""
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
    """The probability that a quantity is positive, if its estimate is this many standard errors. Student's t of 4."""
    ratio = sds / math.sqrt(4 + sds * sds)
    return 0.5 + ratio * (3 - ratio * ratio) / 4


def _doubted(probability: float, misfits: float = MISFITS[False]) -> float:
    return misfits + (1 - 2 * misfits) * probability
