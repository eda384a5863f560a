"""Each hit's flight in 3D, and what it measures."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.contact_hypotheses import MIN_POINTS, NET_SD, OUTLIER_SDS, Shot, explain, explain_opening
from rallyflow.events.flight.contacts import Contact
from rallyflow.events.flight.flights import Flight, Flights
from rallyflow.events.flight.hitters import Hitter, find_hitters
from rallyflow.events.flight.joining import join
from rallyflow.events.flight.observations import Observations
from rallyflow.events.flight.trajectory import Trajectory
from rallyflow.events.rallies import follows_bounce, group_rallies, is_marked_serve
from rallyflow.geometry.vectors import length
from rallyflow.players.poses import NOBODY, PlayerPoses
from rallyflow.tennis import BALL_RADIUS, GRAVITY, net_height

EVENT_SD_S = 0.02
EVENT_SD_FRAMES = 0.6
"""The standard deviation of an event's time about its contact's: the larger of these seconds and these frames."""
CONTEXT_S = 6.0
"""Seconds of the track that a fit reads on each side of its rally: more than the longest flight and its rebound."""
USUAL_NOISE = 0.6
"""The error of a detection with which a shot's hypotheses are compared, as a share of `court.pixel_error`."""
LEAST_NOISE = 0.15
"""The least error that a detection is taken to have, even in a perfect fit, as a share of `court.pixel_error`."""
SERVE_HEIGHT = 2.0
SERVE_DEPTH = 10.0
"""Metres up and from the net beyond which a hit that answers no shot is a serve."""
UNDERARM_HEIGHT = 1.6
"""Metres. A serve that seems to be hit from lower than this is not held to a serve's usual place."""
HALF_VOLLEY_HEIGHT = 0.15
"""Metres. A volley from lower than this is a bounce and a hit that came too close together to be told apart."""
HALF_VOLLEY_SD = np.array([0.2, 0.6])
"""Metres in x and y from a half-volley's bounce to its hit."""
SLOWEST = 2.0
FASTEST = 75.0
"""Metres a second outside which a fit is of no shot. The fastest serve on record had 73."""
FURTHEST = 22.0
"""Metres from the net to the wall of the largest arena."""
MAX_SPEED_SD = 0.2
"""The largest standard error with which a flight is kept, as a share of its speed."""
MODEL_SD = 0.01
"""The error from what the model leaves out, such as gusts and the decay of spin, as a share of the speed."""
MIN_EXPLAINED = 0.6
"""The share of its detections that a flight must pass near."""


def fit_flights(
    events: Events,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    time_sds: Mapping[int, float] | None = None,
    known: Flights | None = None,
) -> Flights:
    """Fit the flights of these events' hits, one rally at a time. There are none without a track or cameras.

    `time_sds` has, by frame, the seconds by which a decoder doubts a hit's time. `known` has the flights of other
    events in the same track, cameras and poses: a rally that they share is copied, which gives the same result.
    """
    flights, known = Flights(), known or Flights()
    if not track or not cameras:
        return flights
    cuts = sorted(track.time[row] for cut in track.cuts if 0 <= (row := cut - track.first_frame) < len(track))
    starts = [-np.inf, *cuts]
    stops = sorted([*cuts, *(event.time for event in events.events if event.label == "H"), np.inf])
    time_sd = max(EVENT_SD_S, EVENT_SD_FRAMES / track.fps)
    for rally in group_rallies(events, track.cuts):
        hits = [event for event in rally if event.label == "H"]
        if not (around := track.between(hits[0].time - CONTEXT_S, last := rally[-1].time + CONTEXT_S)):
            continue
        start = starts[bisect_right(starts, hits[0].time) - 1]
        end = min(stops[bisect_right(stops, hits[-1].time)], last)
        hitters = [find_hitters(hit, track, cameras, poses) for hit in hits]
        sds = [np.hypot(time_sd, (time_sds or {}).get(hit.frame, 0)) for hit in hits]
        fitted, facts = known, [settings.pixel_error, end, *sds]
        if _key(rally, hitters, facts, known.like_serves) not in known.rally_keys:
            seen = Observations.of(around, cameras).between(start, end)
            fitted = _fit_rally(rally, hitters, _shots(rally, hitters, end, sds), seen, settings.pixel_error)
        flights.by_frame.update({hit.frame: flight for hit in hits if (flight := fitted.by_frame.get(hit.frame))})
        flights.like_serves.update(hit.frame for hit in hits if hit.frame in fitted.like_serves)
        flights.rally_keys.add(_key(rally, hitters, facts, fitted.like_serves))
    return flights


