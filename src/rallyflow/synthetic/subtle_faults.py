"""Small errors to inject into a real motion, like a pose estimator's, each with the metrics that should show it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rallyflow.geometry.vectors import Y_AXIS, Z_AXIS
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.motion import Motion
from rallyflow.synthetic.faults import FAULTS

WOBBLE_S = 0.15
"""Standard deviation in seconds of the Gaussian filter that turns white noise into a wobble of depth."""


class SubtleFault(NamedTuple):
    apply: Callable[[Motion], np.ndarray]
    """The function from a motion to its joint positions with one small, estimator-like error injected."""
    columns: tuple[str, ...]


def frozen(motion: Motion) -> np.ndarray:
    """The joint positions of a motion that holds its first pose throughout."""
    return np.repeat(motion.positions[:1], len(motion), axis=0)


def _wobble(motion: Motion, deviation: float) -> np.ndarray:
    noise = smoothed(np.random.default_rng(0).normal(size=len(motion)), WOBBLE_S * motion.fps)
    return motion.positions + deviation * noise[:, None, None] / noise.std() * Y_AXIS


def _of_size(fault: str, size: float, motion: Motion) -> np.ndarray:
    return FAULTS[fault].apply(motion, size)


SUBTLE_FAULTS = {
    "drift": SubtleFault(partial(_of_size, "glide", 0.1), ("drift_mm_s", "skate_mm_s")),
    "smoothing": SubtleFault(lambda motion: smoothed(motion.positions, 0.08 * motion.fps), ("smoothing_pct",)),
    "hovering": SubtleFault(partial(_of_size, "hover", 0.05), ("floating_mm",)),
    "hovering throughout": SubtleFault(lambda motion: motion.positions + 0.05 * Z_AXIS, ("hover_mm",)),
    "wobble": SubtleFault(partial(_wobble, deviation=0.02), ("wobble_mm_s", "skate_mm_s")),
    "jitter": SubtleFault(partial(_of_size, "jitter", 0.01), ("jitter_mm",)),
}
"""Small errors to inject into a motion, by name, each with the columns of scores.csv that should reveal it."""
