"""One clip's training set for the ball's network: the patches that the detector scored, sorted by their labels."""

import tempfile
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from rallyflow.ball.candidates import Candidate
from rallyflow.ball.detect import BallDetector
from rallyflow.ball.kalman import length
from rallyflow.ball.network import BallNetwork
from rallyflow.ball.pieces import join_detections
from rallyflow.ball.proposals import PATCH, Proposals, cut_patches
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallLabels, Detections
from rallyflow.ball.tracking import track_ball
from rallyflow.ball.triplets import Triplet, working_size
from rallyflow.errors import InputError
from rallyflow.training.ball.examples import NEGATIVE_PIXELS, POSITIVE_PIXELS, TARGET, Examples
from rallyflow.video.reader import Video

PROPOSALS = 32
"""Region proposals that training takes of each frame: more than detection takes, for more negatives."""
BACKGROUND_REDUCTIONS = (1, 1, 1, 1, 2, 4)
"""The downsampling factors from which one is drawn to cut a patch anywhere, as a background for a synthetic ball."""
EXPOSURE = 0.4
"""The share of the ball's step between frames that its motion blur is taken to span, to tell which patches show it."""
MIN_REDUCED_LOGIT = -2.0
"""The logit from which a downsampled patch on the ball is a positive example. A far ball vanishes in one."""
ON_TRACK_PIXELS = 25.0
"""Pixels from the ball's track within which a detection supports it as a pseudo-label."""
SUPPORT_FRAMES = 9
"""The number of frames over which detections' scores are averaged, to trust the ball's track as a pseudo-label."""
MIN_SUPPORT = 0.7
"""The least mean score of the detections along the ball's track for it to give a pseudo-label."""
IDLE_S = 0.5
"""Seconds from any part of the ball's track beyond which a frame is pseudo-labelled as showing no ball in play."""
MAX_PSEUDO_LABELLED = 600
"""The most pseudo-labelled ball patches from one unlabelled clip, so that long clips do not drown out short ones."""
MAX_HARD_NEGATIVES = 450
"""The most hard negatives from one clip, so that long clips do not drown out short ones."""
MAX_NEGATIVES = 4500
"""The most patches with no ball that are taken from one clip as negatives, and also as backgrounds."""

RECORD = np.dtype([("frame", int), ("position", float, 2), ("reduction", int), ("logit", float)])
"""The record of a training patch: its frame, its place in 720p pixels, and its logit (NaN for a background)."""


@dataclass(frozen=True)
class ScoredPatches:
    """All the patches that one run of the ball detector cut from a video, with their scores."""

    records: np.ndarray
    patches: np.ndarray
    """The patches' pixels, in a temporary file, as they take 0.35 MB a frame."""
    detections: Detections


@dataclass(frozen=True)
class TrainingSet:
    positives: Examples
    hard_negatives: Examples
    """The hard negatives: the patches with no ball that the network scored highest."""
    negatives: Examples
    backgrounds: Examples


def collect_patches(video: Video, network: BallNetwork, rng: np.random.Generator) -> ScoredPatches:
    """Collect every image patch that the ball detector scores in a video, and some from random places."""
    records = []
    with tempfile.TemporaryFile() as store:

        def keep(triplet: Triplet, proposals: Proposals, patches: np.ndarray, candidates: list[Candidate]) -> None:
            anywhere = Proposals.near(rng.uniform(0, working_size(video), (1, 2)), rng.choice(BACKGROUND_REDUCTIONS, 1))
            store.write(patches.tobytes() + cut_patches(triplet, anywhere).tobytes())
            proposals += anywhere
            batch = np.empty(len(proposals), RECORD)
            batch["frame"] = triplet.current.frame.index
            batch["position"] = proposals.position
            batch["reduction"] = proposals.reduction
            batch["logit"] = [*(each.logit for each in candidates), np.nan]
            records.append(batch)

        timeline, found = BallDetector(network, PROPOSALS, keep).run(video)
        if not records:
            raise InputError(f"{video.path}: nothing moves in it, so there is nothing to learn. Leave it out.")
        store.flush()
        patches = np.memmap(store, np.uint8, "r").reshape(-1, 3, PATCH, PATCH, 3)
    return ScoredPatches(np.concatenate(records), patches, join_detections([found], timeline))


