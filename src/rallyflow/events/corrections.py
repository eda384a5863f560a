"""A clip's best account of its events: the annotations within their spans, and a system's events elsewhere."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from rallyflow.events.event import LABEL_NAMES, Event, Events, Label

ANNOTATIONS = "annotations"
"""Stands in the tables where a system's name does."""
SAME_EVENT_S = 0.15
"""At the edge of a span, a system's event this near to an annotated one of its class is the same contact."""


@dataclass(frozen=True)
class Play:
    """The events that a clip's shots, rallies and map are made of."""

    events: Events
    sources: Mapping[tuple[int, Label], str]
    """By each event's frame and label: ANNOTATIONS, or the system's name."""

    def source_of(self, event: Event) -> str:
        return self.sources[event.frame, event.label]


def choose_events(system: str, found: Events, annotated: Events | None = None) -> Play:
    """The annotations within their spans, and the system's events elsewhere."""
    annotated = annotated or Events(found.fps, (), spans=())
    kept = [event for event in annotated.events if annotated.covers(event.time)]
    times = {label: sorted(event.time for event in kept if event.label == label) for label in LABEL_NAMES}
    added = [
        event
        for event in found.events
        if not annotated.covers(event.time) and not _is_among(event.time, times[event.label])
    ]
    parts = (system, added), (ANNOTATIONS, kept)
    sources = {(event.frame, event.label): name for name, part in parts for event in part}
    return Play(Events(found.fps, tuple(sorted(kept + added, key=lambda event: event.frame))), sources)


def _is_among(time: float, rising: list[float]) -> bool:
    return bisect_left(rising, time - SAME_EVENT_S) < bisect_left(rising, time + SAME_EVENT_S)
