"""Group events into rallies."""

from bisect import bisect_right
from collections.abc import Sequence

from rallyflow.events.event import Event, Events

COLUMNS = ("rally", "start", "end", "shots", "tempo")
PAUSE_S = 3.5
"""Time without a contact that ends a rally. The highest lob stays up for about 3 s."""
TOSS_S = 1.0
"""The least time from a server's last bounce of the ball to the serve."""


def group_rallies(events: Events, cuts: Sequence[int] = ()) -> list[list[Event]]:
    """Runs of events with at least one hit. `cuts` are the frames that start a new segment of the video."""
    cuts = sorted(cuts)
    runs: list[list[Event]] = []
    for event in events.events:
        if not runs or _starts_rally(event, runs[-1][-1], cuts):
            runs.append([])
        runs[-1].append(event)
    return [run for run in runs if any(event.label == "H" for event in run)]


def _starts_rally(event: Event, before: Event, cuts: Sequence[int]) -> bool:
    """Whether a pause or a cut lies before the event, or it is a serve, or a hit of a dead ball."""
    if event.time - before.time > PAUSE_S or bisect_right(cuts, event.frame) != bisect_right(cuts, before.frame):
        return True
    return event.label == "H" and (is_marked_serve(event) or before.tag == "dead")


def is_marked_serve(event: Event) -> bool:
    """Whether an annotator or a decoder took a hit for a serve."""
    return "serve" in (event.tag, event.stroke) or bool(event.evidence.get("serve"))


def follows_bounce(hit: Event, rally: Sequence[Event]) -> bool:
    """Whether the ball came to a hit straight from the ground, so that it is no serve."""
    return any(event.label == "B" and 0 < hit.time - event.time < TOSS_S for event in rally)


def rally_rows(events: Events, cuts: Sequence[int] = ()) -> list[dict[str, float | None]]:
    """Each rally's number from 1, start and end in seconds, shots, and tempo in shots a minute (None for one shot)."""
    rows: list[dict[str, float | None]] = []
    for number, rally in enumerate(group_rallies(events, cuts), start=1):
        hits = [event.time for event in rally if event.label == "H"]
        tempo = round(60 * (len(hits) - 1) / (hits[-1] - hits[0]), 1) if hits[-1] > hits[0] else None
        span = {"start": round(rally[0].time, 3), "end": round(rally[-1].time, 3)}
        rows.append({"rally": number, **span, "shots": len(hits), "tempo": tempo})
    return rows
