"""Group events into rallies."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rallyflow.errors import warn
from rallyflow.events.event import Event, Events

if TYPE_CHECKING:
    from rallyflow.ball.track import BallTrack

COLUMNS = ("rally", "start", "end", "shots", "tempo", "ball_coverage")
PAUSE_S = 3.5
"""Seconds without a contact that end a rally. The highest lob stays up for about 3 s."""
TOSS_S = 1.0
"""The least seconds from a server's last bounce of the ball to the serve."""
FLIGHT_S = 0.3
"""Seconds after a rally's last hit for which the ball should still be seen."""
NAMED_RALLIES = 8
"""The most rallies that one warning of poor ball coverage names. rallies.csv has them all."""


def group_rallies(events: Events, cuts: Sequence[int] = ()) -> list[list[Event]]:
    """Group events into rallies, each with at least one hit. `cuts` are the frames that follow the video's cuts."""
    return [run for run in group_runs(events, cuts) if any(event.label == "H" for event in run)]


def group_runs(events: Events, cuts: Sequence[int] = ()) -> list[list[Event]]:
    """Group events into runs with no pause or cut: the rallies, and the runs of bounces that have no hit."""
    cuts = sorted(cuts)
    runs: list[list[Event]] = []
    for event in events.events:
        if not runs or _starts_rally(event, runs[-1][-1], cuts):
            runs.append([])
        runs[-1].append(event)
    return runs


def _starts_rally(event: Event, before: Event, cuts: Sequence[int]) -> bool:
    """Whether an event starts a rally: after a pause or a cut, or as a serve, or as a hit of a dead ball."""
    if event.time - before.time > PAUSE_S or bisect_right(cuts, event.frame) != bisect_right(cuts, before.frame):
        return True
    return event.label == "H" and (is_marked_serve(event) or before.tag == "dead")


def is_marked_serve(event: Event) -> bool:
    """Whether an annotator or a decoder took a hit for a serve."""
    return "serve" in (event.tag, event.stroke) or bool(event.evidence.get("serve"))


def follows_bounce(hit: Event, rally: Sequence[Event]) -> bool:
    """Whether the ball came to a hit straight from the ground, so that it is no serve."""
    return any(event.label == "B" and 0 < hit.time - event.time < TOSS_S for event in rally)


def rally_rows(events: Events, track: "BallTrack | None" = None) -> list[dict[str, float | None]]:
    """Each rally's number from 1, start and end in seconds, shots, and tempo in shots a minute (None for one shot).

    `ball_coverage` is the share of its frames in which the ball was detected.
    """
    return describe_rallies(dict(enumerate(group_rallies(events, track.cuts if track else ()), start=1)), track)


def describe_rallies(
    rallies: Mapping[int, Sequence[Event]], track: "BallTrack | None"
) -> list[dict[str, float | None]]:
    """A table row for each of these numbered rallies: start, end, shots, tempo and ball coverage."""
    rows: list[dict[str, float | None]] = []
    for number, rally in rallies.items():
        hits = [event.time for event in rally if event.label == "H"]
        tempo = round(60 * (len(hits) - 1) / (hits[-1] - hits[0]), 1) if hits[-1] > hits[0] else None
        span = {"start": round(rally[0].time, 3), "end": round(rally[-1].time, 3)}
        played = track and track.between(rally[0].time, max(rally[-1].time, hits[-1] + FLIGHT_S))
        coverage = round(float(played.detected.mean()), 2) if played else None
        rows.append({"rally": number, **span, "shots": len(hits), "tempo": tempo, "ball_coverage": coverage})
    return rows


def check_rally_coverage(rows: Sequence[dict[str, float | None]], min_coverage: float) -> None:
    """Warn of the rallies, as `rally_rows` gives them, whose ball was detected in under `min_coverage` of frames."""
    poor = [
        f"{row['rally']} ({share:.0%}, from {row['start']:.1f} s)"
        for row in rows
        if (share := row["ball_coverage"]) is not None and share < min_coverage
    ]
    if poor:
        more = f" and {len(poor) - NAMED_RALLIES} more" if len(poor) > NAMED_RALLIES else ""
        warn(
            f"The ball's coverage is poor in {'rallies' if len(poor) > 1 else 'rally'} "
            f"{', '.join(poor[:NAMED_RALLIES])}{more}, so events there may be missing or mistimed. Check them."
        )
