"""What the players' poses add to a candidate hit: who made it, and whether anyone could have."""

from dataclasses import replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.bodies import SLOT_NAMES, Bodies
from rallyflow.events.systems.rallyarb_plus.candidates import Candidate
from rallyflow.events.systems.rallyarb_plus.features import Path

CONTACT_SECONDS = 0.12
"""The ball is compared with the wrists within this time of the candidate."""
DISTANCES = (0.7, 2.0)
"""Box heights from a wrist: a racket's reach, and what no error of pose or track explains."""
ODDS = (1.6, 0.25)
"""By how much a hit's odds are multiplied at those distances."""


def consult_players(candidate: Candidate, take: BallTrack, path: Path, bodies: Bodies) -> Candidate:
    """Abstains where the ball or the wrists of the side that played are not seen."""
    if candidate.label != "H" or not bodies.heights.size:
        return candidate
    seen = path[slice(*np.searchsorted(path.time, candidate.time + np.array([-1, 1]) * CONTACT_SECONDS))]
    distances = bodies.contact_distances(np.searchsorted(take.time, seen.time), seen.points * take.width)
    side = int(candidate.chances["far hit"] > candidate.chances["near hit"])
    if np.isnan(distances[side::2]).all():
        return candidate
    slot = side + 2 * int(np.nanargmin(distances[side::2]))
    odds = float(np.exp(np.interp(distances[slot], DISTANCES, np.log(ODDS))))
    chance = sum(candidate.chances.values())
    chances = {kind: share * odds / (1 - chance + chance * odds) for kind, share in candidate.chances.items()}
    return replace(candidate, chances=chances, contact=float(distances[slot]), player=SLOT_NAMES[slot])
