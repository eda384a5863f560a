"""Link person detections (sightings) into one player's path, by how far they can run and by what they wear.

Each sighting earns a reward of up to 1 and each link has a cost, in the same unit. The best path has the most left.
"""

from collections.abc import Sequence

import numpy as np

from rallyflow.geometry.boxes import centres, heights
from rallyflow.geometry.vectors import length
from rallyflow.players.sightings import Sighting, link_costs

REENTRY_COST = 3.0
"""The cost, on a player's path, of reappearing anywhere, as a person does who has left the picture."""
REENTRY_S = 2.0
"""Seconds of a player's absence from which reappearing costs REENTRY_COST. A shorter absence costs more."""
FOLLOWED_SHARE = 0.1
"""The factor on the cost of linking two detections of a person that the frame-by-frame tracker had already linked."""
LASTING_SHARE = 0.75
"""The share of a person's score as a player that carries over to their next detection, however low its own."""
MOVE_S = 4.0
"""Seconds before and after a person's detection over which their movement is measured."""
MOVES = (0.25, 0.8)
"""The distance between a person's detections, in box heights, if they stand still and if they play."""


def path_costs(sightings: Sequence[Sighting]) -> np.ndarray:
    """(later, earlier) the cost of linking each pair of person detections; infinite unless the second is earlier."""
    times = np.array([each.time for each in sightings])
    elapsed = times[:, None] - times
    reentry = REENTRY_COST * np.maximum(1, REENTRY_S / elapsed.clip(1e-3))
    costs = np.where(elapsed > 0, np.minimum(link_costs(sightings, sightings), reentry), np.inf)
    indices = {each: index for index, each in enumerate(sightings)}
    for later, each in enumerate(sightings):
        if each.previous in indices:
            costs[later, indices[each.previous]] *= FOLLOWED_SHARE
    return costs


def best_path(rewards: np.ndarray, costs: np.ndarray) -> list[int]:
    """The indices of the person detections whose rewards less the costs of their links are greatest (Viterbi).

    The sightings are in order of time. One with no reward is on no path.
    """
    totals = np.where(rewards > 0, rewards, -np.inf)
    previous = np.full(len(rewards), -1)
    for later in np.flatnonzero(rewards > 0):
        gains = totals - costs[later]
        if gains.max() > 0:
            previous[later] = gains.argmax()
            totals[later] += gains.max()
    path = [int(totals.argmax())] if totals.max() > 0 else []
    while path and previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return path[::-1]


def lasting_merits(sightings: Sequence[Sighting]) -> np.ndarray:
    """(sightings,) each detection's score as a player, decaying slowly along a track: one who runs wide still plays."""
    merits: dict[Sighting | None, float] = {}
    for each in sightings:
        merits[each] = max(each.merit, LASTING_SHARE * merits.get(each.previous, 0))
    return np.array(list(merits.values()))


def movement(sightings: Sequence[Sighting]) -> np.ndarray:
    """(sightings,) how much each detected person moves about at that time, from 0 (still) to 1 (as a player)."""
    people: dict[Sighting | None, int] = {}
    for index, each in enumerate(sightings):
        people[each] = people.get(each.previous, index)
    times, boxes = np.array([each.time for each in sightings]), np.array([each.steady_box for each in sightings])
    person = np.array(list(people.values()))
    is_same = (person[:, None] == person) & (np.abs(times[:, None] - times) <= MOVE_S)
    apart = length(centres(boxes)[:, None] - centres(boxes)) / np.abs(heights(boxes))[:, None]
    return np.interp(np.nanquantile(np.where(is_same, apart, np.nan), 0.75, axis=1), MOVES, (0, 1))
