"""The event network's training examples: one window of a simulated track each, with its targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rallyflow.events.systems.rallyarb_plus.cleaning import Observations, is_observation
from rallyflow.events.systems.rallyarb_plus.features import (
    BIN_RATE,
    BINS_PER_STEP,
    STEP_RATE,
    bin_times,
    track_features,
)
from rallyflow.events.systems.rallyarb_plus.network import KINDS, WINDOW_STEPS
from rallyflow.synthetic.rally import Rally
from rallyflow.training.events.detections import smooth_noise
from rallyflow.training.events.play import Play
from rallyflow.training.events.tracks import SimulatedTrack, simulate_track

CONTACT_SD_SECONDS = 0.012
"""The spread of a contact's time in the target: under a bin, so that the target tells where in the bin it falls."""
SECOND_PASS_SHARE = 0.25
"""Of the examples, which lose most of their distractors, as a track has for the decoder's second pass."""
MIN_OBSERVATIONS = 11
"""A window with fewer teaches nothing, and is drawn again."""
LOG_ZOOM_SD = 0.12
"""Motion is enlarged or shrunk by about this share, so that the network relies on no one lens."""


class Example(NamedTuple):
    features: np.ndarray
    """(steps, FEATURES)"""
    kinds: np.ndarray
    """(bins, KINDS) probabilities."""
    phase: np.ndarray
    """(steps,) places in PHASES."""
    on_ball: np.ndarray
    """(steps,) 1 or 0; NaN where the track has no observation."""
    position: np.ndarray
    """(steps, 2) the ball's depth and height, scaled to about unit size; NaN between points."""


def make_example(rng: np.random.Generator, rallies: Sequence[Rally]) -> Example:
    simulated, is_kept = _draw_track(rng, rallies)
    track = simulated.track
    start = rng.uniform(0, 1 / STEP_RATE)
    times = bin_times(start, WINDOW_STEPS)
    rows = np.minimum(np.round(times[::BINS_PER_STEP] * track.fps).astype(int), len(track) - 1)
    _, depth, height = simulated.play.ball[rows].T
    zoom = np.exp(rng.normal(0, LOG_ZOOM_SD))
    return Example(
        features=track_features(Observations.of(track, is_kept), start, WINDOW_STEPS, zoom),
        kinds=_contact_targets(simulated.play, times),
        phase=simulated.play.phase[rows],
        on_ball=np.where(is_kept, simulated.is_on_ball, np.nan)[rows],
        position=np.column_stack([depth / 6, np.sqrt(height) * 2 - 2]),
    )


def _draw_track(rng: np.random.Generator, rallies: Sequence[Rally]) -> tuple[SimulatedTrack, np.ndarray]:
    """A track one window long, and (frames,) which of its points the network is shown."""
    while True:
        simulated = simulate_track(rng, rallies, WINDOW_STEPS / STEP_RATE)
        time = simulated.track.time
        is_kept = is_observation(simulated.track)
        if rng.random() < SECOND_PASS_SHARE:
            is_kept &= simulated.is_on_ball | (smooth_noise(rng, time, 0.2) > 0.8)
        for seconds_from_edge in (time, time[::-1]):  # About one window in seven holds a clip's start, or its end.
            is_kept &= seconds_from_edge >= rng.uniform(-25, 4.5)
        if is_kept.sum() >= MIN_OBSERVATIONS:
            return simulated, is_kept


def _contact_targets(play: Play, times: np.ndarray) -> np.ndarray:
    """(bins, KINDS): each contact as a Gaussian whose bins sum to 1, and "none" for the rest."""
    targets = np.zeros((len(times), len(KINDS)))
    for time, kind in play.contacts:
        targets[:, KINDS.index(kind)] += np.exp(-0.5 * ((times - time) / CONTACT_SD_SECONDS) ** 2)
    targets /= CONTACT_SD_SECONDS * BIN_RATE * np.sqrt(2 * np.pi)
    targets[:, KINDS.index("none")] = np.maximum(1 - targets.sum(axis=1), 0)
    return targets.astype(np.float32)
