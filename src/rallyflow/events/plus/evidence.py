"""Run the network along a path of any length, and average its answers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rallyflow.events.plus.features import MIRROR, RATE, SLOTS, Path, describe
from rallyflow.events.plus.network import KINDS, PHASES, STEPS, packaged_network, sigmoid, softmax
from rallyflow.events.takes import MIN_SIGHTINGS

SLOT_RATE = RATE * SLOTS
WINDOW = STEPS * SLOTS
BATCH = 8
TAPER = np.clip(np.minimum(np.arange(WINDOW), np.arange(WINDOW)[::-1]) / SLOT_RATE - 0.5, 0, 1.5)
"""A window's say in each slot: none in its first and last half second, and full from two seconds in."""


@dataclass(frozen=True)
class Chances:
    time: np.ndarray
    """(slots,) evenly spaced."""
    kinds: np.ndarray
    """(slots, KINDS): the chance that the contact falls in this very slot."""
    on_ball: np.ndarray
    """(slots,) that the track is on the ball in play."""
    tossed: np.ndarray
    """(slots,) that the ball is with the server."""


def read_chances(path: Path, views: int, threads: int = 1) -> Chances:
    """See each moment in about `views` windows, and each of those in a mirror too.

    The windows count from the first sighting, so a shift in time changes nothing. Their hop is odd, so that each
    meets the network's strides differently.
    """
    hop = WINDOW // views - 1 | 1
    time = path.time[0] + np.arange(hop - WINDOW, (path.time[-1] - path.time[0]) * SLOT_RATE + WINDOW) / SLOT_RATE
    starts = np.arange(0, len(time) - WINDOW + 1, hop)
    first, last = np.searchsorted(path.time, [time[starts] - 1e-4, time[starts + WINDOW - 1] + 1e-4])
    windows = [(start, slice(a, b)) for start, a, b in zip(starts, first, last, strict=True) if b - a >= MIN_SIGHTINGS]
    batches = [windows[index : index + BATCH] for index in range(0, len(windows), BATCH)]

    def look(batch: list[tuple[int, slice]]) -> np.ndarray:
        return _answers(np.array([describe(path[rows], time[start], STEPS) for start, rows in batch]))

    sums, weights = np.zeros((len(time), len(KINDS) + 2)), np.full(len(time), 1e-9)
    with ThreadPoolExecutor(threads) as pool:
        for (start, _), answer in zip(windows, chain.from_iterable(pool.map(look, batches)), strict=True):
            sums[start : start + WINDOW] += TAPER[:, None] * answer
            weights[start : start + WINDOW] += TAPER
    means = sums / weights[:, None]
    return Chances(time, means[:, :-2], means[:, -2], means[:, -1])


def _answers(features: np.ndarray) -> np.ndarray:
    """(windows, slots, KINDS + 2): the mean of the answers to each window and to its mirror image."""
    kinds, state = packaged_network()(np.concatenate([features, features * MIRROR]))
    by_step = np.stack([sigmoid(state[..., PHASES]), softmax(state[..., :PHASES])[..., 1]], axis=2)
    both = np.concatenate([softmax(kinds), by_step.repeat(SLOTS, axis=1)], axis=2)
    return (both[: len(features)] + both[len(features) :]) / 2
