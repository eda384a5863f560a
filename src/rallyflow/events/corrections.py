"""Merge a clip's events: the user's annotations within the annotated spans, and a detector's events elsewhere."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rallyflow.events.event import LABEL_NAMES, Event, Events, Label

ANNOTATIONS = "annotations"
"""The name that stands for the annotations in a table's columns `system` and `source`."""
SAME_EVENT_S = 0.15
"""Seconds within which a detected event and an annotated one of its class are the same, at an annotated span's edge."""


@dataclass(frozen=True)
class Play:
    """The merged bounces and hits, annotated or detected, from which a clip's shots, rallies and map are made."""

    events: Events
    sources: Mapping[tuple[int, Label], str]
    """Where each event comes from, by its frame and label: ANNOTATIONS, or the detector's name."""
    annotated: Events
    """All the events that the user annotated, also those outside the annotated spans."""

    def source_of(self, event: Event) -> str:
        return self.sources[event.frame, event.label]


def choose_events(system: str, found: Events, annotated: Events | None = None) -> Play:
    """Merge a clip's events: the annotations within their spans, and the detector's events elsewhere.

    A hit with an outcome, a stroke or a player counts outside the spans too, in the place of the system's.
    """
    annotated = annotated or Events(found.fps, (), spans=())
    # A track's times are rounded and a video's are not. An event that was only accepted must stay the same event.
    shown = {event.frame: event.time for event in found.events}
    kept = [
        replace(e, time=shown.get(e.frame, e.time))
        for e in annotated.events
        if annotated.covers(e.time) or is_remark(e)
    ]
    times = {label: sorted(event.time for event in kept if event.label == label) for label in LABEL_NAMES}
    added = [
        event
        for event in found.events
        if not annotated.covers(event.time) and not _is_among(event.time, times[event.label])
    ]
    parts = (system, added), (ANNOTATIONS, kept)
    sources = {(event.frame, event.label): name for name, part in parts for event in part}
    return Play(Events(found.fps, tuple(sorted(kept + added, key=lambda event: event.frame))), sources, annotated)


def is_remark(event: Event) -> bool:
    """Whether an annotated event is a hit with an outcome, a stroke or a player."""
    return event.label == "H" and bool(event.outcome or event.stroke or event.player)


def _is_among(time: float, rising: list[float]) -> bool:
    return bisect_left(rising, time - SAME_EVENT_S) < bisect_left(rising, time + SAME_EVENT_S)
