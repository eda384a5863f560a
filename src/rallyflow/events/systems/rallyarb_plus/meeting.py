"""Weigh and time hits by whether a flight in 3D can leave the racket there, and meet the flights on either side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate
from rallyflow.players.poses import PlayerPoses

RIGHT_FITS = 0.8
"""How often a doubtful hit that is real has a credible 3D flight, relative to a clip's sure hits."""
WRONG_FITS = 0.4
"""How often a doubtful hit that is false has a credible 3D flight, relative to a clip's sure hits."""
FLIGHT_SECONDS = 0.5
"""Seconds of video with a court that must follow a hit, before the lack of a 3D flight counts against it."""
LOOSE_SECONDS = 0.02
"""The standard deviation of a hit's time, in seconds, above which it takes the time of its fitted 3D flight."""


def weigh_by_flights(
    drafts: Sequence[tuple[Candidate, Event]], track: BallTrack, cameras: CourtCameras, poses: PlayerPoses | None
) -> list[Candidate]:
    """Candidate contacts in order of time, each hit reweighted by whether a 3D ball flight can be fitted from it.

    Where few sure hits have a flight, the camera or the track is at fault, and lacking one says little.
    """
    time_sds = {event.frame: candidate.time_sd for candidate, event in drafts if event.label == "H"}
    events = Events(track.fps, tuple(sorted((event for _, event in drafts), key=lambda event: event.frame)))
    flights = fit_flights(events, track, cameras, poses, CourtSettings(), time_sds).by_frame
    ahead = round(FLIGHT_SECONDS * track.fps)
    judged = {
        frame for frame in time_sds if frame + ahead < track.first_frame + len(track) and cameras.at(frame + ahead)
    }
    has_flight = [event.frame in flights for hit, event in drafts if hit.is_sure_hit and event.frame in judged]
    fitted_share = (sum(has_flight) + 1) / (len(has_flight) + 2)

    candidates = []
    for candidate, event in drafts:
        if event.label == "H" and (flight := flights.get(event.frame)):
            candidate = candidate.with_odds(RIGHT_FITS / WRONG_FITS)
            if candidate.time_sd > LOOSE_SECONDS:
                time = np.clip(flight.start[0], track.time[0], track.time[-1])
                candidate = replace(candidate, time=float(time), time_sd=float(flight.start_sd[0]))
        elif event.label == "H" and event.frame in judged:
            candidate = candidate.with_odds((1 - RIGHT_FITS * fitted_share) / (1 - WRONG_FITS * fitted_share))
        candidates.append(candidate)
    return sorted(candidates, key=lambda candidate: candidate.time)