def pseudo_labels(detections: Detections) -> BallLabels:
    """Pseudo-labels from the ball's track where it is dense with sure detections, and "no ball" far from any track."""
    track = track_ball(detections, TrackingSettings())
    rows = detections.frame - track.first_frame
    on_track = length(detections.xy - track.xy[rows]) < ON_TRACK_PIXELS
    support = np.zeros(len(track))
    np.maximum.at(support, rows[on_track], detections.score[on_track])
    is_new = ~np.isin(track.frames, detections.copies)
    is_trusted = np.zeros(len(track), bool)
    is_trusted[is_new] = uniform_filter1d(support[is_new], SUPPORT_FRAMES) >= MIN_SUPPORT
    has_ball = np.isfinite(track.xy[:, 0])
    is_idle = ~maximum_filter1d(has_ball, 2 * round(IDLE_S * track.fps) + 1)
    is_known = (is_trusted & has_ball) | is_idle
    return BallLabels(track.frames[is_known], track.xy[is_known])


def training_set(scored: ScoredPatches, labels: BallLabels, is_labelled: bool, rng: np.random.Generator) -> TrainingSet:
    """Sort a clip's scored patches into positives and negatives, by ball `labels` in 720p pixels."""
    logit = scored.records["logit"]
    is_background = np.isnan(logit)
    is_known = np.isin(scored.records["frame"], labels.frames) & ~is_background
    targets = np.zeros(len(logit), TARGET)
    targets["reduction"] = scored.records["reduction"]
    distance = np.full(len(logit), np.nan)
    position, heading, distance[is_known] = _labels_in_patches(scored.records[is_known], labels)
    targets["position"][is_known] = position
    targets["heading"][is_known] = heading

    is_visible = (targets["reduction"] == 1) | (logit > MIN_REDUCED_LOGIT)
    is_ball = (distance < POSITIVE_PIXELS) & is_visible & (length(targets["position"]) < 2 * NEGATIVE_PIXELS)
    targets["is_ball"] = is_ball
    targets["is_labelled"] = is_ball & is_labelled & (targets["reduction"] < 4)
    targets["position"][~is_ball] = targets["heading"][~is_ball] = 0
    negatives = np.flatnonzero(is_known & ~(distance < NEGATIVE_PIXELS))
    examples = Examples(scored.patches, targets)
    return TrainingSet(
        positives=examples[rng.permutation(np.flatnonzero(is_ball))[: None if is_labelled else MAX_PSEUDO_LABELLED]],
        hard_negatives=examples[negatives[np.argsort(-logit[negatives], kind="stable")[:MAX_HARD_NEGATIVES]]],
        negatives=examples[rng.permutation(negatives)[:MAX_NEGATIVES]],
        backgrounds=examples[rng.permutation(np.flatnonzero(is_background))[:MAX_NEGATIVES]],
    )


def _labels_in_patches(records: np.ndarray, labels: BallLabels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each patch, in its pixels: the labelled ball, its unit heading, and the distance to its blur."""
    rows = np.searchsorted(labels.frames, records["frame"])
    reduction = records["reduction"][:, None]
    position = (labels.xy[rows] - records["position"]) / reduction
    velocity = _velocities(labels)[rows] / reduction
    speed = length(velocity)[:, None]
    heading = velocity / np.maximum(speed, np.finfo(float).tiny)
    behind = (position * heading).sum(axis=1, keepdims=True).clip(0, EXPOSURE * speed)
    return position, heading, length(position - behind * heading)


def _velocities(labels: BallLabels) -> np.ndarray:
    """(labels, 2) the ball's velocity at each label in pixels per frame; 0 where its neighbours do not tell."""
    steps = np.diff(labels.xy, axis=0, prepend=np.nan, append=np.nan)
    steps[1:-1][np.diff(labels.frames) > 1] = np.nan
    sides = np.stack([steps[:-1], steps[1:]])
    return np.nansum(sides, axis=0) / np.isfinite(sides).sum(axis=0).clip(1)
