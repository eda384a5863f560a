"""Tell the players from everybody else who moves, and give each a slot."""

import numpy as np

from rallyflow.players.people import Person
from rallyflow.players.survey import KEY_INTERVAL

NEAR, FAR, SECOND_NEAR, SECOND_FAR = range(4)
MERITS_NEEDED = 0.1, 0.025, 0.25, 0.1
"""By the first to the fourth player. In a rally they have 0.3 to 1, and officials under 0.1. An opponent needs little,
since a receiver may hardly move; a third needs most, since that makes it doubles."""
ON_COURT, OFF_COURT = 4.5, 9.0
"""Metres from the line of sight within which a player mostly stays, and from which only bystanders do."""
IDLE, PLAYING = 0.45, 0.65
"""Metres from hips to wrist in the widest tenth of someone's sightings: arms that hang, and arms that swing."""
READY_STANCE = 0.6
"""Metres between the feet of someone who waits for a serve."""
LONE_FAR_STATURE = 0.17
"""A lone player who is smaller than this share of the picture's shorter side is at the far end."""


def rank_players(people: list[Person], duration: float) -> list[Person]:
    """Up to four of the people of `duration` seconds, the surest player first."""
    if not people:
        return []
    merits = np.array([_activity(person, max(duration / KEY_INTERVAL, 1)) for person in people])
    aside, statures = (np.array([person.usual(name) for person in people]) for name in ("aside", "stature"))
    # From the side of the court, the players are far from the line of sight. The most conspicuous one shows how far.
    width = max(1.3 * aside[np.argmax(merits * statures)] / ON_COURT, 1)
    merits *= np.interp(aside / width, (ON_COURT, OFF_COURT), (1, 0.03))
    players = []
    for index, needed in zip(np.argsort(-merits), MERITS_NEEDED, strict=False):
        if merits[index] < needed:
            break
        players.append(people[index])
    return players


def assign_slots(players: list[Person], size: tuple[int, int]) -> dict[int, Person]:
    """By depth, which is told by how low the feet are in the picture. Of partners, the one at the back comes first."""
    players = sorted(players, key=lambda person: -np.median(person.series("place")[:, 1]))
    match players:
        case [lone]:
            return {FAR if lone.usual("stature") < LONE_FAR_STATURE * min(size) else NEAR: lone}
        case [near, middle, far]:
            return {NEAR: near, FAR: far, SECOND_FAR if middle.usual("faces_camera") else SECOND_NEAR: middle}
        case [near, second_near, second_far, far]:
            return {NEAR: near, FAR: far, SECOND_NEAR: second_near, SECOND_FAR: second_far}
    return dict(zip((NEAR, FAR), players, strict=False))


def _activity(person: Person, keys: float) -> float:
    """From 0 to 1: how much of the time someone moves, whole in the picture, as an athlete does."""
    busy = min(float(person.series("moving").sum()) / keys, 1)
    whole = 0.2 + 0.8 * person.series("whole").mean()
    swings = np.interp(np.quantile(person.series("reach"), 0.9), (IDLE, PLAYING), (0.25, 1))
    return float(busy * whole * max(swings, 0.6 * (person.usual("stance") > READY_STANCE)))
