"""The tables that compare a study's event detectors, pooled from their matches with the annotations."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rallyflow.errors import warn
from rallyflow.evaluation.bootstrap import MIN_CLIPS, difference_interval, difference_p_value, f1_interval
from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import Matches
from rallyflow.events.event import LABEL_NAMES

GROUP = ("system", "group_by", "group")
SCORE_COLUMNS = (
    *(*GROUP, "label", "tp", "fp", "fn", "precision", "recall", "f1", "f1_low", "f1_high", "offset_s"),
    "clips_started_from",
)
CONFUSION_COLUMNS = (*GROUP, "clips", "hit_as_bounce", "bounce_as_hit", "spurious", "missed", "ignored")
SWEEP_COLUMNS = ("system", "tolerance_s", "label", "f1")
OFFSET_COLUMNS = ("system", "clip", "label", "offset_s")
DIFFERENCE_COLUMNS = (
    *("system", "baseline", "group_by", "group", "label"),
    *("clips", "difference", "low", "high", "p_value"),
)

SWEEP_S = (0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
"""The timing tolerances in seconds at which event F1 is also computed, denser where it still rises quickly."""

Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Result:
    """One event detector's predictions on one clip, matched to the annotations."""

    system: str
    clip: str
    matches: Matches
    split: str | None = None
    camera: str | None = None

    @property
    def is_favoured(self) -> bool:
        """Whether a clip's annotations were made by correcting this detector's events, which biases its score up."""
        return self.matches.started_from == self.system


def scores(results: Sequence[Result], ignore_tags: Collection[str], seed: int) -> Rows:
    """Table rows by detector, group of clips and event class: pooled counts, and F1 with a 95% confidence interval."""
    for heading, group in _groups(results):
        for label, name in LABEL_NAMES.items():
            clips = [count(result.matches, label, ignore_tags) for result in group]
            pooled = sum(clips, Counts())
            low, high = f1_interval(clips, seed)
            figures = {figure: getattr(pooled, figure) for figure in ("tp", "fp", "fn", "precision", "recall", "f1")}
            figures |= {"f1_low": low, "f1_high": high, "offset_s": pooled.offset_s}
            if _has_partial(group):
                figures |= dict.fromkeys(("precision", "f1", "f1_low", "f1_high"), math.nan)
            yield heading | {"label": name, **figures, "clips_started_from": sum(each.is_favoured for each in group)}


def confusions(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    """Table rows by detector and group of clips: the counts of confused, spurious, missed and ignored events."""
    for heading, group in _groups(results):
        matches = [match for result in group for match in result.matches.matches]
        verdicts = Counter(match.verdict(ignore_tags) for match in matches)
        confused = Counter(match.event.label for match in matches if match.verdict(ignore_tags) == "confused")
        yield heading | {
            "clips": len(group),
            "hit_as_bounce": confused["H"],
            "bounce_as_hit": confused["B"],
            "spurious": verdicts["spurious"],
            "missed": verdicts["missed"],
            "ignored": verdicts["ignored"],
        }


def offsets(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    """A table row for each correctly detected event: the seconds by which it is later than its annotation."""
    for result in results:
        for match in result.matches.matches:
            if match.offset is not None and match.verdict(ignore_tags) == "correct":
                heading = {"system": result.system, "clip": result.clip, "label": LABEL_NAMES[match.event.label]}
                yield heading | {"offset_s": match.offset / result.matches.fps}


def sweep(results: Sequence[Result], ignore_tags: Collection[str]) -> Rows:
    """Table rows by detector, timing tolerance and event class: the F1 over all clips, matched at that tolerance."""
    for system, tolerance in itertools.product(_systems(results), SWEEP_S):
        own = [result for result in results if result.system == system]
        if _has_partial(own):
            continue
        clips = [result.matches.at_tolerance(tolerance) for result in own]
        for label, name in LABEL_NAMES.items():
            pooled = sum((count(matches, label, ignore_tags) for matches in clips), Counts())
            yield {"system": system, "tolerance_s": tolerance, "label": name, "f1": pooled.f1}


def differences(results: Sequence[Result], ignore_tags: Collection[str], seed: int) -> Rows:
    """Table rows by pair of detectors, group of clips and event class: their difference in F1 on shared clips."""
    for system, baseline in itertools.combinations(_systems(results), 2):
        others = {result.clip: result for result in results if result.system == baseline}
        shared = [result for result in results if result.system == system and result.clip in others]
        for heading, group in _groups(shared):
            if _has_partial([*group, *(others[result.clip] for result in group)]):
                continue
            for label, name in LABEL_NAMES.items():
                first = [count(result.matches, label, ignore_tags) for result in group]
                second = [count(others[result.clip].matches, label, ignore_tags) for result in group]
                difference = sum(first, Counts()).f1 - sum(second, Counts()).f1
                low, high = difference_interval(first, second, seed)
                figures = {"clips": len(group), "difference": difference, "low": low, "high": high}
                figures["p_value"] = difference_p_value(first, second, seed)
                yield heading | {"baseline": baseline, "label": name, **figures}


def warn_of_thin_evidence(results: Sequence[Result]) -> None:
    """Warn of a detector with too few clips, with other clips than the rest, or whose events seeded the annotations."""
    clips = Counter(result.system for result in results)
    if few := [system for system, number in clips.items() if number < MIN_CLIPS]:
        warn(f"Too few clips for a bootstrap interval of {', '.join(few)}: annotate at least {MIN_CLIPS}.")
    if any(number < len({result.clip for result in results}) for number in clips.values()):
        warn("The systems were not all scored on the same clips. Compare them by their paired differences.")
    for system, number in Counter(result.system for result in results if result.is_favoured).items():
        warn(
            f"The annotations of {number} of {clips[system]} clips were started from the events of {system}. "
            "They favour it: its score is higher than against independent annotations."
        )


def _has_partial(results: Sequence[Result]) -> bool:
    """Whether any of these results is on a partly annotated clip, so that their precision and F1 are unknown."""
    return any(result.matches.is_partial for result in results)


def _systems(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(result.system for result in results))


def _groups(results: Sequence[Result]) -> Iterator[tuple[dict[str, Any], list[Result]]]:
    """Each detector's results, grouped as all clips and by split, camera and clip, with each group's heading cells.

    Clips are in order of name, so that the order of a sheet's rows changes no interval.
    """
    in_order = sorted(results, key=lambda result: result.clip)
    for system, group_by in itertools.product(_systems(results), ("all", "split", "camera", "clip")):
        groups = defaultdict(list)
        for result in in_order:
            name = "all" if group_by == "all" else getattr(result, group_by)
            if result.system == system and name:
                groups[name].append(result)
        for name, group in groups.items():
            yield {"system": system, "group_by": group_by, "group": name}, group
