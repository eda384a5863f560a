"""Fit the ball's flight in 3D after each hit, and measure its speed, net clearance and landing."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import ANNOTATIONS, SAME_EVENT_S, Play
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.completion import MOVED_S, complete
from rallyflow.events.flight.contact_hypotheses import LATE_S, is_credible
from rallyflow.events.flight.flights import Flight, Flights
from rallyflow.events.flight.hitters import side_named
from rallyflow.events.flight.joining import join
from rallyflow.events.flight.scene import TOSS_REACH_S, Scene
from rallyflow.events.flight.tosses import find_tosses
from rallyflow.events.flight.trajectory import Trajectory
from rallyflow.events.rallies import PAUSE_S, follows_bounce, group_runs, is_marked_serve
from rallyflow.players.poses import NOBODY, PlayerPoses
from rallyflow.tennis import BALL_RADIUS, GRAVITY

CONTEXT_S = 6.0
"""Seconds of the ball's track that a flight fit reads on each side of its rally: a long flight and its rebound."""
LEAD_S = 2.0
"""Seconds before a rally's first event in which a hit may have been missed."""
LEAST_NOISE = 0.15
"""The least error that a ball detection is taken to have, even in a perfect fit, as a share of `court.pixel_error`."""
SERVE_HEIGHT = 2.0
"""The height in metres above which a hit that answers no shot, beyond SERVE_DEPTH, is a serve."""
SERVE_DEPTH = 10.0
"""The distance from the net in metres beyond which a hit that answers no shot, above SERVE_HEIGHT, is a serve."""
UNDERARM_HEIGHT = 1.6
"""The height in metres under which a serve is underarm, and is not held to a serve's usual place."""
HALF_VOLLEY_HEIGHT = 0.15
"""The height in metres under which a volley is a half-volley: a bounce and a hit too close to be told apart."""
HALF_VOLLEY_SD = np.array([0.2, 0.6])
"""Standard deviation in metres, in x and y, of a half-volley's bounce from its hit."""
MAX_SPEED_SD = 0.25
"""The largest standard error of a shot's speed with which its fitted flight is kept, as a share of that speed."""
MODEL_SD = 0.01
"""The error of a shot's speed from what the flight model leaves out, such as gusts, as a share of that speed."""


def fit_flights(
    events: Events,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    time_sds: Mapping[int, float] | None = None,
) -> Flights:
    """Fit the ball's 3D flight after each hit, one rally at a time. There are none without a track or cameras.

    `time_sds` has, by frame, the seconds by which a decoder doubts a hit's time.
    """
    flights = Flights()
    for rally, scene in _scenes(events, track, cameras, poses, settings, time_sds or {}):
        _add(flights, "", _fit_rally(rally, scene))
    return flights


def fit_play(
    play: Play,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    known: Flights | None = None,
) -> Flights:
    """Fit the 3D flights that shots are measured on: with hits that the events miss, and true to the user's marks.

    `known` has the flights of a system's events in the same track, cameras and poses: a rally that they share is
    copied, which gives the same result.
    """
    tossed = list(_tossed_serves(play, track, cameras)) if track and cameras else []
    flights, known = Flights(tosses={serve.frame: side_named(serve) for serve in tossed}), known or Flights()
    events = replace(play.events, events=tuple(sorted([*play.events.events, *tossed], key=lambda event: event.frame)))
    for rally, scene in _scenes(events, track, cameras, poses, settings, {}):
        if (key := _key(rally, scene, known.like_serves)) in known.rallies:
            like_serves = {event.frame for event in rally} & known.like_serves
            fitted = Flights({frame: known.by_frame[frame] for frame in known.rallies[key]}, {}, like_serves)
        else:
            fitted = _fit_rally(complete(rally, scene), scene)
            fitted.like_serves.intersection_update(event.frame for event in rally)
        key = _key(rally, scene, fitted.like_serves)
        if _contradicts(fitted, rally, play):
            scene = replace(scene, play=play)
            key, fitted = f"{key} as the user says", _fit_rally(complete(rally, scene), scene)
        _add(flights, key, fitted)
    return flights


def _tossed_serves(play: Play, track: BallTrack, cameras: CourtCameras) -> Iterator[Event]:
    """A serve event for each ball toss that has no detected hit near it."""
    hits = [event.time for event in play.events.events if event.label == "H"]
    clock = Clock(track.fps, track.time, track.first_frame)
    for row, side, time in find_tosses(track, cameras):
        is_marked = bisect_right(hits, time - PAUSE_S) < bisect_right(hits, time + TOSS_REACH_S)
        if not is_marked and not play.annotated.covers(time):
            (x, y), frame = track.xy[row].tolist(), clock.frame_at(time)
            yield Event(frame, clock.time_of(frame), "H", x, y, "far" if side > 0 else "near", tag="serve")


def _add(flights: Flights, key: str, rally: Flights) -> None:
    flights.by_frame.update(rally.by_frame)
    flights.like_serves.update(rally.like_serves)
    flights.rallies.setdefault(key, []).extend(rally.by_frame)


def _scenes(
    events: Events,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    time_sds: Mapping[int, float],
) -> Iterator[tuple[list[Event], Scene]]:
    if not track or not cameras:
        return
    cuts = sorted(track.time[row] for cut in track.cuts if 0 <= (row := cut - track.first_frame) < len(track))
    starts = [track.time[0], *cuts]
    stops = sorted([*cuts, *(event.time for event in events.events if event.label == "H"), np.inf])
    before = -np.inf
    for rally in group_runs(events, track.cuts):
        first, last = rally[0].time, rally[-1].time
        cut = starts[max(bisect_right(starts, first) - 1, 0)]
        start, end = (
            max(cut, first - LEAD_S, min(before, first - 2 * LATE_S)),
            min(stops[bisect_right(stops, last)], last + CONTEXT_S),
        )
        if around := track.between(first - CONTEXT_S, last + CONTEXT_S):
            yield rally, Scene(around, cameras, poses, settings.pixel_error, start, end, time_sds)
        before = last


