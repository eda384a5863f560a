"""Tell the players apart by their clothes, so that a person keeps their number when they change ends."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from rallyflow.errors import warn
from rallyflow.players.landmarks import OTHER_CLOTHES, SAME_CLOTHES
from rallyflow.players.poses import FAR, NEAR, end_of
from rallyflow.players.selection import Selection
from rallyflow.players.tracklets import Tracklet, nearest_colour_distance


def identify_players(selections: list[Selection], count: int) -> list[dict[int, int]]:
    """For each selection, which of `count` people is in each slot. They are numbered as their first slots are.

    Each is compared with all that they have worn so far, at either end. They are taken to have stayed at their end
    unless the clothes clearly say otherwise.
    """
    looks = [np.empty((0, 2, 3)) for _ in range(count)]
    last_slots = list(range(count))
    identities = []
    for selection in selections:
        slots = list(selection.players)
        costs = [
            [_cost(selection.players[slot], slot, looks[person], last_slots[person]) for person in range(count)]
            for slot in slots
        ]
        _, people = linear_sum_assignment(np.reshape(costs, (len(slots), count)))
        identities.append(dict(zip(slots, people.tolist(), strict=True)))
        for slot, person in identities[-1].items():
            looks[person] = np.concatenate([looks[person], selection.players[slot].colours])
            last_slots[person] = slot
    _warn_of_same_clothes(selections)
    return identities


def _cost(player: Tracklet, slot: int, looks: np.ndarray, last_slot: int) -> float:
    """Of taking a slot's player for the person with these (n, 2, 3) looks, as a distance between colours."""
    if not len(looks):
        return OTHER_CLOTHES + SAME_CLOTHES / 2 * (slot != last_slot)
    changes_ends = end_of(slot) != end_of(last_slot)
    return nearest_colour_distance(looks, player.usual_colours) + SAME_CLOTHES / 2 * changes_ends


def _warn_of_same_clothes(selections: list[Selection]) -> None:
    """Within one selection nobody changes ends, so a clip that has only one needs no warning."""
    pairs = [selection.players for selection in selections if {NEAR, FAR} <= selection.players.keys()]
    distances = [pair[NEAR].colour_distance(pair[FAR].usual_colours) for pair in pairs]
    if len(pairs) > 1 and np.median(distances) < SAME_CLOTHES / 2:
        warn(
            "The players are dressed alike, so a change of ends may go unnoticed, and A and B then name the ends. If "
            "they do change ends, make a clip of each stretch with start and end in clips.tsv."
        )
