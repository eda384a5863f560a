"""Who plays in a whole clip: two or four, told apart by their clothes, so that each keeps a number at either end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

from rallyflow.errors import warn
from rallyflow.players.clothes import OTHER_CLOTHES, SAME_CLOTHES, colour_distance
from rallyflow.players.poses import FAR, NEAR, NOBODY, SLOTS, PlayerPoses, end_of

MIN_DOUBLES_SCORE = 0.5
"""The least score of the third and fourth players for a stretch to count as doubles. Half of it is worth a warning."""
MIN_DOUBLES_SHARE = 1 / 3
"""The share of the frames with players that must have over two for a clip to be doubles. In fewer, somebody passes."""
CHANGE_COST = 0.08
"""The cost of assuming that the players changed ends, as a share of the colour distance between their clothes."""
NEAREST_COLOURS = 7
"""The quantile, as one in this many, of a person's past colour distances by which clothes are matched to them."""


@dataclass(frozen=True)
class LineUp:
    """The colours of each player's clothes over a stretch of frames with no cut and no change of ends."""

    frames: range
    looks: dict[int, np.ndarray]
    """By player's slot, the (detections, 2, 3) RGB colours of their shirt and shorts."""
    partners_score: float
    """The evidence that a third and a fourth person play, which marks doubles; as `Selection.partners_score`."""

    def usual_colours(self, slot: int) -> np.ndarray:
        return np.median(self.looks[slot], axis=0)


def judge_doubles(line_ups: Sequence[LineUp]) -> bool:
    """Whether a clip is doubles. The user gets a warning if it is, and if it may be."""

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
    """The players' poses with `person` filled in, which says who is in each slot."""
    person = np.full(poses.boxes.shape[:2], NOBODY, np.int8)
    for line_up, identities in zip(line_ups, identify_players(line_ups, poses.boxes.shape[1]), strict=True):
        for slot, number in identities.items():
            person[np.asarray(line_up.frames) - poses.first_frame, slot] = number
    person[np.isnan(poses.boxes[..., 0])] = NOBODY
    return replace(poses, person=person)


def check_coverage(poses: PlayerPoses, line_ups: Sequence[LineUp], min_coverage: float) -> None:
    """Warn of each player who is posed in under `min_coverage` of the frames of play."""
    shares = poses.coverage * len(poses.boxes) / max(sum(len(line_up.frames) for line_up in line_ups), 1)
    for name, share in zip(SLOTS, shares, strict=False):
        if share < min_coverage:
            warn(
                f"The {name} player was posed in only {share:.0%} of the frames, so their hits may be missed. That is "
                "normal where the clip has breaks or a player is out of view. Otherwise, film closer or brighter."
            )


def identify_players(line_ups: Sequence[LineUp], count: int) -> list[dict[int, int]]:
    """For each stretch of play, which of `count` people is in each player's slot, told by their clothes.

    Each is compared with all that they have worn so far, at either end. The two teams change ends together, and where
    their clothes fit clearly better so: by little, if they differ by little.
    """
    contrast = _contrast(line_ups)
    change_cost = CHANGE_COST * contrast if contrast >= SAME_CLOTHES / 2 else SAME_CLOTHES / 2
    looks = [np.empty((0, 2, 3)) for _ in range(count)]
    identities, is_swapped = [], False
    for line_up in line_ups:
        (stay_cost, stayed), (cost, changed) = (_assign(line_up, looks, each) for each in (is_swapped, not is_swapped))
        has_changed = cost + change_cost * len(changed) < stay_cost
        is_swapped ^= has_changed
        identities.append(changed if has_changed else stayed)
        for slot, person in identities[-1].items():
            looks[person] = np.concatenate([looks[person], line_up.looks[slot]])
    if contrast < SAME_CLOTHES / 2 and len(line_ups) > 1:
        warn(
            "The players are dressed alike, so only a match's score tells when they change ends. In other play, mark "
            "each change in the editor."
        )
    return identities


def nearest_colour_distance(looks: np.ndarray, colours: np.ndarray) -> float:
    """The colour distance from (2, 3) clothes to the nearest few of a person's (n, 2, 3) earlier colours."""
    return float(np.sort(colour_distance(looks, colours))[len(looks) // NEAREST_COLOURS])


def _assign(line_up: LineUp, looks: Sequence[np.ndarray], is_swapped: bool) -> tuple[float, dict[int, int]]:
    """Match slots to people by clothes, with the teams at their first ends or swapped: the cost, and the match."""
    slots = list(line_up.looks)
    costs = np.full((len(slots), len(looks)), np.inf)
    for (row, slot), (person, seen) in product(enumerate(slots), enumerate(looks)):
        if (end_of(slot) != end_of(person)) == is_swapped:
            stranger = OTHER_CLOTHES + SAME_CLOTHES / 2 * (slot != person)
            costs[row, person] = nearest_colour_distance(seen, line_up.usual_colours(slot)) if len(seen) else stranger
    rows, people = linear_sum_assignment(costs)
    return float(costs[rows, people].sum()), dict(zip(slots, people.tolist(), strict=True))


def _contrast(line_ups: Sequence[LineUp]) -> float:
    """The median colour distance between the opponents' clothes; OTHER_CLOTHES if they are never both seen."""
    pairs = (line_up for line_up in line_ups if {NEAR, FAR} <= line_up.looks.keys())
    distances = [nearest_colour_distance(pair.looks[NEAR], pair.usual_colours(FAR)) for pair in pairs]
    return float(np.median(distances or [OTHER_CLOTHES]))
