"""Weigh detected hits by the video's sound, if the hits that are sure in the picture show that it belongs.

A hit is heard after the file's own lag and the sound's way from the racket. Other sounds are taken to come at random.
The likelihood ratio only multiplies what the picture gives, so sound alone makes no event.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rallyflow.events.systems.rallyarb_plus.candidates import LABEL_KINDS, Candidate
from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE
from rallyflow.events.systems.rallyarb_plus.network import OUTPUTS, Probabilities
from rallyflow.video.onsets import Onsets

LAGS = np.linspace(-0.5, 0.5, 251)
"""The lags that are tried, in seconds from a hit at the net to its sound. Files have had from -0.21 to 0.18."""
LAG_PRIOR = 1 / (1 + ((LAGS - 0.05) / 0.25) ** 2)
"""The prior weight of each of the LAGS between a video's picture and its sound."""
SLOWNESSES = np.linspace(0, 1 / 343, 4)
"""The sound's delays that are tried, in seconds a metre: from microphones at both ends, to a camera behind one."""
MIN_BAYES_FACTOR = 50
"""The least Bayes factor for the sound being that of the picture. At most one in this many dubbed videos reaches it."""
TIMING_SD = 0.012
"""Standard deviation in seconds of a hit's sound about its expected time."""
HEARD_SHARE = 0.8
"""The share of the hits that are heard, in a video whose sound belongs to its picture."""
RANK_SECONDS = 4.0
"""Seconds on each side of a sound's onset within which it is ranked by strength, so that no loudness is assumed."""
HIT_RANK = 0.6
"""The usual rank of a hit's sound: how many onsets each second are stronger than it, on average."""
WEAKER_DB = 10.0
"""Decibels by which a hit's sound, such as a far one, may be weaker than a video's weak sure hits."""
NEIGHBOUR_SECONDS = 6.0
"""The time scale in seconds over which the sure hits at one end of the court tell whether that end can be heard."""
LONE_SECONDS = 0.45
"""Seconds on each side of a moment within which one end of the court hits the ball at most once."""
MISTIMED_SHARE = 0.1
"""The share of the event network's hits whose time is further off than its own uncertainty says."""
MISTIMED_SD = 0.12
"""Standard deviation in seconds of the time of a hit that the event network has mistimed."""


