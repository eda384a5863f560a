"""The table of shots: a row for each hit, with whatever its event, its flight and the poses can tell."""

import math
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import ANNOTATIONS, Play
from rallyflow.events.event import Event
from rallyflow.events.flight.fitting import Flight, fit_flights
from rallyflow.events.flight.hitters import ball_pixel, slots_in_reach
from rallyflow.events.rallies import follows_bounce, group_rallies, is_marked_serve
from rallyflow.players.poses import FAR, NEAR, SLOT_NAMES, PlayerPoses, end_of
from rallyflow.shots.calls import outcome
from rallyflow.shots.files import ShotRow
from rallyflow.shots.strokes import Hit, name_strokes

STROKES = {"serve": "serve", "smash": "smash", "overhead": "smash", "forehand": "forehand", "backhand": "backhand"}
"""The table's stroke for a word of an annotation's, so that a `forehand volley` is a forehand. The first counts."""
KMH = 3.6
"""In a metre a second."""


def list_shots(
    play: Play,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
) -> list[ShotRow]:
    """A row for each hit, in order of time."""
    flights = fit_flights(play.events, track, cameras, poses, settings) if track and cameras else {}
    rallies = group_rallies(play.events, track.cuts if track else ())
    numbered = [
        (rally, shot, hit)
        for rally, events in enumerate(rallies, start=1)
        for shot, hit in enumerate((event for event in events if event.label == "H"), start=1)
    ]
    swings = []
    for rally, shot, hit in numbered:
        flight, pixel = flights.get(hit.frame), ball_pixel(hit, track)
        in_reach = slots_in_reach(poses, hit.frame, pixel) if poses else []
        slot = _slot(hit, flight, in_reach, is_annotated=play.source_of(hit) == ANNOTATIONS)
        camera = cameras.at(hit.frame) if cameras else None
        opens = shot == 1 and not follows_bounce(hit, rallies[rally - 1])
        swings.append(Hit(hit.frame, slot, pixel, camera, flight.hit if flight else None, opens))
    strokes = name_strokes(swings, poses, play.events.fps)
    return [
        ShotRow(
            rally=rally,
            shot=shot,
            frame=hit.frame,
            time=round(hit.time, 3),
            player=_player(hit, swing.slot, poses),
            stroke=_stroke(hit, flights.get(hit.frame), stroke),
            source=play.source_of(hit),
            **_flight_cells(flights.get(hit.frame), settings.lines),
        )
        for (rally, shot, hit), swing, stroke in zip(numbered, swings, strokes, strict=True)
    ]


def _slot(hit: Event, flight: Flight | None, in_reach: list[int], is_annotated: bool) -> int | None:
    """The hitter's. An annotator is believed first, then the flight's side of the net, and then a detector."""
    named = (hit.player or "").lower()
    stated = [SLOT_NAMES.index(named)] if named in SLOT_NAMES else []
    if flight is None or (stated and is_annotated):
        return next(iter(stated + in_reach), None)
    end = FAR if flight.hit[1] > 0 else NEAR
    return next((slot for slot in (flight.slot, *stated) if slot is not None and end_of(slot) == end), end)


def _player(hit: Event, slot: int | None, poses: PlayerPoses | None) -> str | None:
    """An annotator's name for the hitter, or else the person in the slot, or else the slot."""
    if slot is None or (hit.player and hit.player.lower() not in SLOT_NAMES):
        return hit.player
    return poses.name(hit.frame, slot) if poses else SLOT_NAMES[slot]


def _stroke(hit: Event, flight: Flight | None, from_poses: str | None) -> str | None:
    """The annotation's stroke, or else a serve where the flight or the event says so, or else that of the poses."""
    words = (hit.stroke or "").split()
    if named := next((stroke for word, stroke in STROKES.items() if word in words), None):
        return named
    return "serve" if (flight.is_serve if flight else is_marked_serve(hit)) else from_poses


def _flight_cells(flight: Flight | None, lines: str) -> dict[str, Any]:
    if flight is None:
        return {}
    metres = dict(zip(("hit_x_m", "hit_y_m", "hit_z_m"), flight.hit, strict=True))
    if not math.isnan(flight.net_clearance):
        metres["net_clearance_m"] = flight.net_clearance
    if flight.landing:
        metres["bounce_x_m"], metres["bounce_y_m"] = flight.landing.place
    cells = {"speed_kmh": round(KMH * flight.speed, 1), "speed_sd_kmh": round(KMH * flight.speed_sd, 1)}
    cells |= {column: round(float(value), 3) for column, value in metres.items()}
    return cells | {"outcome": outcome(flight, lines)}
