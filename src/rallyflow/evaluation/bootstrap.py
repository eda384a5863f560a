"""Bootstrap confidence intervals from resampling whole clips, since the events of one clip are not independent."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from rallyflow.evaluation.counts import Counts

DRAWS = 10_000
"""The number of bootstrap resamples, as in the event benchmark's protocol."""
MIN_CLIPS = 4
"""The fewest clips for a confidence interval. Of three it would be their range: over 2.5% of draws are one clip."""
SIGNIFICANCE = 0.05
MIN_CLIPS_TO_TELL = math.ceil(math.log2(2 / SIGNIFICANCE))
"""The fewest clips on which two detectors can differ significantly, by a two-sided permutation test: six."""

Interval = tuple[float, float] | tuple[None, None]


def f1_interval(clips: Sequence[Counts], seed: int) -> Interval:
    """The 95% bootstrap confidence interval of an F1 pooled over clips; (None, None) with too few clips."""
    if len(clips) < MIN_CLIPS:
        return None, None
    return _bounds(_pooled_f1(clips, _resamples(len(clips), seed)))


def difference_interval(first: Sequence[Counts], second: Sequence[Counts], seed: int) -> Interval:
    """The 95% confidence interval of two detectors' difference in F1, by a paired bootstrap over clips."""
    if len(first) < MIN_CLIPS:
        return None, None
    resamples = _resamples(len(first), seed)
    return _bounds(_pooled_f1(first, resamples) - _pooled_f1(second, resamples))


def difference_p_value(first: Sequence[Counts], second: Sequence[Counts], seed: int) -> float:
    """The two-sided p-value of a difference in pooled F1, by a permutation test that swaps the systems clip by clip.

    On a few clips the bootstrap's interval is too narrow. The test is valid for any number.
    """
    if 2 ** len(first) <= DRAWS:
        swaps = np.array(list(itertools.product((0, 1), repeat=len(first))))
    else:
        swaps = np.random.default_rng(seed).integers(2, size=(DRAWS, len(first)))
        swaps[0] = 0
    both = [*first, *second]
    gaps = np.abs(_pooled_f1(both, np.hstack([1 - swaps, swaps])) - _pooled_f1(both, np.hstack([swaps, 1 - swaps])))
    return float(np.mean(gaps >= gaps[0] - 1e-12))


@cache
def _resamples(clips: int, seed: int) -> np.ndarray:
    """(draws, clips) how often each bootstrap resample holds each clip. Up to five clips, all are enumerated."""
    if clips**clips <= DRAWS:
        draws = itertools.product(range(clips), repeat=clips)
        return np.array([np.bincount(draw, minlength=clips) for draw in draws])
    return np.random.default_rng(seed).multinomial(clips, np.full(clips, 1 / clips), size=DRAWS)


def _pooled_f1(clips: Sequence[Counts], resamples: np.ndarray) -> np.ndarray:
    """(draws,) the F1 of each bootstrap resample of clips, from their summed counts."""
    tp, fp, fn = (resamples @ np.array([(clip.tp, clip.fp, clip.fn) for clip in clips])).T
    precision = tp / np.maximum(tp + fp, 1)
    recall = tp / np.maximum(tp + fn, 1)
    return 2 * precision * recall / np.where(tp > 0, precision + recall, 1)


def _bounds(values: np.ndarray) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5], method="inverted_cdf")
    return float(low), float(high)
