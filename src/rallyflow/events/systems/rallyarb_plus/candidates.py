"""Candidate contacts: the peaks of the network's probabilities, weighed by the players' wrists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.decoder_inputs import PLAYER_NAMES, Wrists
from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations
from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE
from rallyflow.events.systems.rallyarb_plus.network import Probabilities

LABEL_KINDS: dict[Label, tuple[str, ...]] = {
    "H": ("near hit", "far hit"),
    "B": ("near bounce", "far bounce", "dead bounce"),
}
PEAK_SECONDS = 0.15
"""A candidate's confidence is the probability that the contact lies within this time of it: the scoring's tolerance."""
MIN_PROBABILITY = 0.08
"""Below this no order of the rally and no pose makes a candidate worth reporting."""
MIN_PEAK_HEIGHT = MIN_PROBABILITY / 4
"""Of the smoothed probability, which counts the bins far from a peak for less. Lower peaks are not looked at."""
BIN_VARIANCE = BIN_RATE**-2 / 12
"""Square seconds: of a time that may lie anywhere within its bin."""
TOSS_SECONDS = np.linspace(0.35, 0.1, 5)
"""A hit is a serve if the ball was more likely than not with the server at these times before it."""
CONTACT_SECONDS = 0.12
"""The ball is compared with the wrists within this time of a candidate, whose own time is that uncertain."""
RACKET_REACH = 0.7
"""Box heights from a wrist within which a racket meets the ball."""
OUT_OF_REACH = 2.0
"""Box heights from a wrist that no error of pose or track explains."""
WITHIN_REACH_ODDS = 1.6
"""Multiplies a hit's odds up to RACKET_REACH. It is small, as a ball also passes players who do not hit it."""
OUT_OF_REACH_ODDS = 0.25
"""Multiplies them from OUT_OF_REACH. It is not 0, as the poses may be of the wrong person."""


@dataclass(frozen=True)
class Candidate:
    label: Label
    time: float
    time_sd: float
    """The standard deviation of that time, in seconds."""
    probabilities: dict[str, float]
    """By kind, for the kinds of its label."""
    is_serve: bool
    wrist_distance: float | None = None
    """From the ball to the nearest wrist, in box heights."""
    player: str | None = None
    """Whose wrist that is."""

    def confidence(self, kind: str) -> float:
        """The probability that an event of this kind is right, on whichever side of the net it happened."""
        dead = self.probabilities.get("dead bounce", 0.0)
        return dead if kind == "dead bounce" else sum(self.probabilities.values()) - dead

    def hitter(self, side: str) -> str:
        """The player of this side whose wrist was nearest, or else just the side."""
        return self.player if self.player and self.player.startswith(side) else side


def propose(probabilities: Probabilities) -> list[Candidate]:
    """A candidate for each peak of each label's probability, in order of time."""
    candidates = []
    for label, kinds in LABEL_KINDS.items():
        by_kind = probabilities.of(*kinds)
        by_label = by_kind.sum(axis=1)
        for bins in _peaks(by_label):
            time, time_sd = _median_and_sd(probabilities.time[bins], by_label[bins])
            totals = by_kind[bins].sum(axis=0) / max(by_label[bins].sum(), 1)
            toss = np.interp(time - TOSS_SECONDS, probabilities.time, probabilities.toss).mean()
            is_serve = label == "H" and bool(toss > 0.5)
            candidates.append(Candidate(label, time, time_sd, dict(zip(kinds, totals.tolist(), strict=True)), is_serve))
    return sorted(candidates, key=lambda candidate: candidate.time)


def weigh_by_wrists(candidate: Candidate, segment: BallTrack, ball: Observations, wrists: Wrists) -> Candidate:
    """A hit with its player named, and likelier the nearer that player's wrist is to the ball.

    It is unchanged where the ball, or the wrists of the side that played, are not seen.
    """
    if candidate.label != "H" or not wrists.player_count:
        return candidate
    first, last = np.searchsorted(ball.time, [candidate.time - CONTACT_SECONDS, candidate.time + CONTACT_SECONDS])
    around = ball[first:last]
    distances = wrists.distances_to(around.xy * segment.width, np.searchsorted(segment.time, around.time))
    is_far = candidate.probabilities["far hit"] > candidate.probabilities["near hit"]
    side_slots = np.arange(int(is_far), wrists.player_count, 2)
    if np.isnan(distances[side_slots]).all():
        return candidate
    slot = side_slots[np.nanargmin(distances[side_slots])]
    distance = float(distances[slot])
    log_odds = np.interp(distance, [RACKET_REACH, OUT_OF_REACH], np.log([WITHIN_REACH_ODDS, OUT_OF_REACH_ODDS]))
    odds = float(np.exp(log_odds))
    prior = sum(candidate.probabilities.values())
    posterior = {kind: share * odds / (1 - prior + prior * odds) for kind, share in candidate.probabilities.items()}
    return replace(candidate, probabilities=posterior, wrist_distance=distance, player=PLAYER_NAMES[slot])


def _peaks(probability: np.ndarray) -> Iterator[np.ndarray]:
    """The bins within PEAK_SECONDS of each peak, highest first. No bin counts for two peaks."""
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
