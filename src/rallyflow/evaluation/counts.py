"""Counts of true positives, false positives and false negatives of event detection, which add up over clips."""

from collections.abc import Collection
from dataclasses import dataclass

from rallyflow.evaluation.matching import Matches
from rallyflow.events.event import Label


@dataclass(frozen=True)
class Counts:
    """True positives, false positives and false negatives of one class. Pool with `sum(counts, Counts())`. 0/0 is 0."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    total_offset_s: float = 0.0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, self.total_offset_s + other.total_offset_s
        )

    @property
    def precision(self) -> float:
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        return self.tp / max(self.tp + self.fn, 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall) if self.tp else 0.0

    @property
    def offset_s(self) -> float | None:
        """The mean absolute timing error of the true positives, in seconds."""
        return self.total_offset_s / self.tp if self.tp else None


def count(matches: Matches, label: Label, ignore_tags: Collection[str]) -> Counts:
    """A clip's true and false positives and misses of bounces or of hits. A confusion counts against both classes."""
    tp = fp = fn = frames_off = 0
    for match in matches.matches:
        verdict = match.verdict(ignore_tags)
        if verdict == "correct" and match.event.label == label:
            tp += 1
            frames_off += abs(match.offset or 0)
        elif verdict not in ("correct", "ignored"):
            fn += match.annotated is not None and match.annotated.label == label
            fp += match.predicted is not None and match.predicted.label == label
    return Counts(tp, fp, fn, frames_off / matches.fps)
