"""Each hit's flight in 3D, and what it measures."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.contact_hypotheses import MIN_POINTS, NET_SD, OUTLIER_SDS, Shot, explain, explain_opening
from rallyflow.events.flight.contacts import Contact, Kind
from rallyflow.events.flight.hitters import Hitter, find_hitters
from rallyflow.events.flight.joining import join
from rallyflow.events.flight.observations import Observations
from rallyflow.events.flight.trajectory import Trajectory
from rallyflow.events.rallies import follows_bounce, group_rallies, is_marked_serve
from rallyflow.geometry.vectors import length
from rallyflow.players.poses import PlayerPoses
from rallyflow.tennis import net_height

EVENT_SD_S = 0.02
"""How far an event is from its contact."""
EVENT_SD_FRAMES = 0.6
"""The same, where frames are so far apart that this is more."""
USUAL_NOISE = 0.6
"""Of `court.pixel_error`: the error of a detection with which accounts of a shot are compared."""
LEAST_NOISE = 0.15
"""Of the same: the least error that a detection is taken to have, however well the flight fits."""
SERVE_HEIGHT = 2.0
SERVE_DEPTH = 10.0
"""Metres up and from the net beyond which a hit that answers no shot is a serve."""
UNDERARM_HEIGHT = 1.6
"""Metres. A serve that seems to be hit from lower than this is not held to a serve's usual place."""
HALF_VOLLEY_HEIGHT = 0.15
"""Metres. A volley from lower than this is a bounce and a hit that came too close together to be told apart."""
HALF_VOLLEY_SD = np.array([0.2, 0.6])
"""Metres between those two."""
SLOWEST = 2.0
FASTEST = 75.0
"""Metres a second outside which a fit is of no shot. The fastest serve on record had 73."""
FURTHEST = 22.0
"""Metres from the net to the wall of the largest arena."""
MAX_SPEED_SD = 0.2
"""Of the speed. A flight that is known less well than this is not known."""
MODEL_SD = 0.01
"""Of the speed: what the model leaves out, such as gusts and the decay of spin."""
MIN_EXPLAINED = 0.6
"""The share of its detections that a flight must pass near."""


@dataclass(frozen=True)
class Landing:
    time: float
    place: np.ndarray
    """(2,) metres."""
    sd: np.ndarray


@dataclass(frozen=True)
class Flight:
    """From a racket to the next contact, in metres and seconds."""

    hit: np.ndarray
    """(3,) where the racket met the ball."""
    speed: float
    speed_sd: float
    net_clearance: float
    """NaN where the ball did not come to the net."""
    ending: Kind
    landing: Landing | None
    is_serve: bool
    slot: int | None
    """The hitter's, in `PlayerPoses`."""
    path: Trajectory
    """With the neighbours that it was joined to."""
    knot: int
    """The hit's, in that path."""


def fit_flights(
    events: Events,
    track: BallTrack,
    cameras: CourtCameras,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    time_sds: Mapping[int, float] | None = None,
) -> dict[int, Flight]:
    """The flight of each hit that has a credible one, by the hit's frame.

    `time_sds` has, by frame too, the seconds by which a decoder doubts a hit's time.
    """
    if not len(track) or not len(seen := Observations.of(track, cameras)):
        return {}
    cuts = sorted(track.time[row] for cut in track.cuts if 0 <= (row := cut - track.first_frame) < len(track))
    starts = [-np.inf, *cuts]
    stops = sorted([*cuts, *(event.time for event in events.events if event.label == "H"), np.inf])
    time_sd = max(EVENT_SD_S, EVENT_SD_FRAMES / track.fps)
    flights = {}
    for rally in group_rallies(events, track.cuts):
        hits = [event for event in rally if event.label == "H"]
        hitters = [find_hitters(hit, track, cameras, poses) for hit in hits]
        start, end = starts[bisect_right(starts, hits[0].time) - 1], stops[bisect_right(stops, hits[-1].time)]
        shots = _shots(rally, hitters, end, [np.hypot(time_sd, (time_sds or {}).get(hit.frame, 0)) for hit in hits])
        for index, flight in _fit_rally(rally, shots, seen.between(start, end), settings.pixel_error):
            hitter = hitters[index].get(flight.path.contacts[flight.knot].side)
            flights[hits[index].frame] = replace(flight, slot=hitter.slot if hitter else None)
    return flights


