"""The system `rallyarb_plus`: clean the track, read it with the network, arbitrate, and time each contact."""

import math
from collections.abc import Collection
from typing import Literal

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.errors import warn
from rallyflow.events.bodies import align_bodies
from rallyflow.events.event import Event, Events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate, propose
from rallyflow.events.systems.rallyarb_plus.cleaning import sightings
from rallyflow.events.systems.rallyarb_plus.evidence import look_once, look_twice
from rallyflow.events.systems.rallyarb_plus.features import Path
from rallyflow.events.systems.rallyarb_plus.flights import Meeting, meet
from rallyflow.events.systems.rallyarb_plus.hitters import consult_players
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate
from rallyflow.events.takes import MIN_SIGHTINGS, takes
from rallyflow.players.poses import PlayerPoses

Part = Literal["cleaning", "decoys", "order", "flights"]

MIN_FPS = 20
"""The network has learnt from 24 to 60 frames a second."""
LEAVING_SECONDS = 0.04
"""A hit shows only in the flight after it, and a ball fresh off the racket is first seen about this much later."""
LATE_FRAMES = 0.25
"""People mark the first frame that shows a contact, which on average is this much later than the nearest one."""


def decode(
    track: BallTrack,
    poses: PlayerPoses | None,
    settings: RallyArbPlus,
    threads: int = 1,
    *,
    without: Collection[Part] = (),
) -> Events:
    """Find the bounces and hits. `without` switches parts off, to measure what each is worth."""
    if track.fps < MIN_FPS:
        warn(f"At {track.fps:g} frames a second, many bounces and hits will be missed. Film at 24 or more.")
    events = [event for take in takes(track) for event in _decode_take(take, poses, settings, threads, without)]
    return Events(track.fps, tuple(event for event in events if settings.dead_bounces or event.tag != "dead"))


def _decode_take(
    take: BallTrack, poses: PlayerPoses | None, settings: RallyArbPlus, threads: int, without: Collection[Part]
) -> list[Event]:
    kept = take.detected if "cleaning" in without else sightings(take)
    path = Path(take.time, take.xy / take.width, take.height / take.width)[kept]
    if len(path.time) < MIN_SIGHTINGS:
        return []
    path, chances = (path, look_once(path, threads)) if "decoys" in without else look_twice(path, threads)
    if len(path.time) < MIN_SIGHTINGS:
        return []
    bodies = align_bodies(take, poses)
    candidates = [
        consult_players(candidate, take, path, bodies) for candidate in propose(chances) if _is_seen(candidate, path)
    ]
    groups = [[candidate] for candidate in candidates] if "order" in without else [candidates]
    chosen = [pair for group in groups for pair in arbitrate(group, settings.min_confidence)]
    times = [-math.inf, *(candidate.time for candidate, _ in chosen), math.inf]
    events = []
    for (candidate, kind), previous, following in zip(chosen, times, times[2:], strict=False):
        meeting = None if "flights" in without else meet(path, candidate.time, candidate.spread, previous, following)
        events.append(_event(take, path, candidate, kind, meeting))
    return sorted(events, key=lambda event: event.frame)


def _is_seen(candidate: Candidate, path: Path) -> bool:
    """Before the first sighting and after the last, the network only says what is usual."""
    delay = LEAVING_SECONDS if candidate.label == "H" else 0.0
    return bool(path.time[0] < candidate.time + delay < path.time[-1])


def _event(take: BallTrack, path: Path, candidate: Candidate, kind: str, meeting: Meeting | None) -> Event:
    estimate = meeting or candidate
    time, spread = max(estimate.time, float(path.time[0])), estimate.spread
    point = meeting.point if meeting else path.at(np.array([time]))[0]
    x, y = (point * take.width).round(1).tolist()
    row, side = _nearest(take.time, time + LATE_FRAMES / take.fps), kind.split()[0]
    return Event(
        frame=take.first_frame + row,
        time=float(take.time[row]),
        label=candidate.label,
        x=x,
        y=y,
        player=candidate.hitter(side) if candidate.label == "H" else None,
        confidence=round(candidate.confidence(kind), 3),
        evidence={
            "contact_time": round(time, 4),
            "time_spread": round(spread, 4),
            "nearest_sighting": round(abs(float(path.time[_nearest(path.time, time)]) - time), 3),
            "flight_scatter": round(meeting.scatter * take.width, 2) if meeting else None,
            "contact_distance": None if candidate.contact is None else round(candidate.contact, 2),
            "serve": candidate.serve,
        },
        tag="dead" if side == "dead" else None,
    )


def _nearest(times: np.ndarray, time: float) -> int:
    after = int(np.clip(np.searchsorted(times, time), 1, len(times) - 1))
    return after - int(time - times[after - 1] < times[after] - time)