@dataclass(frozen=True)
class Hearing:
    """A model of how a video's hits are heard: the sound's lag, and which onsets sound like a hit."""

    lag: float
    """Seconds from a hit at the net to its sound."""
    slowness: float
    """Seconds by which a hit's sound is later for each metre towards the far end."""
    onsets: Onsets
    densities: np.ndarray
    """(onsets,) each sound's likelihood ratio as a hit, in seconds: its density among hits over that of any sound."""
    sure_hits: Sequence[Candidate]
    """The hits that are sure from the picture alone, in order of time."""
    is_heard: np.ndarray
    """(sure hits,) the probability that each sure hit was heard."""

    @classmethod
    def fit(cls, onsets: Onsets, candidates: Iterable[Candidate]) -> Self | None:
        """Fit the sound's lag and its delay per metre to the sure hits; None where it does not match the picture."""
        hits = [each for each in candidates if each.is_sure_hit]
        if not hits or not len(onsets):
            return None
        densities = _densities(onsets, np.ones(len(onsets), bool))
        log_odds = np.log(LAG_PRIOR / LAG_PRIOR.sum() / len(SLOWNESSES))[:, None].repeat(len(SLOWNESSES), 1)
        for hit in hits:
            ratio = _ratio(onsets, densities, hit.time + LAGS[:, None] + hit.depth * SLOWNESSES, hit.time_sd)
            log_odds += np.log(1 + HEARD_SHARE * (ratio - 1))
        if np.logaddexp.reduce(log_odds, axis=None) < np.log(MIN_BAYES_FACTOR):
            return None
        posterior = np.exp(log_odds - log_odds.max())
        lag = float(LAGS[posterior.sum(axis=1).argmax()])
        slowness = float(np.average(SLOWNESSES, weights=posterior.sum(axis=0)))

        expected = np.array([hit.time + lag + hit.depth * slowness for hit in hits])
        ratios = np.array(
            [_ratio(onsets, densities, *each) for each in zip(expected, (h.time_sd for h in hits), strict=True)]
        )
        is_heard = HEARD_SHARE * ratios / (1 + HEARD_SHARE * (ratios - 1))
        is_hit = np.isin(np.arange(len(onsets)), _nearest(onsets.time, expected[ratios > 1]))
        shortfall = (np.percentile(onsets.strength[is_hit], 10) - onsets.strength).clip(0)
        densities = _densities(onsets, ~is_hit) * np.exp(-0.5 * (shortfall / WEAKER_DB) ** 2)
        return cls(lag, slowness, onsets, densities, hits, is_heard)

    def weigh(self, probabilities: Probabilities) -> Probabilities:
        """The event network's probabilities given the sound: a hit's are drawn to an onset, or lowered with none."""
        ratio = _ratio(self.onsets, self.densities, probabilities.time + self.delay(probabilities.depth), 0.0)
        spread = np.exp(-0.5 * (_offsets(3 * MISTIMED_SD) / MISTIMED_SD) ** 2)
        outputs = probabilities.outputs.copy()
        for kind in LABEL_KINDS["H"]:
            prior = outputs[:, OUTPUTS.index(kind)]
            prior = prior + MISTIMED_SHARE * (np.convolve(prior, spread / spread.sum(), "same") - prior)
            joint = prior * (1 + self._heard_share(kind, probabilities.time) * (ratio - 1))
            before, after = (np.convolve(each, np.ones_like(_offsets(LONE_SECONDS)), "same") for each in (prior, joint))
            outputs[:, OUTPUTS.index(kind)] = joint / (np.maximum(1 - before, 1e-3) + after)
        return replace(probabilities, outputs=outputs)

    def delay(self, depth: np.ndarray) -> np.ndarray:
        """Seconds from a hit at these metres from the net to its sound."""
        return self.lag + self.slowness * depth

    def offset(self, hit: Candidate) -> float | None:
        """Seconds from a hit to the onset that is its sound; None where it was not heard."""
        expected = hit.time + self.delay(np.array([hit.depth]))
        is_heard = _ratio(self.onsets, self.densities, expected, hit.time_sd)[0] > 1
        return float(self.onsets.time[_nearest(self.onsets.time, expected)][0] - hit.time) if is_heard else None

    def _heard_share(self, kind: str, times: np.ndarray) -> np.ndarray:
        """(times,) the share of one end's hits that are heard around each time. Music or distance lowers it."""
        counts = np.zeros((2, len(times)))
        reach = times[[0, -1]] + 3 * NEIGHBOUR_SECONDS * np.array([-1, 1])
        near = slice(*(bisect_left(self.sure_hits, time, key=lambda hit: hit.time) for time in reach))
        for hit, is_heard in zip(self.sure_hits[near], self.is_heard[near], strict=True):
            rows = slice(*np.searchsorted(times, hit.time + 3 * NEIGHBOUR_SECONDS * np.array([-1, 1])))
            weights = hit.probabilities[kind] * np.exp(-0.5 * ((times[rows] - hit.time) / NEIGHBOUR_SECONDS) ** 2)
            counts[:, rows] += np.outer([is_heard, 1], weights)
        return (counts[0] + 0.25) / (counts[1] + 0.5)


def _densities(onsets: Onsets, is_rival: np.ndarray) -> np.ndarray:
    """(onsets,) each sound's likelihood of being a hit, from its rank: how many others a second are stronger.

    Among other sounds, ranks are even by construction. So this is a likelihood ratio whatever the noise is like.
    """
    bounds = (onsets.time[:, None] + (-RANK_SECONDS, RANK_SECONDS)).clip(*onsets.span)
    rivals = np.where(is_rival, onsets.strength, -np.inf)
    neighbours = zip(np.searchsorted(onsets.time, bounds).tolist(), onsets.strength, strict=True)
    stronger = np.array([np.count_nonzero(rivals[first:last] > own) for (first, last), own in neighbours])
    ranks = (stronger + 0.5) / np.ptp(bounds, axis=1)
    return 2 * HIT_RANK**2 / (ranks + HIT_RANK) ** 3


def _ratio(onsets: Onsets, densities: np.ndarray, times: np.ndarray, time_sd: float) -> np.ndarray:
    """The likelihood ratio of the sound's onsets if a hit is heard at each of these times; 1 beyond the sound."""
    sd = np.hypot(time_sd, TIMING_SD)
    near = np.searchsorted(onsets.time, times)[..., None] + np.arange(-3, 3)
    errors = (onsets.time.take(near, mode="clip") - times[..., None]) / sd
    terms = densities.take(near, mode="clip") * np.exp(-0.5 * errors**2) * ((near >= 0) & (near < len(onsets)))
    is_listened_to = (times > onsets.span[0] + 2 * sd) & (times < onsets.span[1] - 2 * sd)
    return np.where(is_listened_to, terms.sum(axis=-1) / (sd * np.sqrt(2 * np.pi)), 1.0)


def _nearest(rising: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.interp(times, rising, np.arange(len(rising))).round().astype(int)


def _offsets(seconds: float) -> np.ndarray:
    """The offsets in seconds of the event network's time bins that lie within `seconds` of one."""
    reach = round(seconds * BIN_RATE)
    return np.arange(-reach, reach + 1) / BIN_RATE
