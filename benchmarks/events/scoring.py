"""Predicted events against labels, by the event benchmark's protocol."""

from collections.abc import Iterable, Sequence

from benchmarks.cells import each_of
from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.event import LABEL_NAMES, Event, Events

PROTOCOL = MatchSettings()

Pairs = Iterable[tuple[Sequence[Event], Events]]
"""Each clip's labelled events, and its predicted ones."""


def pooled_counts(pairs: Pairs) -> dict[str, Counts]:
    """The counts of bounces (`B`) and of hits (`H`), summed over the clips."""
    matched = [match_events(labels, found.events, found.fps, PROTOCOL.tolerance_s) for labels, found in pairs]
    return {
        label: sum((count(each, label, PROTOCOL.ignore_tags) for each in matched), Counts()) for label in LABEL_NAMES
    }


def pooled_f1(pairs: Pairs) -> str:
    """The cell of bounce and hit F1, pooled over the clips."""
    return each_of((counts.f1 for counts in pooled_counts(pairs).values()), ".3f")
