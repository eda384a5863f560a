"""The system `rallyarb_plus`."""

import math
from collections.abc import Collection
from typing import Literal

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.bodies import align_bodies
from rallyflow.events.event import Event, Events
from rallyflow.events.plus.candidates import Candidate, propose
from rallyflow.events.plus.cleaning import sightings
from rallyflow.events.plus.evidence import read_chances
from rallyflow.events.plus.features import Path
from rallyflow.events.plus.flights import Meeting, meet
from rallyflow.events.plus.hitters import consult_players
from rallyflow.events.plus.sequence import arbitrate, confidence
from rallyflow.events.settings import RallyArbPlusSettings
from rallyflow.events.takes import MIN_SIGHTINGS, takes
from rallyflow.players.poses import PlayerPoses

Part = Literal["cleaning", "second look", "order", "flights"]

VIEWS = (2, 4)
"""Windows over each moment in the first look, which only finds decoys, and in the second."""
MIN_ON_BALL = 0.3
"""A point that is less likely than this to be the ball is left out of the second look."""
FIT_DOUBT = 2.0
"""The flights' own estimate of their timing error is too small by about this factor, as parabolas are not exact."""
FIT_FLOOR_SECONDS = 0.008


def decode(
    track: BallTrack,
    poses: PlayerPoses | None,
    settings: RallyArbPlusSettings,
    threads: int = 1,
    without: Collection[Part] = (),
) -> Events:
    """Find the bounces and hits. `without` switches parts off, to measure what each is worth."""
    events = [event for take in takes(track) for event in _decode_take(take, poses, settings, threads, without)]
    return Events(track.fps, tuple(event for event in events if settings.dead_bounces or event.tag != "dead"))


def _decode_take(
    take: BallTrack, poses: PlayerPoses | None, settings: RallyArbPlusSettings, threads: int, without: Collection[Part]
) -> list[Event]:
    kept = take.detected if "cleaning" in without else sightings(take)
    path = Path(take.time, take.xy / take.width, take.height / take.width)[kept]
    if len(path.time) >= MIN_SIGHTINGS and "second look" not in without:
        first_look = read_chances(path, VIEWS[0], threads)
        path = path[np.interp(path.time, first_look.time, first_look.on_ball) >= MIN_ON_BALL]
    if len(path.time) < MIN_SIGHTINGS:
        return []
    bodies = align_bodies(take, poses)
    candidates = [
        consult_players(candidate, take, path, bodies)
        for candidate in propose(read_chances(path, VIEWS[1], threads))
        if take.time[0] <= candidate.time <= take.time[-1]
    ]
    if "order" in without:
        chosen = [pair for candidate in candidates for pair in arbitrate([candidate], settings.min_confidence)]
    else:
        chosen = arbitrate(candidates, settings.min_confidence)
    times = [-math.inf, *(candidate.time for candidate, _ in chosen), math.inf]
    events = []
    for (candidate, kind), previous, following in zip(chosen, times, times[2:], strict=False):
        meeting = None if "flights" in without else meet(path, candidate.time, previous, following)
        events.append(_event(take, path, candidate, kind, meeting))
    return sorted(events, key=lambda event: event.frame)


def _event(take: BallTrack, path: Path, candidate: Candidate, kind: str, meeting: Meeting | None) -> Event:
    time, point = candidate.time, path.at(np.array([candidate.time]))[0]
    if meeting:
        fit_variance = (FIT_DOUBT * meeting.spread) ** 2 + FIT_FLOOR_SECONDS**2
        time += (meeting.time - time) * candidate.spread**2 / (candidate.spread**2 + fit_variance)
        point = meeting.point
    row = _nearest(take.time, time)
    x, y = (point * take.width).round(1).tolist()
    side = kind.split()[0]
    return Event(
        frame=take.first_frame + row,
        time=float(take.time[row]),
        label=candidate.label,
        x=x,
        y=y,
        player=(candidate.player or side) if candidate.label == "H" else None,
        confidence=round(confidence(candidate, kind), 3),
        evidence={
            "contact_time": round(time, 4),
            "time_spread": round(candidate.spread, 4),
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