def _key(rally: list[Event], scene: Scene, like_serves: set[int]) -> str:
    """A hash of all that the fit of a rally's flights depends on, by which an earlier fit is reused."""
    contacts = [(e.frame, e.time, side_named(e), _is_serve(e, like_serves) if e.label == "H" else -1) for e in rally]
    hitters = [scene.hitters(event) for event in rally if event.label == "H"]
    slots = [by_side[side].slot if side in by_side else NOBODY for by_side in hitters for side in (-1, 1)]
    facts = [scene.pixel_error, scene.start, scene.end]
    return hashlib.sha256(np.hstack([*contacts, slots, facts]).tobytes()).hexdigest()


def _is_serve(hit: Event, like_serves: set[int]) -> bool:
    return is_marked_serve(hit) or (hit.frame in like_serves and not hit.stroke)


def _contradicts(fitted: Flights, rally: list[Event], play: Play) -> bool:
    """Whether a rally's fitted flights contradict the user's annotations: in a hit, its end, or a later event."""
    hits = {event.frame: event for event in rally if event.label == "H"}
    said = [event for event in rally if play.sources.get((event.frame, event.label)) == ANNOTATIONS]
    for frame, flight in fitted.by_frame.items():
        start, end = flight.start[0], flight.landing.time if flight.landing else flight.end[0]
        if frame not in hits and (play.annotated.covers(start) or any(abs(e.time - start) < MOVED_S for e in said)):
            return True
        if hits.get(frame) in said and (
            side_named(hits[frame]) * flight.hit[1] < 0 or abs(start - hits[frame].time) > SAME_EVENT_S / 2
        ):
            return True
        after = next((event for event in rally if event.frame > frame), None)
        is_landing = flight.landing is not None and after is not None and abs(after.time - end) < SAME_EVENT_S
        if after in said and after and (not is_landing if after.label == "B" else after.time < end - SAME_EVENT_S):
            return True
    return False


def _fit_rally(rally: list[Event], scene: Scene) -> Flights:
    """Fit a rally's flights in 3D: each shot alone, and then jointly with its neighbours."""
    hits, flights = [event for event in rally if event.label == "H"], Flights()
    paths: list[Trajectory | None] = []
    for hit, path in zip(hits, scene.explain(rally), strict=True):
        is_answer = bool(paths and paths[-1] and paths[-1].contacts[-1].kind == "hit") or follows_bounce(hit, rally)
        y, z = path.knots[0, 2:4] if path and not is_answer else (0, 0)
        if z > SERVE_HEIGHT and abs(y) > SERVE_DEPTH:
            flights.like_serves.add(hit.frame)
        if path and _is_serve(hit, flights.like_serves) and z > UNDERARM_HEIGHT:
            path = replace(path, contacts=(path.contacts[0].at("serve"), *path.contacts[1:]))
        elif path and path.contacts[0].is_serve:
            path = replace(path, contacts=(path.contacts[0].at("opening"), *path.contacts[1:]))
        paths.append(path)
    for index, path, knot in join(paths, scene.seen, LEAST_NOISE * scene.pixel_error) if hits else ():
        hitter = scene.hitters(hits[index]).get(path.contacts[knot].side)
        flight = _measure(path, knot, _is_serve(hits[index], flights.like_serves), hitter.slot if hitter else NOBODY)
        if is_credible(path, knot, scene.noise) and flight.speed_sd < MAX_SPEED_SD * flight.speed:
            flights.by_frame[hits[index].frame] = flight
    return flights


def _measure(path: Trajectory, knot: int, is_serve: bool, slot: int) -> Flight:
    """The `Flight` that starts at one contact of a fitted path. It keeps no reference to the far larger fit."""
    speeds, speed_sds = path.estimate(path.arcs.speed)
    (start, end), (start_sd, end_sd) = (np.array(each[knot : knot + 2]) for each in (path.knots, path.knot_sds))
    ending = path.contacts[knot + 1].kind
    if ending == "hit" and end[3] < HALF_VOLLEY_HEIGHT:
        ending, end_sd[1:3] = "bounce", np.hypot(end_sd[1:3], HALF_VOLLEY_SD)
    speed, speed_sd = float(speeds[knot]), float(np.hypot(speed_sds[knot], MODEL_SD * speeds[knot]))
    clearance, drop = float(path.arcs.net_clearance[knot, 0]), np.full(5, np.nan)
    if ending == "net" and path.contacts[knot + 2].kind == "bounce":
        drop = np.append(path.knots[knot + 2, :3], path.knot_sds[knot + 2, 1:3])
    return Flight(
        start,
        start_sd,
        end[:4],
        end_sd[:4],
        ending,
        speed,
        speed_sd,
        clearance,
        drop,
        _second_bounce(path, knot + 1),
        is_serve,
        slot,
    )


def _second_bounce(path: Trajectory, knot: int) -> float:
    """The time in seconds at which a ball that bounces at this contact of its path would land again."""
    if knot + 1 >= len(path.contacts) or path.contacts[knot].kind != "bounce":
        return np.nan
    (time, *_, height), rise = path.knots[knot + 1, :4], path.arcs.last_velocity[2, knot, 0]
    return float(time + (rise + np.sqrt(max(rise**2 + 2 * GRAVITY * (height - BALL_RADIUS), 0))) / GRAVITY)
