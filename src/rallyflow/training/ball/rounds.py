"""Self-train the ball's network in rounds: run the detector for pseudo-labels and hard negatives, and then fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from rallyflow.ball.kalman import length
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallLabels, Detections
from rallyflow.ball.tracking import track_ball
from rallyflow.ball.triplets import working_pixel
from rallyflow.training.ball.examples import Examples, join
from rallyflow.training.ball.fitting import fit
from rallyflow.training.ball.network import BallNet, runnable
from rallyflow.training.ball.synthetic_balls import MOSAIC_PATCHES, flight_steps, paint_balls
from rallyflow.training.ball.training_set import TrainingSet, collect_patches, pseudo_labels, training_set
from rallyflow.video.reader import Video

ROUND_SHARES = (0.08, 0.22, 0.7)
"""Each self-training round's share of all optimiser steps. Early rounds need only give good pseudo-labels."""
LEARNING_RATE = 3e-3
"""The ball network's peak learning rate, when starting from random weights."""
FINE_TUNING_RATE = 5e-4
"""The ball network's peak learning rate, when starting from trained weights, which should not forget other courts."""
BATCH = {"labelled": 10, "pseudo-labelled": 14, "synthetic": 52, "hard negative": 26, "negative": 26}
"""The number of training examples of each kind in a batch of 128."""
SYNTHETIC_USES = 5
"""How often a patch with a synthetic ball is drawn in a round of training, on average."""
MAX_MOSAICS = 500
"""The most mosaics, of 256 patches with synthetic balls each, in a round of training. They then take 1.2 GB."""
SAME_BALL_PIXELS = 5.0
"""Pixels at 720p within which a label and the tracked position mean the same ball."""


@dataclass(frozen=True)
class Clip:
    video: Video
    labels: BallLabels | None = None


class Trainer:
    """Self-trains the ball's network in place. One that `is_trained` gives pseudo-labels from the first round."""

    def __init__(self, network: BallNet, clips: Sequence[Clip], is_trained: bool, seed: int) -> None:
        self._network = network.eval()
        self._clips = clips
        self._is_trained = is_trained
        self._rng = np.random.default_rng(seed)
        self._rate = FINE_TUNING_RATE if is_trained else LEARNING_RATE
        self._earlier_hard_negatives: list[Examples] = []

    def train_round(self, steps: int) -> None:
        sets, residuals = zip(*map(self._run_detector, self._clips), strict=True)
        if len(residual := np.concatenate(residuals)):
            self._network.label_offset += torch.from_numpy(residual.mean(axis=0)).to(self._network.label_offset)

        positives = join([each.positives for each in sets])
        hard_negatives = join([each.hard_negatives for each in sets])
        negatives = join([each.negatives for each in sets])
        backgrounds = join([each.backgrounds for each in sets])
        del sets
        pools = {
            "labelled": positives[positives.targets["is_labelled"] == 1],
            "pseudo-labelled": positives[positives.targets["is_labelled"] == 0],
            "synthetic": self._synthesise([backgrounds, backgrounds, negatives, hard_negatives], steps),
            "hard negative": join([hard_negatives, *self._earlier_hard_negatives]),
            "negative": negatives,
        }
        fit(self._network, [(pools[kind], count) for kind, count in BATCH.items()], steps, self._rate, self._rng)
        if self._is_trained:
            self._earlier_hard_negatives.append(hard_negatives)
        self._is_trained = True

    def _run_detector(self, clip: Clip) -> tuple[TrainingSet, np.ndarray]:
        """Run the ball detector on a clip: its training set, and the track's (labels, 2) errors in 720p pixels."""
        scored = collect_patches(clip.video, runnable(self._network), self._rng)
        residuals = np.empty((0, 2))
        if clip.labels is not None:
            labels = clip.labels
            if self._is_trained:
                residuals = _residuals(scored.detections, labels) / working_pixel(clip.video)
        elif self._is_trained:
            labels = pseudo_labels(scored.detections)
        else:  # Until the network can label, the few patches with a ball are wrongly taken for negatives.
            frames = np.unique(scored.records["frame"])
            labels = BallLabels(frames, np.full((len(frames), 2), np.nan))
        true_xy = labels.xy / working_pixel(clip.video) - self._network.label_offset.cpu().numpy()
        examples = training_set(scored, BallLabels(labels.frames, true_xy), clip.labels is not None, self._rng)
        return examples, residuals[length(residuals) < SAME_BALL_PIXELS]

    def _synthesise(self, sources: Sequence[Examples], steps: int) -> Examples:
        """Patches with synthetic balls for a round of this many steps, on backgrounds drawn equally from `sources`."""
        flights = np.concatenate([flight_steps(clip.labels, clip.video) for clip in self._clips if clip.labels])
        sources = [source for source in sources if len(source)]
        from_each = MOSAIC_PATCHES // len(sources) + 1
        mosaics = []
        for _ in range(min(steps * BATCH["synthetic"] // (SYNTHETIC_USES * MOSAIC_PATCHES) + 1, MAX_MOSAICS)):
            drawn = join([source[self._rng.integers(len(source), size=from_each)] for source in sources])
            mosaics.append(paint_balls(drawn[np.arange(MOSAIC_PATCHES)], flights, self._rng))
        return join(mosaics)


def _residuals(detections: Detections, labels: BallLabels) -> np.ndarray:
    """(labels, 2) offsets in the video's pixels from the ball's track to each label; NaN where either has no ball."""
    track = track_ball(detections, TrackingSettings())
    _, rows, labelled = np.intersect1d(track.frames, labels.frames, return_indices=True)
    return labels.xy[labelled] - track.xy[rows]
