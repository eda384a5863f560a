"""How well two annotators agree."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import Match, Matches
from rallyflow.events.event import LABEL_NAMES

AGREEMENT_COLUMNS = (
    *("group_by", "group", "view", "bounce_f1", "hit_f1"),
    *("matched", "exact_rate", "mean_abs", "max_abs", "n_a1", "n_a2"),
)


def agreement(clips: Mapping[str, Matches], ignore_tags: Collection[str]) -> Iterator[dict[str, Any]]:
    """Pooled and per clip, with the second annotator in the place of a detector. Distances are in frames."""
    groups = {("all", "all"): list(clips.values())} | {("clip", clip): [matches] for clip, matches in clips.items()}
    for (group_by, group), members in groups.items():
        for view, tags in {"all": (), "untagged": ignore_tags}.items():
            kept = [Matches(clip.fps, tuple(m for m in clip.matches if not _tagged(m, tags))) for clip in members]
            yield {"group_by": group_by, "group": group, "view": view} | _figures(kept)


def _tagged(match: Match, tags: Collection[str]) -> bool:
    return any(event and event.tag in tags for event in (match.annotated, match.predicted))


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
