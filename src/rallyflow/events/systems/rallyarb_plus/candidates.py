"""Candidate bounces and hits: the peaks of the event network's probabilities, and who made a hit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.decoder_inputs import PLAYER_NAMES, Wrists
from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations
from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE
from rallyflow.events.systems.rallyarb_plus.network import Probabilities
from rallyflow.events.systems.rallyarb_plus.parabolas import ParabolaFit

LABEL_KINDS: dict[Label, tuple[str, ...]] = {
    "H": ("near hit", "far hit"),
    "B": ("near bounce", "far bounce", "dead bounce"),
}
PEAK_SECONDS = 0.15
"""Seconds around a peak of the event network's output that are summed into a contact's confidence."""
MIN_PROBABILITY = 0.08
"""The least probability of a candidate bounce or hit. Below it no order of the rally makes one worth reporting."""
SURE = 0.7
"""The confidence from which a hit is taken for right, to learn from it how a clip's hits sound and fly."""
MIN_PEAK_HEIGHT = MIN_PROBABILITY / 4
"""The least height of a peak in the event network's smoothed probability that can be a candidate contact."""
BIN_VARIANCE = BIN_RATE**-2 / 12
"""The variance, in seconds squared, of a contact's time that may lie anywhere within its bin of 1/60 s."""
TOSS_SECONDS = np.linspace(0.35, 0.1, 5)
"""Seconds before a hit at which the ball must more likely than not be with the server, for the hit to be a serve."""
CONTACT_SECONDS = 0.12
"""Seconds on each side of a candidate hit in which the ball is compared with the wrists, as its time is uncertain."""


@dataclass(frozen=True)
class Candidate:
    label: Label
    time: float
    time_sd: float
    """The standard deviation of the candidate contact's time, in seconds."""
    probabilities: dict[str, float]
    """The candidate contact's probability of being each kind that its label has, such as "near hit"."""
    is_serve: bool
    depth: float = 0.0
    """The network's estimate of the ball's metres from the net, towards the far end."""
    parabolas: ParabolaFit | None = None

    @property
    def is_sure_hit(self) -> bool:
        return self.label == "H" and sum(self.probabilities.values()) >= SURE

    def confidence(self, kind: str) -> float:
        """The probability that an event of this kind is right, on whichever side of the net it happened."""
        dead = self.probabilities.get("dead bounce", 0.0)
        return dead if kind == "dead bounce" else sum(self.probabilities.values()) - dead

    def with_odds(self, factor: float) -> "Candidate":
        """The candidate contact, with its probabilities updated by this likelihood ratio."""
        prior = min(sum(self.probabilities.values()), 1.0)
        scale = factor / (1 - prior + prior * factor)
        return replace(self, probabilities={kind: scale * share for kind, share in self.probabilities.items()})


def propose(probabilities: Probabilities) -> list[Candidate]:
    """A candidate bounce or hit for each peak of the event network's probabilities, in order of time."""
    candidates = []
    for label, kinds in LABEL_KINDS.items():
        by_kind = probabilities.of(*kinds)
        by_label = by_kind.sum(axis=1)
        for bins in _peaks(by_label):
            time, time_sd = _median_and_sd(probabilities.time[bins], by_label[bins])
            totals = by_kind[bins].sum(axis=0) / max(by_label[bins].sum(), 1)
            toss = probabilities.toss[np.searchsorted(probabilities.time, time - TOSS_SECONDS)].mean()
            is_serve = label == "H" and bool(toss > 0.5)
            depth = float(np.average(probabilities.depth[bins], weights=by_label[bins]))
            by_name = dict(zip(kinds, totals.tolist(), strict=True))
            candidates.append(Candidate(label, time, time_sd, by_name, is_serve, depth))
    return sorted(candidates, key=lambda candidate: candidate.time)


def name_hitter(
    time: float, side: str, segment: BallTrack, ball: Observations, wrists: Wrists
) -> tuple[str, float | None]:
    """The player of this side whose wrist is nearest to the ball at a hit, and that distance in box heights.

    It is the side's own name and None where the ball, or that side's wrists, are not seen.
    """
    around = ball.between(time - CONTACT_SECONDS, time + CONTACT_SECONDS)
    distances = wrists.distances_to(around.xy * segment.width, np.searchsorted(segment.time, around.time))
    slots = np.arange(PLAYER_NAMES.index(side), wrists.player_count, 2)
    if np.isnan(distances[slots]).all():
        return side, None
    slot = slots[np.nanargmin(distances[slots])]
    return PLAYER_NAMES[slot], float(distances[slot])


def _peaks(probability: np.ndarray) -> Iterator[np.ndarray]:
    """The time bins within PEAK_SECONDS of each peak of a probability, highest first. No bin counts for two peaks."""
    reach = round(PEAK_SECONDS * BIN_RATE)
    smoothed = np.convolve(probability, np.hanning(2 * reach + 1), "same")
    peaks = 1 + np.flatnonzero((smoothed[1:-1] > smoothed[:-2]) & (smoothed[1:-1] >= smoothed[2:]))
    peaks = peaks[smoothed[peaks] > MIN_PEAK_HEIGHT]
    is_free = np.ones(len(probability), dtype=bool)
    for peak in peaks[np.argsort(-smoothed[peaks], kind="stable")]:
        bins = np.arange(max(peak - reach, 0), min(peak + reach + 1, len(probability)))
        bins = bins[is_free[bins]]
        if is_free[peak] and probability[bins].sum() >= MIN_PROBABILITY:
            is_free[bins] = False
            yield bins


def _median_and_sd(times: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The weighted median of some bins' times, and the standard deviation about it, in seconds."""
    shares = weights / weights.sum()
    median = float(np.interp(0.5, np.cumsum(shares) - shares / 2, times))
    return median, float(np.sqrt(shares @ (times - median) ** 2 + BIN_VARIANCE))
