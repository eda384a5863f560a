"""Train in rounds. After each, the network's own tracks label the other videos and its mistakes are sought out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from rallyflow.ball.network import BallNet
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallLabels
from rallyflow.ball.tracking import track_ball
from rallyflow.ball.views import ViewStream
from rallyflow.training.ball.codec import SHEET
from rallyflow.training.ball.examples import Examples, join
from rallyflow.training.ball.fitting import fit
from rallyflow.training.ball.harvest import Harvest, harvest
from rallyflow.training.ball.lessons import Lessons, learn_from, model_labels
from rallyflow.training.ball.pasting import flight_steps, paste_balls
from rallyflow.video.reader import Video

ROUND_SHARES = (0.08, 0.22, 0.7)
"""Of all steps. Early rounds need only be good enough to label."""
LEARNING_RATE, TUNING_RATE = 3e-3, 5e-4
"""From random weights, and from trained ones, which should not forget other courts."""
CLICKED, TRACKED, PASTED, HARD, EASY = 10, 14, 52, 26, 26
"""Per batch: balls that people labelled, that the model labelled, painted patches, and patches with no ball."""
PASTED_USES, MAX_SHEETS = 5, 500
"""How often a painted patch is drawn before the round ends, unless that takes more than 1.2 GB of them."""
SAME_SIGHTING = 5.0
"""Working pixels within which a label and the track mean the same ball."""


@dataclass(frozen=True)
class Clip:
    video: Video
    labels: BallLabels | None = None


class Trainer:
    """Trains a network in place. One that is `trained` already can label from the first round."""

    def __init__(self, network: BallNet, clips: Sequence[Clip], trained: bool, seed: int, threads: int = 1) -> None:
        self.network, self._clips, self._trained, self._threads = network.eval(), clips, trained, threads
        self._rng = np.random.default_rng(seed)
        self._rate = TUNING_RATE if trained else LEARNING_RATE
        self._hard: list[Examples] = []

    def train_round(self, steps: int) -> None:
        misses: list[np.ndarray] = [np.empty((0, 2))]
        lessons = [self._study(clip, misses) for clip in self._clips]
        if len(miss := np.vstack(misses)):
            self.network.label_offset += torch.from_numpy(miss.mean(axis=0)).to(self.network.label_offset)

        hard = join([lesson.hard for lesson in lessons])
        easy, plain = join([lesson.easy for lesson in lessons]), join([lesson.plain for lesson in lessons])
        balls = join([lesson.balls for lesson in lessons])
        del lessons
        pools = [
            (balls[balls.answers["clicked"] == 1], CLICKED),
            (balls[balls.answers["clicked"] == 0], TRACKED),
            (self._pasted([plain, plain, easy, hard], steps), PASTED),
            (join([hard, *self._hard]), HARD),
            (easy, EASY),
        ]
        fit(self.network, pools, steps, self._rate, self._rng)
        self._hard += [hard] * self._trained
        self._trained = True

    def _study(self, clip: Clip, misses: list[np.ndarray]) -> Lessons:
        """The clip's lessons. Where its labels lie from the track is added to `misses`."""
        found = harvest(clip.video, self.network, self._rng, self._threads)
        if clip.labels is not None and self._trained:
            misses.append(_misses(found, clip.labels))
        if clip.labels is not None or self._trained:
            labels = clip.labels or model_labels(found.detections)
        else:  # Until the network can label, the few patches with a ball are wrongly taken for none.
            frames = np.unique(found.records["frame"])
            labels = BallLabels(frames, np.full((len(frames), 2), np.nan))
        true_xy = labels.xy - self.network.label_offset.cpu().numpy() * found.stream.to_video
        return learn_from(found, BallLabels(labels.frames, true_xy), clip.labels is not None, self._rng)

    def _pasted(self, grounds: Sequence[Examples], steps: int) -> Examples:
        flights = np.concatenate([flight_steps(c.labels, ViewStream(c.video)) for c in self._clips if c.labels])
        grounds, rng, sheets = [ground for ground in grounds if len(ground)], self._rng, []
        for _ in range(min(steps * PASTED // (PASTED_USES * SHEET**2) + 1, MAX_SHEETS)):
            drawn = join([ground[rng.integers(len(ground), size=SHEET**2 // len(grounds) + 1)] for ground in grounds])
            sheets.append(paste_balls(drawn[np.arange(SHEET**2)], flights, rng))
        return join(sheets)


def _misses(found: Harvest, labels: BallLabels) -> np.ndarray:
    """Working pixels from the track to each label that it agrees with."""
    track = track_ball(found.detections, TrackingSettings())
    _, rows, labelled = np.intersect1d(track.frames, labels.frames, return_indices=True)
    miss = (labels.xy[labelled] - track.xy[rows]) / found.stream.to_video
    return miss[np.linalg.norm(miss, axis=1) < SAME_SIGHTING]
