"""True and false positives and negatives, which add up over clips."""

from collections.abc import Collection
from dataclasses import dataclass

from rallyflow.evaluation.matching import Matches
from rallyflow.events.event import Label


@dataclass(frozen=True)
class Counts:
    """Of one class. Pool clips with `sum(counts, Counts())`. A ratio of 0 to 0 is 0."""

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
        """Mean absolute timing error of the true positives."""
        return self.total_offset_s / self.tp if self.tp else None


def count(matches: Matches, label: Label, ignore_tags: Collection[str]) -> Counts:
    """A confused pair is a false negative of the annotated class and a false positive of the predicted one."""
    scored = [match for match in matches.matches if match.verdict(ignore_tags) != "ignored"]
    offsets = [m.offset or 0 for m in scored if m.verdict(()) == "correct" and m.event.label == label]
    annotated = sum(m.annotated is not None and m.annotated.label == label for m in scored)
    predicted = sum(m.predicted is not None and m.predicted.label == label for m in scored)
    found = len(offsets)
    return Counts(found, predicted - found, annotated - found, sum(map(abs, offsets)) / matches.fps)