def _key(rally: list[Event], hitters: list[dict[int, Hitter]], facts: list[float], like_serves: set[int]) -> str:
    """A hash of what a rally's fit depends on. A stroke's name counts only where it makes or unmakes a serve."""
    contacts = [(each.frame, each.time, _is_serve(each, like_serves) if each.label == "H" else -1) for each in rally]
    slots = [by_side[side].slot if side in by_side else NOBODY for by_side in hitters for side in (-1, 1)]
    return hashlib.sha256(np.hstack([*contacts, slots, facts]).tobytes()).hexdigest()


def _is_serve(hit: Event, like_serves: set[int]) -> bool:
    return is_marked_serve(hit) or (hit.frame in like_serves and not hit.stroke)


def _shots(rally: list[Event], hitters: list[dict[int, Hitter]], end: float, time_sds: list[float]) -> Iterator[Shot]:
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
    rally: list[Event], hitters: list[dict[int, Hitter]], shots: Iterator[Shot], seen: Observations, pixel_error: float
) -> Flights:
    """Explain each shot alone, and then measure it in a joint fit with its neighbours."""
    hits, noise, flights = [event for event in rally if event.label == "H"], USUAL_NOISE * pixel_error, Flights()
    paths: list[Trajectory | None] = []
    for hit, shot in zip(hits, shots, strict=True):
        path = (explain if paths else explain_opening)(shot, seen, noise)
        path = path if path and _is_credible(path, 0, noise) else None
        is_answer = bool(paths and paths[-1] and paths[-1].contacts[-1].kind == "hit") or follows_bounce(hit, rally)
        y, z = path.knots[0, 2:4] if path and not is_answer else (0, 0)
        if z > SERVE_HEIGHT and abs(y) > SERVE_DEPTH:
            flights.like_serves.add(hit.frame)
        if path and _is_serve(hit, flights.like_serves) and z > UNDERARM_HEIGHT:
            path = replace(path, contacts=(path.contacts[0].at("serve"), *path.contacts[1:]))
        paths.append(path)
    for index, path, knot in join(paths, seen, LEAST_NOISE * pixel_error):
        hitter = hitters[index].get(path.contacts[knot].side)
        flight = _measure(path, knot, _is_serve(hits[index], flights.like_serves), hitter.slot if hitter else NOBODY)
        if _is_credible(path, knot, noise) and flight.speed_sd < MAX_SPEED_SD * flight.speed:
            flights.by_frame[hits[index].frame] = flight
    return flights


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


def _measure(path: Trajectory, knot: int, is_serve: bool, slot: int) -> Flight:
    """The flight from a knot. It keeps no reference to the fit, whose Jacobian is a thousand times its size."""
    speeds, speed_sds = path.estimate(path.arcs.speed)
    (start, end), (start_sd, end_sd) = (np.array(each[knot : knot + 2]) for each in (path.knots, path.knot_sds))
    ending = path.contacts[knot + 1].kind
    if ending == "hit" and end[3] < HALF_VOLLEY_HEIGHT:
        ending, end_sd[1:3] = "bounce", np.hypot(end_sd[1:3], HALF_VOLLEY_SD)
    speed, speed_sd = float(speeds[knot]), float(np.hypot(speed_sds[knot], MODEL_SD * speeds[knot]))
    clearance = float(path.arcs.net_clearance[knot, 0])
    return Flight(
        start,
        start_sd,
        end[:4],
        end_sd[:4],
        ending,
        speed,
        speed_sd,
        clearance,
        _second_bounce(path, knot + 1),
        is_serve,
        slot,
    )


def _second_bounce(path: Trajectory, knot: int) -> float:
    """Seconds at which the ball that bounces at a knot would land again, from where it was last followed."""
    if knot + 1 >= len(path.contacts) or path.contacts[knot].kind != "bounce":
        return np.nan
    (time, *_, height), rise = path.knots[knot + 1, :4], path.arcs.last_velocity[2, knot, 0]
    return float(time + (rise + np.sqrt(max(rise**2 + 2 * GRAVITY * (height - BALL_RADIUS), 0))) / GRAVITY)
