"""Select the players among the people detected in a window of play, and give each a slot: near, far or partner."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from rallyflow.geometry.boxes import heights
from rallyflow.players.identity import LineUp
from rallyflow.players.paths import best_path, lasting_merits, movement, path_costs
from rallyflow.players.poses import FAR, NEAR, SECOND_FAR, SECOND_NEAR, SLOTS, end_of
from rallyflow.players.schedule import Schedule
from rallyflow.players.sightings import Sighting
from rallyflow.tennis import HALF_WIDTH

STILL_SHARE = {True: 0.7, False: 0.1}
"""The factor on a person's score as a player if they stand still, by whether the court is known."""
NET_DOUBT = 0.7
"""Metres from the net over which the odds that somebody is at the other end fall by a factor of e."""
MIN_SCORES = {NEAR: 0.06, FAR: 0.06, SECOND_NEAR: 0.15, SECOND_FAR: 0.15}
"""By slot, the least mean score per detector run for a person to fill it. A player has 0.3 to 1, a line judge 0.05."""
BOTH_PARTNERS = 2.0
"""The weight of the doubles partners' scores where each end has one, so that they vouch for each other."""
LONE_PARTNER = {True: 1.0, False: 0.45}
"""The weight of a doubles partner's score where only one end has one, by whether the court is known."""
BY_THE_POST = 2.5
"""Metres from the net within which somebody who is outside the singles lines may be changing ends."""
MIN_STAY_S = 2.0
"""Seconds of a player's absence after which the players may have changed ends, and the least time between changes."""
MIN_OPPONENT_DISTANCE = 5.0
"""The least metres between opponents, where no court is known. A longer lens than the guessed one only adds to it."""
LONE_FAR_HEIGHT = 0.17
"""With no court, a lone player who is smaller than this share of the picture's shorter side is at the far end."""


@dataclass(frozen=True)
class Selection:
    """The players who were selected in one window of play, by slot."""

    players: dict[int, list[Sighting]]
    """By slot, the selected player's detections in order of time."""
    partners_score: float = 0.0
    """The evidence for doubles: the weighted sum of the scores of the third and the fourth player."""


def select_players(sightings: Sequence[Sighting], schedule: Schedule, *, has_court: bool) -> Selection:
    """Select the player at each end, and a partner, as the best paths through a window's person detections.

    Whether partners play is judged on the whole clip.
    """
    if not sightings:
        return Selection({})
    costs, ticks = path_costs(sightings), schedule.is_tick.sum()
    rewards = lasting_merits(sightings)
    rewards *= np.interp(movement(sightings), (0, 1), (STILL_SHARE[has_court], 1))
    if has_court:
        beyond_net = np.array([each.place[1] for each in sightings])
    else:
        beyond_net = _guess_ends(sightings, rewards / ticks, costs / ticks, schedule)
    players, scores = {}, np.zeros(len(SLOTS))
    for slot, least in MIN_SCORES.items():
        at_end = rewards * expit(beyond_net / NET_DOUBT * (1 if end_of(slot) == FAR else -1))
        path = best_path(at_end, costs)
        if (score := at_end[path].sum() / ticks) >= least:
            players[slot], scores[slot] = [sightings[index] for index in path], score
            rewards[path] = 0
    if not has_court and SECOND_FAR in players:  # Line judges and ball kids are behind the player.
        players[SECOND_FAR], players[FAR] = sorted((players[FAR], players[SECOND_FAR]), key=_feet_row)
    partners = scores[SECOND_NEAR:]
    return Selection(players, float(partners.sum() * (BOTH_PARTNERS if partners.all() else LONE_PARTNER[has_court])))


def _feet_row(path: Sequence[Sighting]) -> float:
    """The usual row of the picture in which a person's feet are. It is greater for somebody nearer."""
    return float(np.median([each.box[3] for each in path]))


def line_ups(selection: Selection, schedule: Schedule) -> list[LineUp]:
    """The players' clothes colours in each part of a window, which is split wherever they may have changed ends."""
    timeline, changes = schedule.timeline, []
    for slot in (NEAR, FAR):
        for before, after in pairwise(selection.players.get(slot, ())):
            across, along = np.abs(after.place)
            if after.time - before.time > MIN_STAY_S or (along < BY_THE_POST and across > HALF_WIDTH["singles"]):
                changes.append(after.frame)
    edges, stop = [timeline.first_frame], timeline.first_frame + len(timeline)
    for frame in sorted(changes):
        if min(frame - edges[-1], stop - frame) >= MIN_STAY_S * timeline.fps:
            edges.append(frame)
    parts = [range(*ends) for ends in pairwise([*edges, stop])]
    return [LineUp(frames, _looks(selection, frames), selection.partners_score) for frames in parts]


def _looks(selection: Selection, frames: range) -> dict[int, np.ndarray]:
    """By slot, (n, 2, 3) RGB of the player's clothes in these frames: sampled between the joints, if ever posed."""
    looks = {}
    for slot, path in selection.players.items():
        if sightings := [each for each in path if each.frame in frames]:
            posed = [each.poses[each.frame].colours for each in sightings if each.frame in each.poses]
            looks[slot] = np.array(posed or [each.colours for each in sightings])
    return looks


def _guess_ends(
    sightings: Sequence[Sighting], rewards: np.ndarray, costs: np.ndarray, schedule: Schedule
) -> np.ndarray:
    """(sightings,) each person's metres beyond a guessed net, midway between the two most active who are far apart.

    The first is also large in the picture. Of the two, the one whose feet are lower in the picture is at the near end.
    """
    places, boxes = np.array([each.place for each in sightings]), np.array([each.box for each in sightings])
    first = best_path(rewards * np.sqrt(heights(boxes) / heights(boxes).max()), costs) or [0]
    is_apart = np.linalg.norm(places - np.median(places[first], axis=0), axis=1) >= MIN_OPPONENT_DISTANCE
    is_apart[first] = False
    second = best_path(rewards * is_apart, costs)
    if rewards[second].sum() < MIN_SCORES[FAR]:
        is_far = np.median(heights(boxes[first])) < LONE_FAR_HEIGHT * min(
            schedule.timeline.width, schedule.timeline.height
        )
        return np.full(len(sightings), np.inf if is_far else -np.inf)
    far_path, near_path = sorted((first, second), key=lambda path: np.median(boxes[path, 3]))
    far, near = (np.median(places[path], axis=0) for path in (far_path, near_path))
    along = (places - (far + near) / 2) @ (far - near) / np.linalg.norm(far - near)
    along[far_path], along[near_path] = np.inf, -np.inf
    return along
