"""The hits that a ball's track alone makes likely. They tell pose estimation when a player's joints are needed."""

import warnings
from functools import partial

from rallyflow.ball.track import BallTrack
from rallyflow.errors import RallyflowWarning
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus.decoder import decode
from rallyflow.players.schedule import Hit, Need
from rallyflow.video.play import Play

MIN_CONFIDENCE = 0.1
"""The least probability of a hit for its player to be posed closely. The sound and the court may yet make it sure."""
CONTEXT_S = 3.0
"""Seconds of the ball's track that are read as context on each side of the stretch in which hits are sought."""


def need_of(track: BallTrack, play: Play) -> Need:
    """Where the players need posing, in a clip with this track and these stretches of play."""
    return Need(play, partial(_hits_between, track))


def _hits_between(track: BallTrack, start: float, end: float) -> list[Hit]:
    # The event detector's own job gives these warnings.
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
        part = track.between(start - CONTEXT_S, end + CONTEXT_S)
        events = decode(part, None, RallyArbPlus(min_confidence=MIN_CONFIDENCE)).events
    return [
        Hit(each.time, (each.x, each.y), each.player == "far")
        for each in events
        if each.label == "H" and start <= each.time <= end and each.x is not None and each.y is not None
    ]
