"""Tell the players from everybody else who moves, and give each a slot."""

import numpy as np

from rallyflow.players.people import Person
from rallyflow.players.survey import KEY_INTERVAL
from rallyflow.skeletons.keypoints import STATURE

NEAR, FAR, SECOND_NEAR, SECOND_FAR = range(4)
PLAYER, OPPONENT = 0.06, 0.02
"""The merit that a player needs, and the opponent of one: a receiver may hardly move. In a rally both have 0.3 to 1."""
NEAR_PARTNER, FAR_PARTNER, LONE_PARTNER = 0.1, 0.05, 0.6
"""The merit for doubles: a second player at both ends, or a third beyond doubt. Far line judges reach 0.15."""
ON_COURT, OFF_COURT = 4.5, 9.0
"""Metres from the line of sight within which a player mostly stays, and from which only bystanders do."""
IDLE, PLAYING = 0.45, 0.65
"""Metres from hips to wrist: arms that hang, and arms that swing."""
WALKER = 0.08
"""The most merit that walking about earns: too little for a partner."""
WATCHING = 0.3
"""Somebody who neither swings nor runs, and whose feet are nearer than this, is no opponent."""
SHUFFLING, RUNNING = 0.2, 0.7
"""Statures a second."""
STANDING, READY = 0.25, 0.5
"""Metres between the feet of a bystander, and of someone who waits for the ball. A line judge may stand so too."""
ACROSS_THE_NET = 5.0
"""Metres that lie between opponents most of the time, at the least."""
LONE_FAR_STATURE = 0.17
"""A lone player who is smaller than this share of the picture's shorter side is at the far end."""

Cast = dict[int, Person]
"""The players by slot."""


def rank_people(people: list[Person], duration: float) -> list[tuple[float, Person]]:
    """The people of `duration` seconds with their merit as players, from 1 down to 0."""
    if not people:
        return []
    merits = np.array([_activity(person, max(duration / KEY_INTERVAL, 1)) for person in people])
    aside, statures = (np.abs([person.usual(name) for person in people]) for name in ("aside", "stature"))
    # From the side of the court, the players are far from the line of sight. The most conspicuous one shows how far.
    width = max(1.3 * aside[np.argmax(merits * statures)] / ON_COURT, 1)
    merits *= np.interp(aside / width, (ON_COURT, OFF_COURT), (1, 0.03))
    return [(float(merits[index]), people[index]) for index in np.argsort(-merits)]


def cast_singles(ranked: list[tuple[float, Person]], size: tuple[int, int]) -> Cast:
    if not ranked or ranked[0][0] < PLAYER:
        return {}
    (_, best), *others = ranked
    chances = [merit * _could_oppose(other, best, size) for merit, other in others]
    if max(chances, default=0) >= OPPONENT:
        return dict(zip((NEAR, FAR), _nearest_first([best, others[np.argmax(chances)][1]]), strict=True))
    return {FAR if best.usual("stature") < LONE_FAR_STATURE * min(size) else NEAR: best}


def cast_doubles(ranked: list[tuple[float, Person]]) -> Cast:
    """Empty unless over two people play. Which way someone faces tells their end; the more active comes first."""
    near, far = _pair(ranked, NEAR_PARTNER, facing=False), _pair(ranked, FAR_PARTNER, facing=True)
    if len(near + far) < 3 or (len(near + far) == 3 and ranked[2][0] < LONE_PARTNER):
        return {}
    return dict([*zip((NEAR, SECOND_NEAR), near, strict=False), *zip((FAR, SECOND_FAR), far, strict=False)])


def may_be_doubles(ranked: list[tuple[float, Person]]) -> bool:
    return len(ranked) > 2 and (ranked[2][0] >= LONE_PARTNER / 2 or len(_pair(ranked, NEAR_PARTNER, facing=False)) == 2)


def _pair(ranked: list[tuple[float, Person]], needed: float, facing: bool) -> list[Person]:
    return [person for merit, person in ranked if merit >= needed and bool(person.usual("faces_camera")) == facing][:2]


def _could_oppose(other: Person, player: Person, size: tuple[int, int]) -> float:
    """0 for somebody who only watches, or is at the player's end; little if either has their back to the other."""
    focal = max(size)  # A phone's lens. A longer one only puts people further apart than this says.
    across = other.usual("aside") - player.usual("aside")
    along = STATURE * focal * (1 / other.usual("stature") - 1 / player.usual("stature"))
    watches = other.pace < SHUFFLING and other.stance < WATCHING and other.reach < PLAYING
    if watches or np.hypot(across, along) < ACROSS_THE_NET:
        return 0.0
    near, far = (person.series("faces_camera").mean() for person in _nearest_first([other, player]))
    return 0.25 if near > 0.75 or far < 0.25 else 1.0


def _nearest_first(people: list[Person]) -> list[Person]:
    """From any camera above the ground, nearer feet are lower in the picture."""
    return sorted(people, key=lambda person: -np.median(person.series("place")[:, 1]))


def _activity(person: Person, keys: float) -> float:
    """From 0 to 1: how much of the time someone moves, whole in the picture, as an athlete does."""
    busy = min(float(person.series("moving").sum()) / keys, 1)
    whole = 0.05 + 0.95 * person.series("whole").mean()
    swings = np.interp(person.reach, (IDLE, PLAYING), (WALKER, 1))
    ready = np.interp(person.stance, (STANDING, READY), (WALKER, 0.6))
    runs = np.interp(person.pace, (SHUFFLING, RUNNING), (0.5, 1))
    return float(busy * whole * max(swings, ready) * runs)
