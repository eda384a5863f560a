"""Sort a clip's patches into those with the ball and those without, by people's labels or by the model's own track."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from rallyflow.ball.detections import Detections
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallLabels
from rallyflow.ball.tracking import track_ball
from rallyflow.training.ball.examples import ANSWER, FAR, NEAR, Examples
from rallyflow.training.ball.harvest import Harvest

EXPOSURE = 0.4
"""The share of a frame's step that a real blur is taken to span, to tell which patches lie on it."""
SEEN_FROM_AFAR = -2.0
"""The logit from which a reduced patch on the ball counts as showing it. A far ball vanishes in one."""
TRUSTED_WINDOW, TRUSTED_SCORE, ON_TRACK = 9, 0.7, 25.0
"""A track labels a frame if, over that many frames, those within that many pixels have that mean best score."""
IDLE = 0.5
"""Seconds from any part of the track at which a frame is taken to show no ball in play."""
TRACKED, HARD, EASY = 600, 450, 4500
"""The most patches of each kind from one clip, so that long clips do not drown out short ones."""


@dataclass(frozen=True)
class Lessons:
    """What one clip teaches in one round."""

    balls: Examples
    hard: Examples
    """No ball, but the highest scores."""
    easy: Examples
    plain: Examples


def model_labels(detections: Detections) -> BallLabels:
    """The stretches of the network's own track that are dense with sure sightings, and the idle ones."""
    track = track_ball(detections, TrackingSettings())
    rows, found = detections.frame - track.first_frame, np.isfinite(track.xy[:, 0])
    near = np.linalg.norm(detections.xy - track.xy[rows], axis=1) < ON_TRACK
    score = np.zeros(len(track))
    np.maximum.at(score, rows[near], detections.score[near])
    new = ~np.isin(track.frames, detections.repeats)
    trusted = np.zeros(len(track), bool)
    trusted[new] = uniform_filter1d(score[new], TRUSTED_WINDOW) >= TRUSTED_SCORE
    known = (trusted & found) | ~maximum_filter1d(found, 2 * round(IDLE * track.fps) + 1)
    return BallLabels(track.frames[known], track.xy[known])


def learn_from(harvest: Harvest, labels: BallLabels, clicked: bool, rng: np.random.Generator) -> Lessons:
    logit, answers = harvest.records["logit"], np.zeros(len(harvest.records), ANSWER)
    answers["reduction"] = harvest.records["reduction"]
    known = np.isin(harvest.records["frame"], labels.frames) & ~np.isnan(logit)
    distance = np.full(len(answers), np.nan)
    answers["point"][known], answers["heading"][known], distance[known] = _locate(harvest, known, labels)

    visible = (answers["reduction"] == 1) | (logit > SEEN_FROM_AFAR)
    ball = (distance < NEAR) & visible & (np.abs(answers["point"]) < 2 * FAR)
    answers["ball"], answers["clicked"] = ball, ball & clicked & (answers["reduction"] < 4)
    answers["point"][~ball] = answers["heading"][~ball] = 0
    empty = np.flatnonzero(known & ~(distance < FAR))
    everything = Examples(harvest.patches, answers)
    return Lessons(
        balls=everything[rng.permutation(np.flatnonzero(ball))[: None if clicked else TRACKED]],
        hard=everything[empty[np.argsort(-logit[empty], kind="stable")[:HARD]]],
        easy=everything[rng.permutation(empty)[:EASY]],
        plain=everything[rng.permutation(np.flatnonzero(np.isnan(logit)))[:EASY]],
    )


def _locate(harvest: Harvest, rows: np.ndarray, labels: BallLabels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For these patches, in their pixels: the label, its heading, and how far its blur is from the patch's centre."""
    records = harvest.records[rows]
    label = np.searchsorted(labels.frames, records["frame"])
    path = labels.xy / harvest.stream.to_video @ [1, 1j]
    point = (path[label] - records["position"]) / records["reduction"]
    step = _steps(labels.frames, path)[label] / records["reduction"]
    heading = step / (np.abs(step) + 1e-6)
    behind = (point * heading.conj()).real.clip(0, EXPOSURE * np.abs(step))
    return point, heading, np.abs(point - behind * heading)


def _steps(frames: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Pixels moved per frame around each label; 0 where its neighbours do not tell."""
    steps = np.diff(path, prepend=np.nan, append=np.nan)
    steps[1:-1][np.diff(frames) > 1] = np.nan
    sides = np.stack([steps[:-1], steps[1:]])
    return np.nansum(sides, axis=0) / np.isfinite(sides).sum(axis=0).clip(1)
