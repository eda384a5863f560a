"""The system `rallyarb_plus`: clean the track, read it with the network, arbitrate, and time each contact."""

import math

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.errors import warn
from rallyflow.events.decoder_inputs import MIN_DETECTIONS, align_wrists, split_at_cuts
from rallyflow.events.event import Event, Events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate, propose, weigh_by_wrists
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations, is_observation
from rallyflow.events.systems.rallyarb_plus.flights import FlightFit, fit_flights
from rallyflow.events.systems.rallyarb_plus.network import predict, refine
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate
from rallyflow.players.poses import PlayerPoses

MIN_FPS = 20
"""The network has learnt from 24 to 60 frames a second."""
HIT_DELAY_SECONDS = 0.04
"""A hit shows only in the flight after it, and a ball fresh off the racket is first seen about this much later."""
LATE_FRAMES = 0.25
"""People mark the first frame that shows a contact, which on average is this much later than the nearest one."""


def decode(track: BallTrack, poses: PlayerPoses | None, settings: RallyArbPlus, threads: int = 1) -> Events:
    """The track's bounces and hits, the same for any number of threads. Each segment between cuts is decoded alone."""
    if track.fps < MIN_FPS:
        warn(f"At {track.fps:g} frames a second, many bounces and hits will be missed. Film at 24 or more.")
    events = [
        event
        for segment in split_at_cuts(track)
        for event in decode_segment(segment, poses, settings.min_confidence, threads)
    ]
    return Events(track.fps, tuple(event for event in events if settings.dead_bounces or event.tag != "dead"))


def decode_segment(segment: BallTrack, poses: PlayerPoses | None, min_confidence: float, threads: int) -> list[Event]:
    """The events of a track that has no cut, dead bounces included, in order."""
    ball = Observations.of(segment, is_observation(segment))
    if len(ball) < MIN_DETECTIONS:
        return []
    ball, probabilities = refine(ball, predict(ball, threads), threads)
    if len(ball) < MIN_DETECTIONS:
        return []

    wrists = align_wrists(segment, poses)
    candidates = [candidate for candidate in propose(probabilities) if _is_within_track(candidate, ball)]
    candidates = [weigh_by_wrists(candidate, segment, ball, wrists) for candidate in candidates]
    contacts = arbitrate(candidates, min_confidence)

    times = [-math.inf, *(contact.time for contact, _ in contacts), math.inf]
    events = []
    for (contact, kind), previous, following in zip(contacts, times[:-2], times[2:], strict=True):
        fit = fit_flights(ball, contact.time, contact.time_sd, previous, following)
        events.append(_event(segment, ball, contact, kind, fit))
    return sorted(events, key=lambda event: event.frame)


def _is_within_track(candidate: Candidate, ball: Observations) -> bool:
    """Whether the ball was seen both before and after. Beyond that, the network only says what is usual."""
    delay = HIT_DELAY_SECONDS if candidate.label == "H" else 0.0
    return bool(ball.time[0] < candidate.time + delay < ball.time[-1])


def _event(segment: BallTrack, ball: Observations, contact: Candidate, kind: str, fit: FlightFit | None) -> Event:
    estimate = fit or contact
    time = max(estimate.time, float(ball.time[0]))
    xy = fit.xy if fit else ball.at(np.array([time]))[0]
    x, y = (xy * segment.width).round(1).tolist()
    row = _nearest_row(segment.time, time + LATE_FRAMES / segment.fps)
    nearest_observed = float(ball.time[_nearest_row(ball.time, time)])
    return Event(
        frame=segment.first_frame + row,
        time=float(segment.time[row]),
        label=contact.label,
        x=x,
        y=y,
        player=contact.hitter(side=kind.removesuffix(" hit")) if contact.label == "H" else None,
        confidence=round(contact.confidence(kind), 3),
        evidence={
            "contact_time": round(time, 4),
            "time_spread": round(estimate.time_sd, 4),
            "nearest_sighting": round(abs(nearest_observed - time), 3),
            "flight_scatter": round(fit.scatter * segment.width, 2) if fit else None,
            "contact_distance": None if contact.wrist_distance is None else round(contact.wrist_distance, 2),
            "serve": contact.is_serve,
        },
        tag="dead" if kind == "dead bounce" else None,
    )


def _nearest_row(times: np.ndarray, time: float) -> int:
    after = int(np.clip(np.searchsorted(times, time), 1, len(times) - 1))
    return after - 1 if time - times[after - 1] < times[after] - time else after
