"""Score ball tracks against labelled positions, per clip and pooled."""

from collections.abc import Iterable, Iterator
from typing import Any

from rallyflow.ball import scoring
from rallyflow.ball.track import BallLabels, BallTrack

COLUMNS = ("group_by", "group", *scoring.COLUMNS)


def track_scores(clips: Iterable[tuple[str, BallTrack, BallLabels]]) -> Iterator[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"group_by": "clip", "group": clip} | row
        for clip, track, labels in clips
        for row in scoring.score_track(track, labels)
    ]
    for tolerance in scoring.TOLERANCES:
        counts = (sum(row[name] for row in rows if row["tolerance"] == tolerance) for name in ("tp", "fp", "fn"))
        yield {"group_by": "all", "group": "all"} | scoring.score_counts(tolerance, *counts)
    yield from rows
