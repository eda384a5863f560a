"""Arbitrate between candidates by the order in which a rally's contacts can come."""

from collections.abc import Iterator, Sequence
from functools import partial

from rallyflow.events.beam import best_choices
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate

FOLLOWERS = {
    "near hit": ("far bounce", "far hit"),
    "far hit": ("near bounce", "near hit"),
    "near bounce": ("near hit", "dead bounce"),
    "far bounce": ("far hit", "dead bounce"),
    "dead bounce": ("dead bounce",),
}
"""What comes next when nothing is missed. A hit after a hit is a volley."""
ANY_SECONDS = 0.07
FLIGHT_SECONDS = 0.25
"""The least time from a hit to the next contact."""
EXCHANGE_SECONDS = 0.9
"""The least time between two contacts of one kind, or between two first bounces."""
PAUSE_SECONDS = 3.5
"""After this anything may come."""
BREAK_COST = 0.08
"""Of a break in the order, in units of confidence. It is small, as the network has weighed the order already."""
SIDE_COST = 0.2
"""Of taking a contact for one on the side that the network rules out."""

Last = tuple[str, float] | None
"""The kind and time of the last emitted contact; None in a pause."""


def arbitrate(candidates: Sequence[Candidate], min_confidence: float) -> list[tuple[Candidate, str]]:
    """The contacts, each with its kind, whose confidence most exceeds the threshold, less the breaks in their order."""
    start: Last = None
    return best_choices(candidates, start, partial(_moves, min_confidence))


def _moves(min_confidence: float, last: Last, candidate: Candidate) -> Iterator[tuple[str | None, Last, float]]:
    if last and candidate.time - last[1] > PAUSE_SECONDS:
        last = None
    yield None, last, 0.0
    for kind, chance in candidate.chances.items():
        right = candidate.confidence(kind)
        if right < min_confidence - 2 * BREAK_COST or (last and candidate.time - last[1] < _least_gap(last[0], kind)):
            continue
        in_order = candidate.serve or (last is not None and kind in FOLLOWERS[last[0]])
        cost = SIDE_COST * (1 - chance / max(right, 1e-9)) + (0 if in_order else BREAK_COST)
        yield kind, (kind, candidate.time), right - min_confidence - cost


def _least_gap(last: str, kind: str) -> float:
    if kind == "dead bounce":
        return FLIGHT_SECONDS
    if kind == last or (last.endswith("bounce") and kind.endswith("bounce")):
        return EXCHANGE_SECONDS
    return FLIGHT_SECONDS if last.endswith("hit") else ANY_SECONDS
