"""Pair predictions with annotations. Bounces and hits are matched together, so that a confusion shows as one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from rallyflow.events.event import Event

Verdict = Literal["correct", "confused", "missed", "spurious", "ignored"]


@dataclass(frozen=True)
class Match:
    """An annotated event paired with its predicted event, or either of them alone if it found no partner."""

    annotated: Event | None
    predicted: Event | None

    @property
    def event(self) -> Event:
        """A match's annotated event, or its predicted event where nothing was annotated."""
        event = self.annotated or self.predicted
        assert event is not None
        return event

    @property
    def offset(self) -> int | None:
        """Frames by which the prediction is later than its annotation; None where either is missing."""
        return self.predicted.frame - self.annotated.frame if self.annotated and self.predicted else None

    def verdict(self, ignore_tags: Collection[str]) -> Verdict:
        if self.annotated is None:
            return "spurious"
        if is_tagged(self.annotated, ignore_tags):
            return "ignored"
        if self.predicted is None:
            return "missed"
        return "correct" if self.annotated.label == self.predicted.label else "confused"


@dataclass(frozen=True)
class Matches:
    """The result of matching one clip's events: every annotation and prediction, each once, in order of time."""

    fps: float
    matches: tuple[Match, ...]
    started_from: str | None = None
    """The name of the detector whose events were corrected to make the annotations; None if made from scratch."""
    is_partial: bool = False
    """Whether a clip's annotations seem to leave out most of its play, so that its false events cannot be counted."""

    def at_tolerance(self, tolerance_s: float) -> "Matches":
        """A clip's annotations and predictions, matched anew within another tolerance in seconds."""
        annotated = [match.annotated for match in self.matches if match.annotated]
        predicted = [match.predicted for match in self.matches if match.predicted]
        return match_events(annotated, predicted, self.fps, tolerance_s)


def tags_of(event: Event) -> list[str]:
    """An event's tags. Its `tag` may list several, as in 'dead, far'."""
    return [tag.strip() for tag in re.split("[,;|]", event.tag)] if event.tag else []


def is_tagged(event: Event | None, tags: Collection[str]) -> bool:
    """Whether an event has one of `tags`; False for None."""
    return event is not None and event.tag is not None and any(tag in tags for tag in (event.tag, *tags_of(event)))


def match_events(
    annotated: Sequence[Event], predicted: Sequence[Event], fps: float, tolerance_s: float = 0.15
) -> Matches:
    """Pair annotated and predicted events within a tolerance, greedily: nearest, then same class, then earliest."""
    reach = round(tolerance_s * fps)
    annotated = sorted(annotated, key=lambda event: (event.frame, event.label))
    predicted = sorted(predicted, key=lambda event: (event.frame, event.label))
    frames = [event.frame for event in predicted]
    candidates = []
    for row, annotation in enumerate(annotated):
        first = bisect_left(frames, annotation.frame - reach)
        last = bisect_right(frames, annotation.frame + reach)
        for column, prediction in enumerate(predicted[first:last], first):
            distance = abs(prediction.frame - annotation.frame)
            rank = (distance, annotation.label != prediction.label, annotation.frame, prediction.frame)
            candidates.append((rank, row, column))
    free = dict(enumerate(predicted))
    partners: dict[int, Event] = {}
    for _, row, column in sorted(candidates):
        if row not in partners and column in free:
            partners[row] = free.pop(column)
    matches = [Match(annotation, partners.get(row)) for row, annotation in enumerate(annotated)]
    matches += [Match(None, event) for event in free.values()]
    return Matches(fps, tuple(sorted(matches, key=lambda match: match.event.frame)))
