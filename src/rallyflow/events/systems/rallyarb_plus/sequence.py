"""Choose among candidate bounces and hits by the order in which a rally's contacts can come."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rallyflow.events.beam_search import beam_search
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate

NEXT_KINDS = {
    "near hit": ("far bounce", "far hit"),
    "far hit": ("near bounce", "near hit"),
    "near bounce": ("near hit", "dead bounce"),
    "far bounce": ("far hit", "dead bounce"),
    "dead bounce": ("dead bounce",),
}
"""For each kind of contact, the kinds that come next when nothing is missed. A hit after a hit is a volley."""
MIN_HALF_VOLLEY_SECONDS = 0.02
"""The least seconds from a bounce to a hit."""
MIN_FLIGHT_SECONDS = 0.25
"""The least seconds from a hit to the next contact, and before a dead bounce."""
MIN_EXCHANGE_SECONDS = 0.9
"""The least seconds between two contacts of one kind, or two first bounces: the ball crosses the net in between."""
PAUSE_SECONDS = 3.5
"""Seconds without a contact after which the rally is over, and any kind may come."""
BREAK_COST = 0.08
"""The cost, in units of confidence, of an event that breaks a rally's order. Small, as the network weighs order too."""
SIDE_COST = 0.2
"""The cost, in units of confidence, of putting a contact on the side of the net that the network rules out."""


class Contact(NamedTuple):
    kind: str
    time: float


def arbitrate(candidates: Sequence[Candidate], min_confidence: float) -> list[tuple[Candidate, str]]:
    """Choose which candidate contacts are events, each with its kind, by a beam search over the rally's order.

    They have the highest sum of confidence above the threshold, less the costs of the breaks in their order.
    """
    start: Contact | None = None
    return beam_search(candidates, start, partial(_transitions, min_confidence))


def _transitions(
    min_confidence: float, last: Contact | None, candidate: Candidate
) -> Iterator[tuple[str | None, Contact | None, float]]:
    """The beam search's choices at a candidate contact. Its state is the last emitted contact, or None in a pause."""
    if last and candidate.time - last.time > PAUSE_SECONDS:
        last = None
    yield None, last, 0.0
    for kind, probability in candidate.probabilities.items():
        confidence = candidate.confidence(kind)
        is_hopeless = confidence < min_confidence - 2 * BREAK_COST
        is_too_soon = last is not None and candidate.time - last.time < _min_gap(last.kind, kind)
        if is_hopeless or is_too_soon:
            continue
        is_in_order = candidate.is_serve or (last is not None and kind in NEXT_KINDS[last.kind])
        other_side_share = 1 - probability / max(confidence, 1e-9)
        cost = SIDE_COST * other_side_share + (0 if is_in_order else BREAK_COST)
        yield kind, Contact(kind, candidate.time), confidence - min_confidence - cost


def _min_gap(last_kind: str, kind: str) -> float:
    """The least seconds from one kind of ball contact, such as "near hit", to another."""
    if kind == "dead bounce":
        return MIN_FLIGHT_SECONDS
    if kind == last_kind or (last_kind.endswith("bounce") and kind.endswith("bounce")):
        return MIN_EXCHANGE_SECONDS
    return MIN_FLIGHT_SECONDS if last_kind.endswith("hit") else MIN_HALF_VOLLEY_SECONDS
