"""Who plays in a whole clip: two or four, told apart by their clothes, so that each keeps a number at either end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from rallyflow.errors import warn
from rallyflow.players.clothes import OTHER_CLOTHES, SAME_CLOTHES, colour_distance
from rallyflow.players.poses import FAR, NEAR, NOBODY, SLOTS, PlayerPoses, end_of

MIN_DOUBLES_SCORE = 0.5
"""The partners' score from which a line-up counts as doubles. Half of it is worth a warning."""
MIN_DOUBLES_SHARE = 1 / 3
"""The share of the frames with players that must have over two for a clip to be doubles. In fewer, somebody passes."""
NEAREST_COLOURS = 7
"""Clothes are a person's if they match one in so many of their looks: front or back, in sun or in shade."""


@dataclass(frozen=True)
class LineUp:
    """How the players look in some frames, in which there is no cut and nobody changes ends."""

    frames: range
    looks: dict[int, np.ndarray]
    """By slot, the (sightings, 2, 3) RGB colours of the player's shirt and shorts."""
    partners_score: float
    """How surely two more people play, as `Selection.partners_score`."""

    def usual_colours(self, slot: int) -> np.ndarray:
        return np.median(self.looks[slot], axis=0)


def judge_doubles(line_ups: Sequence[LineUp]) -> bool:
    """Whether four people play. It warns if they do, and if they may."""

    def frames_with(partners_score: float) -> int:
        return sum(len(one.frames) for one in line_ups if one.looks and one.partners_score >= partners_score)

    is_doubles = frames_with(MIN_DOUBLES_SCORE) > MIN_DOUBLES_SHARE * frames_with(0)
    if is_doubles:
        warn(
            "More than two people play, so this is taken for doubles and has four slots. Partners who dress alike may "
            "trade slots where one passes in front of the other."
        )
    elif frames_with(MIN_DOUBLES_SCORE / 2) > MIN_DOUBLES_SHARE * frames_with(0):
        warn(
            "Somebody else stands or moves like a player, but only two are followed. If this is doubles, some hits "
            "will have no player or the wrong one. Film with all four in view."
        )
    return is_doubles


def name_people(poses: PlayerPoses, line_ups: Sequence[LineUp]) -> PlayerPoses:
    """The poses with `person` filled in, which says who is in each slot."""
    person = np.full(poses.boxes.shape[:2], NOBODY, np.int8)
    for line_up, identities in zip(line_ups, identify_players(line_ups, poses.boxes.shape[1]), strict=True):
        for slot, number in identities.items():
            person[np.asarray(line_up.frames) - poses.first_frame, slot] = number
    person[np.isnan(poses.boxes[..., 0])] = NOBODY
    return replace(poses, person=person)


def check_coverage(poses: PlayerPoses, line_ups: Sequence[LineUp], min_coverage: float) -> None:
    """Warn of each player who is posed in a smaller share of the line-ups' frames. Dead time has none."""
    shares = poses.coverage * len(poses.boxes) / max(sum(len(line_up.frames) for line_up in line_ups), 1)
    for name, share in zip(SLOTS, shares, strict=False):
        if share < min_coverage:
            warn(
                f"The {name} player was posed in only {share:.0%} of the frames, so their hits may be missed. That is "
                "normal where the clip has breaks or a player is out of view. Otherwise, film closer or brighter."
            )


def identify_players(line_ups: Sequence[LineUp], count: int) -> list[dict[int, int]]:
    """For each line-up, which of `count` people is in each slot. They are numbered as their first slots are.

    Each is compared with all that they have worn so far, at either end. They are taken to have stayed at their end
    unless the clothes clearly say otherwise.
    """
    looks = [np.empty((0, 2, 3)) for _ in range(count)]
    last_slots = list(range(count))
    identities = []
    for line_up in line_ups:
        slots = list(line_up.looks)
        costs = [
            [_cost(line_up.usual_colours(slot), slot, looks[person], last_slots[person]) for person in range(count)]
            for slot in slots
        ]
        _, people = linear_sum_assignment(np.reshape(costs, (len(slots), count)))
        identities.append(dict(zip(slots, people.tolist(), strict=True)))
        for slot, person in identities[-1].items():
            looks[person] = np.concatenate([looks[person], line_up.looks[slot]])
            last_slots[person] = slot
    _warn_of_same_clothes(line_ups)
    return identities


def nearest_colour_distance(looks: np.ndarray, colours: np.ndarray) -> float:
    """How unlike (2, 3) clothes are to the nearest few of the (n, 2, 3) ways in which a person has looked."""
    return float(np.sort(colour_distance(looks, colours))[len(looks) // NEAREST_COLOURS])


def _cost(colours: np.ndarray, slot: int, looks: np.ndarray, last_slot: int) -> float:
    """The cost in colour distance of taking a player in (2, 3) clothes for the person with these (n, 2, 3) looks."""
    if not len(looks):
        return OTHER_CLOTHES + SAME_CLOTHES / 2 * (slot != last_slot)
    changes_ends = end_of(slot) != end_of(last_slot)
    return nearest_colour_distance(looks, colours) + SAME_CLOTHES / 2 * changes_ends


def _warn_of_same_clothes(line_ups: Sequence[LineUp]) -> None:
    """Warn if the players' clothes are too alike to follow a change of ends.

    A clip of one line-up has no such change.
    """
    pairs = [line_up for line_up in line_ups if {NEAR, FAR} <= line_up.looks.keys()]
    distances = [nearest_colour_distance(pair.looks[NEAR], pair.usual_colours(FAR)) for pair in pairs]
    if len(pairs) > 1 and np.median(distances) < SAME_CLOTHES / 2:
        warn(
            "The players are dressed alike, so a change of ends may go unnoticed, and A and B then name the ends. If "
            "they do change ends, make a clip of each stretch with start and end in clips.tsv."
        )
