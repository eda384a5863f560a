"""The rows of rallies.csv and bounces.csv, from a clip's decoded play."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.corrections import ANNOTATIONS, SAME_EVENT_S, Play
from rallyflow.events.event import Event, Events
from rallyflow.events.rallies import PAUSE_S
from rallyflow.match.evidence import INFERRED
from rallyflow.match.points import Match
from rallyflow.shots.bounces import SAME_BOUNCE_S, bounces_of, locate_bounce, lone_bounce


def played_rallies(match: Match) -> dict[int, list[Event]]:
    """The hits and bounces of each decoded rally, by its number in shots.csv."""
    rallies: dict[int, list[Event]] = {}
    for number, shots in groupby(match.shots, lambda shot: shot.rally):
        for shot in shots:
            rallies.setdefault(number, []).append(Event(shot.frame, shot.time, "H"))
            if shot.bounce_frame is not None and shot.bounce_time is not None:
                rallies[number].append(Event(shot.bounce_frame, shot.bounce_time, "B"))
    return rallies


def found_in(rallies: Mapping[int, list[Event]], found: Events) -> dict[int, list[Event]]:
    """A detector's hits and bounces during each of the given rallies, for the rallies in which it found a hit."""
    times = [event.time for event in found.events]
    during = {
        number: list(
            found.events[
                bisect_left(times, rally[0].time - SAME_EVENT_S) : bisect_right(times, rally[-1].time + SAME_EVENT_S)
            ]
        )
        for number, rally in rallies.items()
    }
    return {number: events for number, events in during.items() if any(event.label == "H" for event in events)}


def bounce_rows(
    match: Match, play: Play, track: BallTrack | None, cameras: CourtCameras, pixel_error: float
) -> Iterator[dict[str, Any]]:
    """The rows of bounces.csv: each shot's landing, each annotated bounce, and all bounces of a clip with no hit.

    A bounce near a hit that is no shot's landing, such as a fault's second one, is `dead` and has no line call.
    """
    rows = [*bounces_of(match.shots)]
    landings = sorted(row["time"] for row in rows)
    hits = [event.time for event in play.events.events if event.label == "H"]
    for event in play.events.events:
        is_listed = event.label == "B" and not event.tag and (not hits or play.source_of(event) == ANNOTATIONS)
        if is_listed and not _is_any_within(landings, event.time - SAME_BOUNCE_S, event.time + SAME_BOUNCE_S):
            row = lone_bounce(event, locate_bounce(event, track, cameras, pixel_error), match.lines)
            is_dead = _is_any_within(hits, event.time - 2 * PAUSE_S, event.time + PAUSE_S)
            rows.append(row | {"margin_m": None, "call": "dead"} if is_dead else row)
    for row in sorted(rows, key=lambda row: row["frame"]):
        yield row | {"source": play.sources.get((row["frame"], "B"), INFERRED)}


def _is_any_within(rising: list[float], low: float, high: float) -> bool:
    return bisect_left(rising, low) < bisect_right(rising, high)
