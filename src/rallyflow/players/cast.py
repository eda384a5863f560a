"""Tell the players from everybody else who moves, and give each a slot."""

import numpy as np

from rallyflow.players.people import Person
from rallyflow.players.survey import KEY_INTERVAL

NEAR, FAR, NEAR_PARTNER, FAR_PARTNER = range(4)
PLAYER, OPPONENT, PARTNER = 0.1, 0.02, 0.3
"""The merit that makes a player, the opponent of one, and a third or fourth player."""
LONE_FAR_STATURE = 0.15
"""Somebody on their own who is smaller than this share of the picture's longer side is at the far end."""


def cast_players(people: list[Person], duration: float, size: tuple[int, int]) -> dict[int, Person]:
    """The players among the people of `duration` seconds, by slot."""
    keys = max(duration / KEY_INTERVAL, 1)
    ranked = sorted(((merit(person, keys), person) for person in people), key=lambda pair: -pair[0])
    needs = (PLAYER, OPPONENT, PARTNER, PARTNER)
    players = [person for (score, person), need in zip(ranked, needs, strict=False) if score >= need]
    if not ranked or ranked[0][0] < PLAYER:
        return {}
    players.sort(key=lambda person: -np.median(person.series("place")[:, 1]))
    if len(players) == 1:
        return {FAR if np.median(players[0].series("stature")) < LONE_FAR_STATURE * min(size) else NEAR: players[0]}
    slots = {2: (NEAR, FAR), 3: (NEAR, FAR_PARTNER, FAR), 4: (NEAR, NEAR_PARTNER, FAR_PARTNER, FAR)}
    return dict(zip(slots[len(players)], players, strict=True))


def merit(person: Person, keys: float) -> float:
    busy = min(float(person.series("moving").sum()) / keys, 1)
    on_court = np.interp(np.median(person.series("aside")), (4, 10), (1, 0.05))
    whole = 0.2 + 0.8 * person.series("whole").mean()
    athletic = np.interp(np.quantile(person.series("reach"), 0.9), (0.45, 0.7), (0.3, 1))
    return float(busy * on_court * whole * athletic)
