"""Turn the network's chances by slot into candidate contacts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb_plus.evidence import SLOT_RATE, Chances
from rallyflow.events.systems.rallyarb_plus.network import KINDS

REACH_SECONDS = 0.15
"""A candidate's confidence is the chance that the contact lies within this time of it."""
MIN_CHANCE = 0.08
"""Below this no order of the rally and no pose makes a candidate worth reporting."""
TOSS_SECONDS = (0.35, 0.1)
"""A hit is a serve if the ball was with the server from the first of these times before it to the second."""
LABEL_KINDS: dict[Label, tuple[str, ...]] = {
    "H": ("near hit", "far hit"),
    "B": ("near bounce", "far bounce", "dead bounce"),
}


@dataclass(frozen=True)
class Candidate:
    label: Label
    time: float
    spread: float
    """The standard deviation of that time."""
    chances: dict[str, float]
    """By kind, for the kinds of its label."""
    serve: bool
    contact: float | None = None
    """From the ball to the nearest wrist, in box heights."""
    player: str | None = None
    """Whose wrist that is."""

    def confidence(self, kind: str) -> float:
        """The chance that an event of this kind is right, on whichever side of the net it happened."""
        dead = self.chances.get("dead bounce", 0.0)
        return dead if kind == "dead bounce" else sum(self.chances.values()) - dead

    def hitter(self, side: str) -> str:
        """The player of this side whose wrist was nearest, or else just the side."""
        return self.player if self.player and self.player.startswith(side) else side


def propose(chances: Chances) -> list[Candidate]:
    candidates = []
    for label, kinds in LABEL_KINDS.items():
        by_kind = chances.kinds[:, [KINDS.index(kind) for kind in kinds]]
        for slots in _heaps(by_kind.sum(axis=1)):
            times, density = chances.time[slots], by_kind[slots].sum(axis=1)
            shares = density / density.sum()
            time = float(np.interp(0.5, np.cumsum(shares) - shares / 2, times))
            spread = float(np.sqrt(shares @ (times - time) ** 2 + SLOT_RATE**-2 / 12))
            masses = by_kind[slots].sum(axis=0) / max(density.sum(), 1)
            tossed = np.interp(time - np.linspace(*TOSS_SECONDS, 5), chances.time, chances.tossed).mean()
            serve = label == "H" and bool(tossed > 0.5)
            candidates.append(Candidate(label, time, spread, dict(zip(kinds, masses.tolist(), strict=True)), serve))
    return sorted(candidates, key=lambda candidate: candidate.time)


def _heaps(density: np.ndarray) -> Iterator[np.ndarray]:
    """The slots within reach of each peak, highest first. No slot counts for two peaks."""
    reach = round(REACH_SECONDS * SLOT_RATE)
    smooth = np.convolve(density, np.hanning(2 * reach + 1), "same")
    peaks = 1 + np.flatnonzero((smooth[1:-1] > smooth[:-2]) & (smooth[1:-1] >= smooth[2:]))
    peaks = peaks[smooth[peaks] > MIN_CHANCE / 4]
    free = np.ones(len(density), dtype=bool)
    for peak in peaks[np.argsort(-smooth[peaks], kind="stable")]:
        slots = np.arange(max(peak - reach, 0), min(peak + reach + 1, len(density)))
        slots = slots[free[slots]]
        if free[peak] and density[slots].sum() >= MIN_CHANCE:
            free[slots] = False
            yield slots
