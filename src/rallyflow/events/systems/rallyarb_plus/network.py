"""Run the event network along a ball track of any length, in overlapping windows whose outputs are averaged.

The network is defined in `training.events.network`. This runs its ONNX export, as importing torch takes longer than
decoding a clip.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rallyflow.events.decoder_inputs import MIN_DETECTIONS
from rallyflow.events.systems.rallyarb_plus.cleaning import Observations
from rallyflow.events.systems.rallyarb_plus.features import (
    BIN_RATE,
    BINS_PER_STEP,
    STEP_RATE,
    TRACK_MIRROR,
    track_features,
)
from rallyflow.inference import open_session

EXPORT = Path(__file__).parent / "weights" / "events.onnx"
KINDS = ("none", "near hit", "far hit", "near bounce", "far bounce", "dead bounce")
"""The event network's classes for each time bin. A bounce is named for the side that the last stroke was played to."""
OUTPUTS = (*KINDS, "on ball", "toss", "depth")
"""The names of the event network's outputs for each bin. All but the last are probabilities."""
MIRROR = np.append(TRACK_MIRROR, np.float32(1))
"""The signs that turn the event network's input features into those of the mirrored picture."""
FEATURES = len(MIRROR)
WINDOW_STEPS = 288
"""The length in steps of the windows that the event network learns from and is run on: 9.6 s."""
WINDOW_BINS = WINDOW_STEPS * BINS_PER_STEP
HOP_BINS = WINDOW_BINS // 3 - 1
"""Time bins from one window of the event network to the next: odd, so that each meets its strides differently."""
BATCH_WINDOWS = 8
"""The event network's batch size: windows that one thread runs at a time, whatever the number of threads."""
MIN_ON_BALL = 0.35
"""The least probability that a tracked position is the ball in play. A less likely one is a distractor."""
CONTEXT_SECONDS = 0.5
"""Seconds at each end of the event network's window whose outputs are not used, as its convolutions wrap around."""
FADE_SECONDS = 1.5
"""Seconds over which the weight of the event network's window rises from its unused ends inwards."""

_seconds_to_end = np.minimum(np.arange(WINDOW_BINS), np.arange(WINDOW_BINS)[::-1]) / BIN_RATE
WINDOW_WEIGHTS = np.clip(_seconds_to_end - CONTEXT_SECONDS, 0, FADE_SECONDS)
"""(WINDOW_BINS,) the weight of each time bin of the event network's window, in the mean of overlapping windows."""


@dataclass(frozen=True)
class Probabilities:
    time: np.ndarray
    """(bins,) the time in seconds of each of the event network's output bins, evenly spaced."""
    outputs: np.ndarray
    """(bins, OUTPUTS) the event network's outputs for each bin."""

    def of(self, *kinds: str) -> np.ndarray:
        """(bins, kinds) the probability that a contact of each of these kinds falls in each bin."""
        return self.outputs[:, [OUTPUTS.index(kind) for kind in kinds]]

    def between(self, start: float, end: float) -> "Probabilities":
        """The event network's outputs, with no probability of a contact before `start` or after `end` seconds.

        A bin on the edge keeps its share.
        """
        shares = (np.minimum(self.time - start, end - self.time) * BIN_RATE + 0.5).clip(0, 1)
        return Probabilities(self.time, self.outputs * np.where(np.isin(OUTPUTS, KINDS), shares[:, None], 1))

    @property
    def on_ball(self) -> np.ndarray:
        """(bins,) the probability that the track is on the ball in play."""
        return self.outputs[:, OUTPUTS.index("on ball")]

    @property
    def toss(self) -> np.ndarray:
        """(bins,) the probability that the ball is with the server."""
        return self.outputs[:, OUTPUTS.index("toss")]

    @property
    def depth(self) -> np.ndarray:
        """(bins,) the ball's metres from the net, towards the far end."""
        return self.outputs[:, OUTPUTS.index("depth")]


