"""Train in rounds. After each, the network's own tracks label the other videos and its mistakes are sought out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.ball.network import BallNet
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallLabels
from rallyflow.ball.tracking import track_ball
from rallyflow.ball.training.examples import Examples, flight_steps, join, sort_spots, without_ball
from rallyflow.ball.training.fitting import fit
from rallyflow.ball.training.harvest import Harvest
from rallyflow.ball.training.pasting import SHEET, paste_balls

ROUND_SHARES = (0.1, 0.25, 0.65)
"""Of all steps. Early rounds need only be good enough to label."""
CLICKED, TRACKED, PASTED, HARD, EASY = 12, 14, 48, 26, 28
"""Per batch: balls that people labelled, that the model labelled, painted patches, and patches with no ball."""
PASTED_USES = 4
"""How often a painted patch is drawn, on average, before the round ends."""
MAX_SHEETS = 300
EASY_PER_CLIP = 4000
HARD_SHARE = 0.06
"""The share of a clip's patches with no ball, by score, that count as hard."""
TRUSTED_WINDOW, TRUSTED_SHARE = 11, 0.7
"""A track labels a frame if the ball was sighted in this share of that many frames around it."""


@dataclass(frozen=True)
class Clip:
    harvest: Harvest
    labels: BallLabels | None = None


@dataclass(frozen=True)
class Lessons:
    """What one clip teaches in one round."""

    clicked: Examples
    tracked: Examples
    hard: Examples
    easy: Examples
    plain: Examples


def train(network: BallNet, clips: Sequence[Clip], steps: int, rng: np.random.Generator, trained: bool) -> None:
    """Train in place. A network that is `trained` already can label from the first round."""
    for index, share in enumerate(ROUND_SHARES):
        train_round(network, clips, max(round(share * steps), 10), rng, can_label=trained or index > 0)


def train_round(network: BallNet, clips: Sequence[Clip], steps: int, rng: np.random.Generator, can_label: bool) -> None:
    lessons = [_lessons(clip, clip.harvest.judge(network) if can_label else None, rng) for clip in clips]
    clicked, tracked, hard, easy, plain = (
        join([getattr(lesson, name) for lesson in lessons]) for name in ("clicked", "tracked", "hard", "easy", "plain")
    )
    del lessons
    sheets = min(steps * PASTED // (PASTED_USES * SHEET**2) + 1, MAX_SHEETS)
    pasted = _pasted(clips, [plain, plain, easy, hard], sheets, rng)
    fit(network, [(clicked, CLICKED), (tracked, TRACKED), (pasted, PASTED), (hard, HARD), (easy, EASY)], steps, rng)


def model_labels(harvest: Harvest, verdicts: np.ndarray) -> BallLabels:
    """The stretches of the network's own track that are dense with sightings, their short gaps included."""
    track = track_ball(harvest.detections(verdicts), TrackingSettings(min_coverage=0))
    margin = TRUSTED_WINDOW // 2
    sighted = np.convolve(np.pad(track.detected, margin), np.ones(TRUSTED_WINDOW) / TRUSTED_WINDOW, mode="valid")
    trusted = (sighted >= TRUSTED_SHARE) & np.isfinite(track.xy[:, 0])
    return BallLabels(track.frames[trusted], track.xy[trusted])


def _lessons(clip: Clip, verdicts: np.ndarray | None, rng: np.random.Generator) -> Lessons:
    harvest, patches = clip.harvest, clip.harvest.spots.patches
    labels = clip.labels or (None if verdicts is None else model_labels(harvest, verdicts))
    balls = none = without_ball(patches[:0])
    empty = np.full(len(patches), verdicts is None)  # Before any label, 1 proposal in 32 is wrongly taken for no ball.
    if labels is not None and len(labels.frames):
        balls, empty = sort_spots(harvest, labels, clicked=clip.labels is not None)
    rows = np.flatnonzero(empty & ~harvest.plain)
    ranked = rng.permutation(rows) if verdicts is None else rows[np.argsort(-verdicts[rows, 4], kind="stable")]
    return Lessons(
        clicked=none if clip.labels is None else balls,
        tracked=balls if clip.labels is None else none,
        hard=without_ball(patches[ranked[: round(HARD_SHARE * len(rows))]]),
        easy=without_ball(patches[rng.permutation(rows)[:EASY_PER_CLIP]]),
        plain=without_ball(patches[rng.permutation(np.flatnonzero(harvest.plain))[:EASY_PER_CLIP]]),
    )


def _pasted(clips: Sequence[Clip], grounds: Sequence[Examples], sheets: int, rng: np.random.Generator) -> Examples:
    streams = [(clip.labels, clip.harvest.stream) for clip in clips if clip.labels is not None]
    flights = np.concatenate([flight_steps(labels, stream.to_video, stream.step) for labels, stream in streams])
    grounds = [ground for ground in grounds if len(ground)]
    parts = []
    for _ in range(sheets):
        drawn = np.concatenate([g.patches[rng.integers(len(g), size=SHEET**2 // len(grounds) + 1)] for g in grounds])
        parts.append(paste_balls(drawn[: SHEET**2], flights, rng))
    return join(parts)
