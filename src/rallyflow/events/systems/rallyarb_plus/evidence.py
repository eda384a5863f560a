"""Run the network along a path of any length, and average its answers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rallyflow.events.systems.rallyarb_plus.features import MIRROR, RATE, SLOTS, Path, describe
from rallyflow.events.systems.rallyarb_plus.network import KINDS, PHASES, STEPS, packaged_network, sigmoid, softmax
from rallyflow.events.takes import MIN_SIGHTINGS

SLOT_RATE = RATE * SLOTS
WINDOW = STEPS * SLOTS
HOP = WINDOW // 3 - 1
"""Slots from one window to the next. It is odd, so that each window meets the network's strides differently."""
BATCH = 8
MIN_ON_BALL = 0.35
"""A point that is less likely than this to be the ball is a decoy."""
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


def look_once(path: Path, threads: int) -> Chances:
    time = _slots(path)
    return _chances(time, _look(path, time, 0, threads))


def look_twice(path: Path, threads: int) -> tuple[Path, Chances]:
    """The path without the decoys that a first look finds, and the mean of that look and one at what is left.

    The second look times contacts better, and the first saves those whose points were wrongly taken for decoys.
    """
    time = _slots(path)
    first = _look(path, time, 0, threads)
    ball = path[np.interp(path.time, time, _chances(time, first).on_ball) >= MIN_ON_BALL]
    return ball, _chances(time, (first + _look(ball, time, HOP // 2, threads)) / 2)


def _slots(path: Path) -> np.ndarray:
    """They count from the first sighting, so a shift in time changes nothing."""
    return path.time[0] + np.arange(HOP - WINDOW, (path.time[-1] - path.time[0]) * SLOT_RATE + WINDOW) / SLOT_RATE


def _chances(time: np.ndarray, answers: np.ndarray) -> Chances:
    return Chances(time, answers[:, :-2], answers[:, -2], answers[:, -1])


def _look(path: Path, time: np.ndarray, first_slot: int, threads: int) -> np.ndarray:
    """(slots, KINDS + 2): the mean answer of the windows that cover each slot."""
    starts = np.arange(first_slot, len(time) - WINDOW + 1, HOP)
    first, last = np.searchsorted(path.time, [time[starts] - 1e-4, time[starts + WINDOW - 1] + 1e-4])
    windows = [(start, slice(a, b)) for start, a, b in zip(starts, first, last, strict=True) if b - a >= MIN_SIGHTINGS]
    batches = [windows[index : index + BATCH] for index in range(0, len(windows), BATCH)]

    def answer_batch(batch: list[tuple[int, slice]]) -> np.ndarray:
        return _answers(np.array([describe(path[rows], time[start], STEPS) for start, rows in batch]))

    sums, weights = np.zeros((len(time), len(KINDS) + 2)), np.full(len(time), 1e-9)
    with ThreadPoolExecutor(threads) as pool:
        for (start, _), answer in zip(windows, chain.from_iterable(pool.map(answer_batch, batches)), strict=True):
            sums[start : start + WINDOW] += TAPER[:, None] * answer
            weights[start : start + WINDOW] += TAPER
    return sums / weights[:, None]


def _answers(features: np.ndarray) -> np.ndarray:
    """(windows, slots, KINDS + 2): the mean of the answers to each window and to its mirror image."""
    kinds, state = packaged_network()(np.concatenate([features, features * MIRROR]))
    by_step = np.stack([sigmoid(state[..., PHASES]), softmax(state[..., :PHASES])[..., 1]], axis=2)
    both = np.concatenate([softmax(kinds), by_step.repeat(SLOTS, axis=1)], axis=2)
    return (both[: len(features)] + both[len(features) :]) / 2
