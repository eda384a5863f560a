"""RallyArb's choice among candidate contacts, so that hits and bounces alternate on the rally's beat.

A beat is the mean time from one contact to the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rallyflow.events.beam_search import beam_search
from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb.evidence import ScoredCluster

MIN_BEAT_SECONDS = 0.45
"""The least estimate of the time between a rally's contacts, in seconds. A shorter one comes from false contacts."""
USUAL_BEAT_SECONDS = 0.65
"""Seconds between the contacts of a baseline rally, assumed where too few are certain to estimate it."""
MAX_BEAT_SECONDS = 0.9
"""The greatest estimate of the time between a rally's contacts, in seconds. A longer one comes from missed contacts."""
REPEAT_BEATS = 1.0
"""The least time between two hits or two bounces, in beats: usual times between a rally's contacts."""
MAX_ALTERNATION_BEATS = 2
"""The most time from a hit to a bounce, or back, in usual times between contacts. Longer, events were missed."""
PAUSE_BEATS = 5.0
"""The time with no contact that ends a rally, in beats: usual times between its contacts."""
MIN_BOUNCE_TO_HIT_SECONDS = 0.12
"""The least seconds from a bounce to the next hit, which even a half-volley takes."""
MIN_HIT_TO_BOUNCE_BEATS = 0.4
"""The least time from a hit to its bounce, in usual times between a rally's contacts. Even a serve takes this."""
MISSED_COST = 0.6
"""The cost of a gap between a rally's events whose length or order says that a bounce or a hit is missing."""


class Contact(NamedTuple):
    label: Label
    time: float


def arbitrate(clusters: Sequence[ScoredCluster]) -> list[tuple[ScoredCluster, Label]]:
    """Choose which candidate contacts are events, each with its label, so that hits and bounces alternate."""
    beat = estimate_beat([cluster for cluster in clusters if cluster.anchor])
    start: Contact | None = None
    return beam_search(_release_clashing_anchors(clusters, beat), start, partial(_transitions, beat))


def estimate_beat(anchors: Sequence[ScoredCluster]) -> float:
    """The usual seconds between a rally's contacts, from the certain ones. Two of one label count as two apart."""
    gaps = [
        (second.evidence.time - first.evidence.time) / (2 if first.anchor == second.anchor else 1)
        for first, second in pairwise(anchors)
    ]
    gaps = [gap for gap in gaps if gap < PAUSE_BEATS * USUAL_BEAT_SECONDS]
    return float(np.clip(np.median(gaps), MIN_BEAT_SECONDS, MAX_BEAT_SECONDS)) if gaps else USUAL_BEAT_SECONDS


def _transitions(
    beat: float, last: Contact | None, cluster: ScoredCluster
) -> Iterator[tuple[Label | None, Contact | None, float]]:
    """The beam search's choices at a candidate contact. Its state is the last emitted contact, or None in a pause."""
    time = cluster.evidence.time
    pause_cost = 0.0
    if last and time - last.time > PAUSE_BEATS * beat:
        last = None
        pause_cost = MISSED_COST
    if cluster.anchor is None:
        yield None, last, -pause_cost
    for label in [cluster.anchor] if cluster.anchor else cluster.scores:
        contact = Contact(label, time)
        cost = _order_cost(last, contact, beat)
        if cost is not None:
            yield label, contact, cluster.scores[label] - cost - pause_cost


def _order_cost(last: Contact | None, contact: Contact, beat: float) -> float | None:
    """The cost of `contact` coming next in the rally, or None where it may not."""
    if last is None:
        return 0.0
    seconds = contact.time - last.time
    beats = seconds / beat
    if contact.label == last.label:
        return None if beats < REPEAT_BEATS else MISSED_COST
    min_seconds = MIN_HIT_TO_BOUNCE_BEATS * beat if contact.label == "B" else MIN_BOUNCE_TO_HIT_SECONDS
    if seconds < min_seconds:
        return None
    return 0.0 if round(beats) <= MAX_ALTERNATION_BEATS else MISSED_COST


def _release_clashing_anchors(clusters: Sequence[ScoredCluster], beat: float) -> list[ScoredCluster]:
    """The candidate contacts, with the weaker of two conflicting certain ones made optional, so a path exists."""
    anchors = {
        Contact(cluster.anchor, cluster.evidence.time): cluster.scores[cluster.anchor]
        for cluster in clusters
        if cluster.anchor
    }
    standing: list[Contact] = []

    def clashes(anchor: Contact) -> bool:
        return bool(standing) and _order_cost(standing[-1], anchor, beat) is None

    for anchor, score in anchors.items():
        while clashes(anchor) and anchors[standing[-1]] < score:
            standing.pop()
        if not clashes(anchor):
            standing.append(anchor)
    times = {anchor.time for anchor in standing}
    return [cluster if cluster.evidence.time in times else replace(cluster, anchor=None) for cluster in clusters]
