"""A stretch of play as a video shows it: points, pauses and edits, through one camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.synthetic.rally import PLAYERS, Contact, Rally, simulate_rally

IDLE, TOSS = 0, 1
NEAR_HIT, FAR_HIT, NEAR_BOUNCE, FAR_BOUNCE, DEAD_BOUNCE = range(1, 6)
"""Places in the network's KINDS. The phase that follows a contact is one more."""


@dataclass(frozen=True)
class Play:
    ball: np.ndarray
    """(frames, 3) metres; NaN between points."""
    players: np.ndarray
    """(frames, 2, 2)"""
    phase: np.ndarray
    """(frames,)"""
    contact_times: np.ndarray
    contact_kinds: np.ndarray


def random_rally(rng: np.random.Generator) -> Rally:
    return simulate_rally(
        rng,
        shots=min(int(rng.geometric(0.18)), 14),
        server=PLAYERS[rng.integers(2)],
        ending=rng.choice(["winner", "net", "out"]),
        dribbles=int(rng.choice([0, 0, 0, 2, 4])),
        fed=rng.random() < 0.15,
        pace=rng.triangular(11, 28, 33),
        variety=rng.uniform(0, 1) ** 1.3,
    )


def stage_play(rng: np.random.Generator, rallies: Sequence[Rally], times: np.ndarray) -> Play:
    """Fill `times` with parts of random rallies, a little faster or slower than life, as a wrong rate makes them."""
    ball, players = np.full((len(times), 3), np.nan), np.zeros((len(times), 2, 2))
    phase = np.full(len(times), IDLE)
    contacts: list[tuple[float, int]] = []
    speed, cursor = np.exp(rng.normal(0.03, 0.07)), times[0] - rng.uniform(0, 4)
    while cursor <= times[-1]:
        rally = rallies[int(rng.integers(len(rallies)))]
        first, last = _shown_part(rng, rally)
        own = first + (times - cursor) * speed
        later, shown = own >= first, (own >= first) & (own < last)
        moments, kinds = np.array([contact.time for contact in rally.contacts]), _kinds(rally.contacts)
        ball[shown], players[later] = rally.ball(own[shown]), rally.players(own[later])
        phases = np.array(
            [TOSS] + [TOSS if c.tag == "toss" else k + 1 for c, k in zip(rally.contacts, kinds, strict=True)]
        )
        phase[shown] = phases[np.searchsorted(moments, own[shown])]
        contacts += [(cursor + (t - first) / speed, k) for t, k in zip(moments, kinds, strict=True) if first < t < last]
        cursor += (last - first) / speed + rng.exponential(rng.choice([0, 1.3, 6], p=[0.3, 0.55, 0.15]))
    table = np.array(contacts).reshape(-1, 2)
    return Play(ball, players, phase, table[:, 0], table[:, 1].astype(int))


def _shown_part(rng: np.random.Generator, rally: Rally) -> tuple[float, float]:
    """Edits open on the toss or in mid-rally, and close soon after the point is decided."""
    live = [contact.time for contact in rally.contacts if contact.tag in (None, "serve")]
    first = rng.choice([0.0, live[0] - rng.uniform(0.2, 1.2), rng.uniform(live[0], live[-2])], p=[0.45, 0.35, 0.2])
    return first, min(live[-1] + rng.uniform(-0.2, 1.0) + rng.exponential(1.0), rally.duration)


def _kinds(contacts: Sequence[Contact]) -> list[int]:
    kinds, hitter = [], None
    for contact in contacts:
        hitter = contact.player or hitter
        if contact.label == "H":
            kinds.append(NEAR_HIT if hitter == "near" else FAR_HIT)
        else:
            kinds.append(DEAD_BOUNCE if contact.tag else FAR_BOUNCE if hitter == "near" else NEAR_BOUNCE)
    return kinds
