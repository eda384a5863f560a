"""One clip's training set: the patches that the detector scored in it, sorted by labels or by pseudo-labels."""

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
"""Proposals that are kept of each frame: more than detection takes, for more negatives."""
BACKGROUND_REDUCTIONS = (1, 1, 1, 1, 2, 4)
"""The downsampling factors from which one is drawn to cut a patch anywhere, as a background for a synthetic ball."""
EXPOSURE = 0.4
"""The share of a frame's step that a real blur is taken to span, to tell which patches lie on it."""
MIN_REDUCED_LOGIT = -2.0
"""The logit from which a reduced patch on the ball is a positive. A far ball vanishes in such a patch."""
ON_TRACK_PIXELS = 25.0
"""Pixels from the track within which a detection supports it."""
SUPPORT_FRAMES = 9
"""The number of frames over which the scores that support a track are averaged."""
MIN_SUPPORT = 0.7
"""The mean supporting score from which the track gives a pseudo-label."""
IDLE_S = 0.5
"""Seconds from any part of the track at which a frame is taken to show no ball in play."""
MAX_PSEUDO_LABELLED = 600
"""The most positives from one unlabelled clip, so that long clips do not drown out short ones."""
MAX_HARD_NEGATIVES = 450
"""The most hard negatives from one clip, so that long clips do not drown out short ones."""
MAX_NEGATIVES = 4500
"""The most negatives from one clip, and also the most backgrounds."""

RECORD = np.dtype([("frame", int), ("position", float, 2), ("reduction", int), ("logit", float)])
"""Where a patch is from, in working pixels, and the network's logit for it: NaN for a background."""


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
    """The patches with no ball that scored highest."""
    negatives: Examples
    backgrounds: Examples


def collect_patches(video: Video, network: BallNetwork, rng: np.random.Generator) -> ScoredPatches:
    """Every patch that the detector scores in a video, and some from random places."""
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
    """The network's own track where it is dense with sure detections, and "no ball" far from any track."""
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
    """The patches sorted by `labels`, which are in working pixels. Only a person's labels teach the exact position."""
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
    """For each patch, in its pixels: the label, its unit heading, and the distance from the centre to its blur."""
    rows = np.searchsorted(labels.frames, records["frame"])
    reduction = records["reduction"][:, None]
    position = (labels.xy[rows] - records["position"]) / reduction
    velocity = _velocities(labels)[rows] / reduction
    speed = length(velocity)[:, None]
    heading = velocity / np.maximum(speed, np.finfo(float).tiny)
    behind = (position * heading).sum(axis=1, keepdims=True).clip(0, EXPOSURE * speed)
    return position, heading, length(position - behind * heading)


def _velocities(labels: BallLabels) -> np.ndarray:
    """(labels, 2) pixels moved per frame around each label; 0 where its neighbours do not tell."""
    steps = np.diff(labels.xy, axis=0, prepend=np.nan, append=np.nan)
    steps[1:-1][np.diff(labels.frames) > 1] = np.nan
    sides = np.stack([steps[:-1], steps[1:]])
    return np.nansum(sides, axis=0) / np.isfinite(sides).sum(axis=0).clip(1)
