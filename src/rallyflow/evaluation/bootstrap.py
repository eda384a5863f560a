"""Intervals from resampling whole clips, since the events of one clip are not independent."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np

from rallyflow.evaluation.counts import Counts

DRAWS = 10_000
"""As the benchmark's protocol has."""
MIN_CLIPS = 2
"""One clip resamples only to itself, which would give an interval of no width."""

Interval = tuple[float, float] | tuple[None, None]


def f1_interval(clips: Sequence[Counts], seed: int) -> Interval:
    """The 95% interval of the pooled F1."""
    if len(clips) < MIN_CLIPS:
        return None, None
    return _bounds(_pooled_f1(clips, _resamples(len(clips), seed)))


def difference_interval(first: Sequence[Counts], second: Sequence[Counts], seed: int) -> Interval:
    """The 95% interval of the first system's F1 less the second's, both scored on the same draws of clips."""
    if len(first) < MIN_CLIPS:
        return None, None
    resamples = _resamples(len(first), seed)
    return _bounds(_pooled_f1(first, resamples) - _pooled_f1(second, resamples))


@cache
def _resamples(clips: int, seed: int) -> np.ndarray:
    """(draws, clips): how often each draw took each clip. Up to five clips, every possible draw is taken once."""
    if clips**clips <= DRAWS:
        draws = itertools.product(range(clips), repeat=clips)
        return np.array([np.bincount(draw, minlength=clips) for draw in draws])
    return np.random.default_rng(seed).multinomial(clips, np.full(clips, 1 / clips), size=DRAWS)


def _pooled_f1(clips: Sequence[Counts], resamples: np.ndarray) -> np.ndarray:
    """(draws,) the F1 of each draw's summed counts."""
    tp, fp, fn = (resamples @ np.array([(clip.tp, clip.fp, clip.fn) for clip in clips])).T
    precision = tp / np.maximum(tp + fp, 1)
    recall = tp / np.maximum(tp + fn, 1)
    return 2 * precision * recall / np.where(tp > 0, precision + recall, 1)


def _bounds(values: np.ndarray) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5], method="inverted_cdf")
    return float(low), float(high)
