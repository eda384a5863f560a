"""The table of shots: a row for each hit, with whatever its event, its flight and the poses can tell."""

import math
from dataclasses import replace
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import ANNOTATIONS, Play
from rallyflow.events.event import Event
from rallyflow.events.flight.flights import Flight, Flights
from rallyflow.events.flight.hitters import ball_pixel, slots_in_reach
from rallyflow.events.rallies import follows_bounce, group_rallies, is_marked_serve
from rallyflow.players.poses import FAR, NEAR, NOBODY, SLOT_NAMES, PlayerPoses, end_of
from rallyflow.shots.calls import outcome
from rallyflow.shots.files import ShotRow
from rallyflow.shots.strokes import Hit, name_strokes

STROKES = {"serve": "serve", "smash": "smash", "overhead": "smash", "forehand": "forehand", "backhand": "backhand"}
"""The table's stroke for a word of an annotation's, so that a `forehand volley` is a forehand. The first counts."""
KMH = 3.6
"""Kilometres an hour in one metre a second."""


def list_shots(
    play: Play,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    flights: Flights,
    settings: CourtSettings,
) -> list[ShotRow]:
    """A row for each hit, in order of time. `flights` are those that were fitted to the play's events."""
    rows, swings = [], []
    for number, rally in enumerate(group_rallies(play.events, track.cuts if track else ()), start=1):
        for shot, hit in enumerate((event for event in rally if event.label == "H"), start=1):
            flight, pixel, source = flights.by_frame.get(hit.frame), ball_pixel(hit, track), play.source_of(hit)
            slot = _slot(hit, flight, slots_in_reach(poses, hit.frame, pixel) if poses else [], source == ANNOTATIONS)
            camera = cameras.at(hit.frame) if cameras else None
            opens = shot == 1 and not follows_bounce(hit, rally)
            swings.append(Hit(hit.frame, slot, pixel, camera, flight.hit if flight else None, opens))
            row = ShotRow(rally=number, shot=shot, frame=hit.frame, time=round(hit.time, 3), source=source)
            cells = _flight_cells(flight, settings.lines) if flight else {}
            rows.append(replace(row, player=_player(hit, slot, poses), stroke=_stroke(hit, flight), **cells))
    from_poses = name_strokes(swings, poses, play.events.fps)
    return [row if row.stroke else replace(row, stroke=stroke) for row, stroke in zip(rows, from_poses, strict=True)]


def _slot(hit: Event, flight: Flight | None, in_reach: list[int], is_annotated: bool) -> int | None:
    """The hitter's slot. An annotator is believed first, then the flight's side of the net, and then a detector."""
    named = (hit.player or "").lower()
    stated = [SLOT_NAMES.index(named)] if named in SLOT_NAMES else []
    if flight is None or (stated and is_annotated):
        return next(iter(stated + in_reach), None)
    end = FAR if flight.hit[1] > 0 else NEAR
    return next((slot for slot in (flight.slot, *stated) if slot != NOBODY and end_of(slot) == end), end)


def _player(hit: Event, slot: int | None, poses: PlayerPoses | None) -> str | None:
    """An annotator's name for the hitter, or else the person in the slot, or else the slot."""
    if slot is None or (hit.player and hit.player.lower() not in SLOT_NAMES):
        return hit.player
    return poses.name(hit.frame, slot) if poses else SLOT_NAMES[slot]


def _stroke(hit: Event, flight: Flight | None) -> str | None:
    """The annotation's stroke, or else a serve where the flight or the event says so. None leaves it to the poses."""
    words = (hit.stroke or "").split()
    if named := next((stroke for word, stroke in STROKES.items() if word in words), None):
        return named
    return "serve" if (flight.is_serve if flight else is_marked_serve(hit)) else None


def _flight_cells(flight: Flight, lines: str) -> dict[str, Any]:
    metres = dict(zip(("hit_x_m", "hit_y_m", "hit_z_m"), flight.hit, strict=True))
    if not math.isnan(flight.net_clearance):
        metres["net_clearance_m"] = flight.net_clearance
    if flight.landing:
        metres["bounce_x_m"], metres["bounce_y_m"] = flight.landing.place
    cells = {"speed_kmh": round(KMH * flight.speed, 1), "speed_sd_kmh": round(KMH * flight.speed_sd, 1)}
    cells |= {column: round(float(value), 3) for column, value in metres.items()}
    return cells | {"outcome": outcome(flight, lines)}
