"""A study's matches, pooled into the tables that compare its systems."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rallyflow.errors import warn
from rallyflow.evaluation.bootstrap import MIN_CLIPS, difference_interval, f1_interval
from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import Matches
from rallyflow.events.event import LABEL_NAMES

GROUP = ("system", "group_by", "group")
SCORE_COLUMNS = (*GROUP, "label", "tp", "fp", "fn", "precision", "recall", "f1", "f1_low", "f1_high", "offset_s")
CONFUSION_COLUMNS = (*GROUP, "clips", "hit_as_bounce", "bounce_as_hit", "spurious", "missed", "ignored")
SWEEP_COLUMNS = ("system", "tolerance_s", "label", "f1")
OFFSET_COLUMNS = ("system", "clip", "label", "offset_s")
DIFFERENCE_COLUMNS = ("system", "baseline", "group_by", "group", "label", "clips", "difference", "low", "high")

SWEEP_S = (0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)

Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Result:
    """One system's matches on one clip."""

    system: str
    clip: str
    matches: Matches
    split: str | None = None
    camera: str | None = None


def scores(results: Sequence[Result], ignore_tags: Collection[str], seed: int) -> Rows:
    for key, group in _groups(results).items():
        for label, name in LABEL_NAMES.items():
            clips = [count(result.matches, label, ignore_tags) for result in group]
            pooled = sum(clips, Counts())
            values = (pooled.tp, pooled.fp, pooled.fn, pooled.precision, pooled.recall, pooled.f1)
            yield _row(SCORE_COLUMNS, *key, name, *values, *f1_interval(clips, seed), pooled.offset_s)


def confusions(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    for key, group in _groups(results).items():
        tally = Counter((m.verdict(ignore_tags), m.event.label) for result in group for m in result.matches.matches)
        totals = (tally[verdict, "B"] + tally[verdict, "H"] for verdict in ("spurious", "missed", "ignored"))
        yield _row(CONFUSION_COLUMNS, *key, len(group), tally["confused", "H"], tally["confused", "B"], *totals)


def offsets(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    """The signed timing error of each true positive; late is positive."""
    for result in results:
        for match in result.matches.matches:
            if match.offset is not None and match.verdict(ignore_tags) == "correct":
                label = LABEL_NAMES[match.event.label]
                yield _row(OFFSET_COLUMNS, result.system, result.clip, label, match.offset / result.matches.fps)


def sweep(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    """F1 over all clips, matched anew at each tolerance."""
    for system, tolerance in itertools.product(_systems(results), SWEEP_S):
        clips = [result.matches.at_tolerance(tolerance) for result in results if result.system == system]
        for label, name in LABEL_NAMES.items():
            pooled = sum((count(matches, label, ignore_tags) for matches in clips), Counts())
            yield _row(SWEEP_COLUMNS, system, tolerance, name, pooled.f1)


def differences(results: Sequence[Result], ignore_tags: Collection[str], seed: int) -> Rows:
    """Each system's F1 less each later system's, on the clips that both have."""
    for system, baseline in itertools.combinations(_systems(results), 2):
        others = {result.clip: result for result in results if result.system == baseline}
        shared = [result for result in results if result.system == system and result.clip in others]
        for (_, group_by, name), group in _groups(shared).items():
            for label, label_name in LABEL_NAMES.items():
                first = [count(result.matches, label, ignore_tags) for result in group]
                second = [count(others[result.clip].matches, label, ignore_tags) for result in group]
                difference = sum(first, Counts()).f1 - sum(second, Counts()).f1
                values = (len(group), difference, *difference_interval(first, second, seed))
                yield _row(DIFFERENCE_COLUMNS, system, baseline, group_by, name, label_name, *values)


def warn_of_thin_evidence(results: Sequence[Result]) -> None:
    clips = Counter(result.system for result in results)
    if few := [system for system, number in clips.items() if number < MIN_CLIPS]:
        warn(f"Too few clips for a bootstrap interval of {', '.join(few)}: annotate at least {MIN_CLIPS}.")
    if any(number < len({result.clip for result in results}) for number in clips.values()):
        warn("The systems were not all scored on the same clips. Compare them by their paired differences.")


def _systems(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(result.system for result in results))


def _groups(results: Sequence[Result]) -> dict[tuple[str, str, str], list[Result]]:
    """Clips are in order of name, so that the order of a sheet's rows changes no interval."""
    groups = defaultdict(list)
    for system, group_by in itertools.product(_systems(results), ("all", "split", "camera", "clip")):
        for result in sorted(results, key=lambda result: result.clip):
            if result.system == system and (name := "all" if group_by == "all" else getattr(result, group_by)):
                groups[system, group_by, name].append(result)
    return groups


def _row(columns: Sequence[str], *values: Any) -> dict[str, Any]:
    return dict(zip(columns, values, strict=True))
