"""Group events into rallies."""

from bisect import bisect_right
from collections.abc import Sequence

from rallyflow.events.event import Event, Events

COLUMNS = ("rally", "start", "end", "shots", "tempo")
PAUSE = 3.5
"""Seconds without a contact that end a rally. The highest lob stays up for about 3."""


def group_rallies(events: Events, cuts: Sequence[int] = ()) -> list[list[Event]]:
    """Runs of events with at least one hit. A pause, a cut, a serve or a dead ball ends a rally."""
    cuts = sorted(cuts)
    runs: list[list[Event]] = []
    last = None
    for event in events.events:
        if (
            last is None
            or event.time - last.time > PAUSE
            or bisect_right(cuts, event.frame) != bisect_right(cuts, last.frame)
            or (event.label == "H" and (last.tag == "dead" or event.tag == "serve" or event.evidence.get("serve")))
        ):
            runs.append([])
        runs[-1].append(event)
        last = event
    return [run for run in runs if any(event.label == "H" for event in run)]


def rally_rows(events: Events, cuts: Sequence[int] = ()) -> list[dict[str, float | None]]:
    """Each rally's number from 1, start and end in seconds, shots, and tempo in shots a minute (None for one shot)."""
    rows: list[dict[str, float | None]] = []
    for number, rally in enumerate(group_rallies(events, cuts), start=1):
        hits = [event.time for event in rally if event.label == "H"]
        tempo = round(60 * (len(hits) - 1) / (hits[-1] - hits[0]), 1) if hits[-1] > hits[0] else None
        start, end = round(rally[0].time, 3), round(rally[-1].time, 3)
        rows.append(dict(zip(COLUMNS, (number, start, end, len(hits), tempo), strict=True)))
    return rows
