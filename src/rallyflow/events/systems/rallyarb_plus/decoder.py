"""The detector `rallyarb_plus`: run the event network on the ball's track, and weigh hits by sound and flight."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import warn
from rallyflow.events.decoder_inputs import MIN_DETECTIONS, Wrists, align_wrists, split_at_cuts
from rallyflow.events.event import Event, Events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate, name_hitter, propose
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations, is_observation
from rallyflow.events.systems.rallyarb_plus.listening import Hearing
from rallyflow.events.systems.rallyarb_plus.meeting import weigh_by_flights
from rallyflow.events.systems.rallyarb_plus.network import Probabilities, predict, refine
from rallyflow.events.systems.rallyarb_plus.parabolas import fit_parabolas
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.onsets import Onsets
from rallyflow.video.timeline import TIME_ROUNDING

MIN_FPS = 20
"""The frame rate under which a ball's track gets a warning. The event network has learnt from 24 to 60 fps."""
LATE_FRAMES = 0.25
"""Frames by which an event is marked late: people mark the first frame that shows a contact, not the nearest."""
EDGE_SECONDS = (-0.025, 0.008)
"""Seconds added to the times of a segment's first and last frame, to give the range in which a contact is kept."""


@dataclass(frozen=True)
class Segment:
    """A ball's track between two cuts, with the players' wrists and the event network's outputs for it."""

    track: BallTrack
    wrists: Wrists
    ball: Observations
    """The ball's observations, without the points that the network takes for distractors."""
    probabilities: Probabilities


def decode(
    track: BallTrack,
    poses: PlayerPoses | None,
    settings: RallyArbPlus,
    threads: int = 1,
    *,
    onsets: Onsets | None = None,
    cameras: CourtCameras | None = None,
) -> Events:
    """The bounces and hits in a ball's track, by `rallyarb_plus`. Each segment between cuts is decoded alone."""
    if track.fps < MIN_FPS:
        warn(f"At {track.fps:g} frames a second, many bounces and hits will be missed. Film at 24 or more.")
    segments = [read for part in split_at_cuts(track) if (read := _read(part, poses, threads))]
    seen = (candidate for segment in segments for candidate in _candidates(segment, None))
    hearing = Hearing.fit(onsets, seen) if onsets else None
    has_court = cameras and cameras.seen.any() and (cameras.width, cameras.height) == (track.width, track.height)
    events: list[Event] = []
    for segment in segments:
        threshold = settings.min_confidence / 2 if has_court else settings.min_confidence
        contacts = _fit_contacts(segment.ball, arbitrate(_candidates(segment, hearing), threshold))
        if cameras and has_court:
            drafts = [(contact, _event(segment, contact, kind, None)) for contact, kind in contacts]
            contacts = arbitrate(weigh_by_flights(drafts, segment.track, cameras, poses), settings.min_confidence)
        events += (_event(segment, contact, kind, hearing) for contact, kind in contacts)
    events.sort(key=lambda event: event.frame)
    return Events(track.fps, tuple(event for event in events if settings.dead_bounces or event.tag != "dead"))


def _read(track: BallTrack, poses: PlayerPoses | None, threads: int) -> Segment | None:
    """Run the event network on a ball's track between two cuts, from its first ball or player to its last.

    None for a track that shows too little of the ball.
    """
    first, last = track.time[track.detected | np.isfinite(align_wrists(track, poses).box_heights).any(axis=1)][[0, -1]]
    track = track.between(first, last + 2 * TIME_ROUNDING)
    ball = Observations.of(track, is_observation(track))
    if len(ball) < MIN_DETECTIONS:
        return None
    ball, probabilities = refine(ball, track.time, predict(ball, track.time, threads), threads)
    return Segment(track, align_wrists(track, poses), ball, probabilities) if len(ball) >= MIN_DETECTIONS else None


def _candidates(segment: Segment, hearing: Hearing | None) -> list[Candidate]:
    """The candidate contacts within a segment's frames, weighed by the sound where there is any."""
    first, last = segment.track.time[[0, -1]] + EDGE_SECONDS
    return propose((hearing.weigh(segment.probabilities) if hearing else segment.probabilities).between(first, last))


def _fit_contacts(ball: Observations, contacts: list[tuple[Candidate, str]]) -> list[tuple[Candidate, str]]:
    """The chosen contacts, each timed anew where the ball's parabolas on its two sides meet, if they fit."""
    times = [-math.inf, *(contact.time for contact, _ in contacts), math.inf]
    fitted = []
    for (contact, kind), previous, following in zip(contacts, times[:-2], times[2:], strict=True):
        fit = fit_parabolas(ball, contact.time, contact.time_sd, previous, following)
        fitted.append((replace(contact, time=fit.time, time_sd=fit.time_sd, parabolas=fit) if fit else contact, kind))
    return fitted


def _event(segment: Segment, contact: Candidate, kind: str, hearing: Hearing | None) -> Event:
    track, ball, fit = segment.track, segment.ball, contact.parabolas
    xy = fit.xy if fit else ball.at(np.array([contact.time]))[0]
    x, y = (xy * track.width).round(1).tolist()
    row = _nearest_row(track.time, contact.time + LATE_FRAMES / track.fps)
    nearest_observed = float(ball.time[_nearest_row(ball.time, contact.time)])
    player = distance = heard = None
    if contact.label == "H":
        player, distance = name_hitter(contact.time, kind.removesuffix(" hit"), track, ball, segment.wrists)
        heard = hearing.offset(contact) if hearing else None
    return Event(
        frame=track.first_frame + row,
        time=float(track.time[row]),
        label=contact.label,
        x=x,
        y=y,
        player=player,
        confidence=round(contact.confidence(kind), 3),
        evidence={
            "contact_time": round(contact.time, 4),
            "time_spread": round(contact.time_sd, 4),
            "nearest_sighting": round(abs(nearest_observed - contact.time), 3),
            "flight_scatter": round(fit.scatter * track.width, 2) if fit else None,
            "contact_distance": None if distance is None else round(distance, 2),
            "heard_after": None if heard is None else round(heard, 3),
            "serve": contact.is_serve,
        },
        tag="dead" if kind == "dead bounce" else None,
    )


def _nearest_row(times: np.ndarray, time: float) -> int:
    after = int(np.clip(np.searchsorted(times, time), 1, len(times) - 1))
    return after - 1 if time - times[after - 1] < times[after] - time else after