class _Window(NamedTuple):
    first_bin: int
    start: float
    """The time in seconds of the first bin of one window of the event network's input."""
    ball: Observations


def window_features(ball: Observations, filmed: np.ndarray, start: float, zoom: float = 1.0) -> np.ndarray:
    """(WINDOW_STEPS, FEATURES) the event network's input for the window from `start` seconds, which `ball` holds.

    `filmed` is the times of the segment's frames, by which the network tells the video's edge from a lost ball.
    """
    times = start + np.arange(WINDOW_STEPS) / STEP_RATE
    is_unfilmed = np.abs(times - times.clip(filmed[0], filmed[-1])) > 0.5 / STEP_RATE
    return np.column_stack([track_features(ball, start, WINDOW_STEPS, zoom), is_unfilmed])


def predict(ball: Observations, filmed: np.ndarray, threads: int = 1) -> Probabilities:
    """The event network's outputs along a ball's track. Bins count from its start, so a shift changes nothing."""
    last_bin = (ball.time[-1] - ball.time[0]) * BIN_RATE
    time = ball.time[0] + np.arange(HOP_BINS - WINDOW_BINS, last_bin + WINDOW_BINS) / BIN_RATE
    return Probabilities(time, _average_windows(ball, filmed, time, 0, threads))


def refine(
    ball: Observations, filmed: np.ndarray, first: Probabilities, threads: int = 1
) -> tuple[Observations, Probabilities]:
    """Run the event network again without the distractors that it found: the ball's points, and both passes' mean.

    The second pass times contacts better, and the first saves those whose points were wrongly taken for distractors.
    """
    kept = ball[np.interp(ball.time, first.time, first.on_ball) >= MIN_ON_BALL]
    second = _average_windows(kept, filmed, first.time, HOP_BINS // 2, threads)
    return kept, Probabilities(first.time, (first.outputs + second) / 2)


@cache
def load_network(path: Path = EXPORT) -> Any:
    """The event network's ONNX session, from (windows, WINDOW_STEPS, FEATURES) to (windows, WINDOW_BINS, OUTPUTS)."""
    return open_session(path)


def _average_windows(
    ball: Observations, filmed: np.ndarray, time: np.ndarray, first_bin: int, threads: int
) -> np.ndarray:
    """(bins, OUTPUTS) the event network's outputs, averaged over overlapping windows; 0 where none has enough ball."""
    windows = [
        _Window(start, time[start], ball.between(time[start], time[start + WINDOW_BINS - 1]))
        for start in range(first_bin, len(time) - WINDOW_BINS + 1, HOP_BINS)
    ]
    windows = [window for window in windows if len(window.ball) >= MIN_DETECTIONS]
    batches = [windows[index : index + BATCH_WINDOWS] for index in range(0, len(windows), BATCH_WINDOWS)]
    sums = np.zeros((len(time), len(OUTPUTS)))
    weights = np.full(len(time), 1e-9)
    with ThreadPoolExecutor(threads) as pool:
        results = chain.from_iterable(pool.map(partial(_run_batch, load_network(), filmed), batches))
        for window, outputs in zip(windows, results, strict=True):
            bins = slice(window.first_bin, window.first_bin + WINDOW_BINS)
            sums[bins] += WINDOW_WEIGHTS[:, None] * outputs
            weights[bins] += WINDOW_WEIGHTS
    return sums / weights[:, None]


def _run_batch(network: Any, filmed: np.ndarray, windows: list[_Window]) -> np.ndarray:
    """(windows, WINDOW_BINS, OUTPUTS) the event network's outputs, averaged over each window and its mirror image."""
    features = np.array([window_features(window.ball, filmed, window.start) for window in windows])
    [outputs] = network.run(None, {"features": np.concatenate([features, features * MIRROR])})
    plain, mirrored = np.split(outputs, 2)
    return (plain + mirrored) / 2
