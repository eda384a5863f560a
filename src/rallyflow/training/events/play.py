"""A stretch of simulated play as a video shows it: points, pauses and edits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.events.systems.rallyarb_plus.network import KINDS
from rallyflow.synthetic.rally import PLAYERS, Contact, Rally, simulate_rally
from rallyflow.training.events.noise import smooth_noise, smooth_shift

PHASES = ("idle", "toss", *(f"after {kind}" for kind in KINDS[1:]))
"""The names of a rally's phases, which say what the ball is doing in a frame."""


@dataclass(frozen=True)
class Play:
    ball: np.ndarray
    """(frames, 3) the ball's position in metres; NaN between points."""
    players: np.ndarray
    """(frames, 2, 2) the near and the far player's positions on the court, in metres."""
    phase: np.ndarray
    """(frames,) the rally's phase in each frame, as an index of PHASES."""
    contacts: list[tuple[float, str]]
    """Each contact's time in seconds, and which of KINDS it is."""

    @property
    def hit_times(self) -> list[float]:
        return [time for time, kind in self.contacts if kind.endswith("hit")]

    @property
    def is_before_serve(self) -> np.ndarray:
        """(frames,) whether no stroke has yet put the ball in play."""
        return self.phase <= PHASES.index("toss")


def random_rally(rng: np.random.Generator) -> Rally:
    """A simulated rally of any length, pace and ending, from a beginner's to a professional's."""
    return simulate_rally(
        rng,
        shots=min(int(rng.geometric(0.18)), 14),
        server=PLAYERS[rng.integers(2)],
        ending=rng.choice(["winner", "net", "out"]),
        dribbles=int(rng.choice([0, 0, 0, 2, 4])),
        fed=rng.random() < 0.2,
        pace=rng.triangular(10, 26, 33),
        variety=rng.uniform(0, 1) ** 1.3,
    )


def simulate_play(rng: np.random.Generator, rallies: Sequence[Rally], times: np.ndarray) -> Play:
    """Simulated play at `times`: parts of random rallies, a little faster or slower than life, as at a wrong rate."""
    ball = np.full((len(times), 3), np.nan)
    players = np.zeros((len(times), 2, 2))
    phase = np.full(len(times), PHASES.index("idle"))
    contacts: list[tuple[float, str]] = []
    speed = np.exp(rng.normal(0.03, 0.07))
    lateness = rng.uniform(0.05, 0.25) * smooth_noise(rng, times, 1.2)  # Real players do not stop just as they hit.
    start = times[0] - rng.uniform(0, 4)
    while start <= times[-1]:
        rally = rallies[int(rng.integers(len(rallies)))]
        first, last = _shown_part(rng, rally)
        rally_times = first + (times - start) * speed
        has_begun = rally_times >= first
        is_shown = has_begun & (rally_times < last)
        ball[is_shown] = rally.ball(rally_times[is_shown])
        players[has_begun] = rally.players((rally_times + lateness)[has_begun])
        phase[is_shown] = _phases(rally.contacts, rally_times[is_shown])
        for contact, kind in zip(rally.contacts, _kinds(rally.contacts), strict=True):
            if first < contact.time < last:
                contacts.append((start + (contact.time - first) / speed, kind))
        mean_pause = rng.choice([0, 1.3, 6], p=[0.3, 0.55, 0.15])
        start += (last - first) / speed + rng.exponential(mean_pause)
    sway = np.stack([smooth_shift(rng, times, 0.7, 1.0) for _ in PLAYERS], axis=1)
    return Play(ball, players + rng.uniform(0.15, 0.45) * sway, phase, contacts)


def _shown_part(rng: np.random.Generator, rally: Rally) -> tuple[float, float]:
    """The first and last second of a simulated rally that a video's edit keeps: from the toss or mid-rally."""
    live = [contact.time for contact in rally.contacts if contact.tag in (None, "serve")]
    before_serve = live[0] - rng.uniform(0.2, 1.2)
    mid_rally = rng.uniform(live[0], live[-2])
    first = rng.choice([0.0, before_serve, mid_rally], p=[0.45, 0.35, 0.2])
    last = live[-1] + rng.uniform(-0.2, 1.0) + rng.exponential(1.0)
    return first, min(last, rally.duration)


def _kinds(contacts: Sequence[Contact]) -> list[str]:
    """The kind of each contact, from KINDS, such as "near hit" or "dead bounce"."""
    kinds = []
    hitter = None
    for contact in contacts:
        hitter = contact.player or hitter
        if contact.label == "H":
            kinds.append(f"{hitter} hit")
        elif contact.tag:
            kinds.append("dead bounce")
        else:
            kinds.append("far bounce" if hitter == "near" else "near bounce")
    return kinds


def _phases(contacts: Sequence[Contact], times: np.ndarray) -> np.ndarray:
    """(times,) the rally's phase at each time, as an index of PHASES. The server's bounces are part of the toss."""
    names = ["toss"]
    for contact, kind in zip(contacts, _kinds(contacts), strict=True):
        names.append("toss" if contact.tag == "toss" else f"after {kind}")
    contacts_so_far = np.searchsorted([contact.time for contact in contacts], times)
    return np.array([PHASES.index(name) for name in names])[contacts_so_far]
