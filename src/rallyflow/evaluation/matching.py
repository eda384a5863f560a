"""The joint, confusion-aware matcher: both classes compete for the same annotations."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from rallyflow.events.event import Event

Verdict = Literal["correct", "confused", "missed", "spurious", "ignored"]


@dataclass(frozen=True)
class Match:
    """An annotation with the prediction it took, or either of them alone."""

    annotated: Event | None
    predicted: Event | None

    @property
    def event(self) -> Event:
        """The annotation, or the prediction where there is none."""
        event = self.annotated or self.predicted
        assert event is not None
        return event

    @property
    def offset(self) -> int | None:
        """Frames by which the prediction is late."""
        return self.predicted.frame - self.annotated.frame if self.annotated and self.predicted else None

    def verdict(self, ignore_tags: Collection[str]) -> Verdict:
        if self.annotated is None:
            return "spurious"
        if self.annotated.tag in ignore_tags:
            return "ignored"
        if self.predicted is None:
            return "missed"
        return "correct" if self.annotated.label == self.predicted.label else "confused"


@dataclass(frozen=True)
class Matches:
    """Every annotation and prediction of one clip, each once, in order of time."""

    fps: float
    matches: tuple[Match, ...]

    def at_tolerance(self, tolerance_s: float) -> "Matches":
        annotated = [match.annotated for match in self.matches if match.annotated]
        predicted = [match.predicted for match in self.matches if match.predicted]
        return match_events(annotated, predicted, self.fps, tolerance_s)


def match_events(
    annotated: Sequence[Event], predicted: Sequence[Event], fps: float, tolerance_s: float = 0.15
) -> Matches:
    """Pair greedily in the order (distance, classes differ, annotated frame, predicted frame)."""
    reach = round(tolerance_s * fps)
    annotated, predicted = (sorted(events, key=lambda e: (e.frame, e.label)) for events in (annotated, predicted))
    frames = [event.frame for event in predicted]
    pairs = sorted(
        (abs(frames[p] - event.frame), event.label != predicted[p].label, event.frame, frames[p], a, p)
        for a, event in enumerate(annotated)
        for p in range(bisect_left(frames, event.frame - reach), bisect_right(frames, event.frame + reach))
    )
    free = dict(enumerate(predicted))
    partners: dict[int, Event] = {}
    for *_, a, p in pairs:
        if a not in partners and p in free:
            partners[a] = free.pop(p)
    matches = [Match(event, partners.get(a)) for a, event in enumerate(annotated)]
    matches += [Match(None, event) for event in free.values()]
    return Matches(fps, tuple(sorted(matches, key=lambda match: match.event.frame)))