def _shots(
    rally: Sequence[Event], hitters: list[dict[int, Hitter]], end: float, time_sds: list[float]
) -> Iterator[Shot]:
    hits = [event for event in rally if event.label == "H"]
    bounces = [event.time for event in rally if event.label == "B"]
    contacts = []
    for hit, by_side, time_sd in zip(hits, hitters, time_sds, strict=True):
        place = "opening" if hit is hits[0] and not follows_bounce(hit, rally) else "stroke"
        stances = {side: hitter.stance for side, hitter in by_side.items()}
        expected = {side: Contact.expected("hit", side, hit.time, time_sd, place) for side in (-1, 1)}
        contacts.append({side: replace(each, stance=stances.get(side)) for side, each in expected.items()})
    for contact, reply in zip(contacts, [*contacts[1:], None], strict=True):
        stop = reply[1].time if reply else end
        between = bounces[bisect_right(bounces, contact[1].time) : bisect_right(bounces, stop)]
        yield Shot(contact, tuple(between), reply, stop)


def _fit_rally(
    rally: Sequence[Event], shots: Iterator[Shot], seen: Observations, pixel_error: float
) -> Iterator[tuple[int, Flight]]:
    """The index of each hit that has a flight, and that flight."""
    noise = USUAL_NOISE * pixel_error
    paths: list[Trajectory | None] = []
    serves = []
    for hit, shot in zip((event for event in rally if event.label == "H"), shots, strict=True):
        path = (explain if paths else explain_opening)(shot, seen, noise)
        path = path if path and _is_credible(path, 0, noise) else None
        is_answer = bool(paths and paths[-1] and paths[-1].contacts[-1].kind == "hit") or follows_bounce(hit, rally)
        y, z = path.knots[0, 2:4] if path and not is_answer else (0, 0)
        serves.append(is_marked_serve(hit) or bool(z > SERVE_HEIGHT and abs(y) > SERVE_DEPTH and not hit.stroke))
        if path and serves[-1] and z > UNDERARM_HEIGHT:
            path = replace(path, contacts=(path.contacts[0].at("serve"), *path.contacts[1:]))
        paths.append(path)
    for index, (path, knot) in join(paths, seen, LEAST_NOISE * pixel_error).items():
        flight = _measure(path, knot, serves[index])
        if _is_credible(path, knot, noise) and flight.speed_sd < MAX_SPEED_SD * flight.speed:
            yield index, flight


def _is_credible(path: Trajectory, knot: int, noise: float) -> bool:
    """Whether the arc from a knot can be a shot's: by its ends and its speed, and near enough of its detections."""
    (start, _, first_y), (end, _, last_y) = path.knots[knot : knot + 2, :3]
    errors = length(path.errors[slice(*path.seen.time.searchsorted((start, end)))])
    is_explained = np.sum(errors < OUTLIER_SDS * noise) >= max(MIN_POINTS, MIN_EXPLAINED * len(errors))
    side, (x, _, z) = path.contacts[knot].side, path.knots[knot + 1, 1:4]
    ending = path.contacts[knot + 1].kind
    if ending == "net" and z > net_height(x) + 3 * NET_SD:
        return False
    if abs(first_y) > FURTHEST or (ending != "open" and abs(last_y) > FURTHEST):
        return False
    is_forward = side * first_y > max(side * last_y, 0)
    return bool(is_explained and is_forward and SLOWEST < path.arcs.speed[knot, 0] < FASTEST)


def _measure(path: Trajectory, knot: int, is_serve: bool) -> Flight:
    speeds, speed_sds = path.estimate(path.arcs.speed)
    ending, end = path.contacts[knot + 1].kind, path.knots[knot + 1]
    landing = Landing(end[0], end[1:3], path.knot_sds[knot + 1, 1:3]) if ending == "bounce" else None
    if ending == "hit" and end[3] < HALF_VOLLEY_HEIGHT:
        ending, landing = "bounce", Landing(end[0], end[1:3], np.hypot(path.knot_sds[knot + 1, 1:3], HALF_VOLLEY_SD))
    return Flight(
        hit=path.knots[knot, 1:4],
        speed=float(speeds[knot]),
        speed_sd=float(np.hypot(speed_sds[knot], MODEL_SD * speeds[knot])),
        net_clearance=float(path.arcs.net_clearance[knot, 0]),
        ending=ending,
        landing=landing,
        is_serve=is_serve,
        slot=None,
        path=path,
        knot=knot,
    )
