"""Inter-annotator agreement on a clip's bounces and hits."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import Matches, is_tagged
from rallyflow.events.event import LABEL_NAMES

AGREEMENT_COLUMNS = (
    *("group_by", "group", "view", "bounce_f1", "hit_f1"),
    *("matched", "exact_rate", "mean_abs", "max_abs", "n_a1", "n_a2"),
)


def agreement(clips: Mapping[str, Matches], ignore_tags: Collection[str]) -> Iterator[dict[str, Any]]:
    """Table rows of two annotators' agreement, pooled and by clip: F1 of the second, and timing offsets in frames."""
    groups = {("all", "all"): list(clips.values())} | {("clip", clip): [matches] for clip, matches in clips.items()}
    for (group_by, group), members in groups.items():
        for view, tags in {"all": (), "untagged": ignore_tags}.items():
            kept = [_without_tagged(matches, tags) for matches in members]
            yield {"group_by": group_by, "group": group, "view": view} | _figures(kept)


def _without_tagged(clip: Matches, tags: Collection[str]) -> Matches:
    """A clip's pairs of two annotators' events, without those to which either gave one of `tags`."""
    kept = (match for match in clip.matches if not is_tagged(match.annotated, tags))
    return Matches(clip.fps, tuple(match for match in kept if not is_tagged(match.predicted, tags)))


def _figures(clips: Sequence[Matches]) -> dict[str, Any]:
    matches = [match for clip in clips for match in clip.matches]
    distances = [abs(match.offset) for match in matches if match.offset is not None]
    f1 = {name: sum((count(clip, label, ()) for clip in clips), Counts()).f1 for label, name in LABEL_NAMES.items()}
    return {
        "bounce_f1": f1["bounce"],
        "hit_f1": f1["hit"],
        "matched": len(distances),
        "exact_rate": distances.count(0) / len(distances) if distances else None,
        "mean_abs": fmean(distances) if distances else None,
        "max_abs": max(distances, default=None),
        "n_a1": sum(match.annotated is not None for match in matches),
        "n_a2": sum(match.predicted is not None for match in matches),
    }
