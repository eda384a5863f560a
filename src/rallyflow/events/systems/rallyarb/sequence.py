"""Emit or skip each cluster, so that hits and bounces alternate on the rally's beat."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from rallyflow.events.beam import best_choices
from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb.legality import Hypotheses

BEAT_SECONDS = (0.45, 0.65, 0.9)
"""The least, usual and greatest mean time from one contact to the next."""
REPEAT_BEATS = 1.0
"""One label twice within this many beats is an immediate repeat. From here on, an event between them was missed."""
PAUSE_BEATS = 5.0
"""After this the rally is over, and any label may come."""
MIN_SECONDS = 0.12
"""Between any two contacts."""
MISSED_COST = 0.6
"""For each event that the count of beats says is missing."""
STROKE_BEATS = 0.4
"""Even a serve flies this long before it bounces."""

Last = tuple[Label, float] | None
"""The label and time of the last emitted event; None in a pause."""


def estimate_beat(anchors: Sequence[Hypotheses]) -> float:
    """The median gap between anchors, where two of one label count as two beats apart."""
    gaps = [
        (second.evidence.time - first.evidence.time) / (2 if first.anchor == second.anchor else 1)
        for first, second in pairwise(anchors)
    ]
    least, usual, greatest = BEAT_SECONDS
    gaps = [gap for gap in gaps if gap < PAUSE_BEATS * usual]
    return float(np.clip(np.median(gaps), least, greatest)) if gaps else usual


def arbitrate(clusters: Sequence[Hypotheses]) -> list[tuple[Hypotheses, Label]]:
    beat = estimate_beat([cluster for cluster in clusters if cluster.anchor])
    start: Last = None
    return best_choices(_reconciled(clusters, beat), start, partial(_moves, beat))


def _order_cost(last: Last, label: Label, time: float, beat: float) -> float | None:
    """None where `label` may not follow."""
    if last is None:
        return 0.0
    beats = (time - last[1]) / beat
    if label == last[0]:
        return None if beats < REPEAT_BEATS else MISSED_COST
    if time - last[1] < (STROKE_BEATS * beat if label == "B" else MIN_SECONDS):
        return None
    return 0.0 if round(beats) <= 2 else MISSED_COST


def _reconciled(clusters: Sequence[Hypotheses], beat: float) -> list[Hypotheses]:
    """Of two anchors that cannot both stand, make the weaker optional, so that a legal path always exists."""
    standing: list[Hypotheses] = []
    for cluster in filter(lambda cluster: cluster.anchor, clusters):
        while standing and _clash(standing[-1], cluster, beat) and _strength(standing[-1]) < _strength(cluster):
            standing.pop()
        if not standing or not _clash(standing[-1], cluster, beat):
            standing.append(cluster)
    times = {cluster.evidence.time for cluster in standing}
    return [cluster if cluster.evidence.time in times else replace(cluster, anchor=None) for cluster in clusters]


def _clash(first: Hypotheses, second: Hypotheses, beat: float) -> bool:
    assert first.anchor and second.anchor
    return _order_cost((first.anchor, first.evidence.time), second.anchor, second.evidence.time, beat) is None


def _strength(cluster: Hypotheses) -> float:
    assert cluster.anchor
    return cluster.scores[cluster.anchor]


def _moves(beat: float, last: Last, cluster: Hypotheses) -> Iterator[tuple[Label | None, Last, float]]:
    time, pause_cost = cluster.evidence.time, 0.0
    if last and time - last[1] > PAUSE_BEATS * beat:
        last, pause_cost = None, MISSED_COST
    if cluster.anchor is None:
        yield None, last, -pause_cost
    for label in [cluster.anchor] if cluster.anchor else cluster.scores:
        cost = _order_cost(last, label, time, beat)
        if cost is not None:
            yield label, (label, time), cluster.scores[label] - cost - pause_cost
