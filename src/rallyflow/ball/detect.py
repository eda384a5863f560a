"""Detect the ball in each frame of a video: where something moved, and where the ball was heading."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import expit

from rallyflow.ball.attention import ALERT_S, Attention
from rallyflow.ball.candidates import Candidate, average, predict, suppress_duplicates
from rallyflow.ball.network import PACKAGED_WEIGHTS, BallNet, load_network, optimise_for_inference
from rallyflow.ball.pieces import COLUMNS, PieceDetections
from rallyflow.ball.proposals import Proposals, cut_patches, propose
from rallyflow.ball.settings import DetectionSettings
from rallyflow.ball.track import Detections
from rallyflow.ball.triplets import Triplet, read_triplets, working_pixel, working_size
from rallyflow.device import Device, torch_device
from rallyflow.errors import InputError
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

OVERLAP_S = ALERT_S + 0.3
"""Seconds by which a piece overlaps each neighbour. Its own frames then give what they would in one pass."""
EXTRAPOLATED = 2
"""The last frame's best candidates, whose flights are extended. That finds a ball over a player or at its apex."""
PROPOSALS_IN_FLIGHT = 8
"""Proposals that are tried first while the ball is sure. If they find it again, the frame needs no others."""
MAX_STEP_PIXELS = 150.0
"""Working pixels that a ball can move between frames."""
REFINED = 3
"""The best candidates, which are scored again in a patch that is centred on them."""
SURE_LOGIT = 3.0
"""A score of 0.95. A frame whose best candidate is this sure, and sharp, is not refined."""
SHARP_PIXELS = 5.0
"""Working pixels of half blur under which a candidate is sharp."""
LONG_BLUR_PIXELS = 9.0
"""Patch pixels of half blur from which a candidate is refined at twice its reduction, so that the blur fits."""
MAX_REDUCTION = 4
"""The largest factor by which a patch is scaled down."""

PatchListener = Callable[[Triplet, Proposals, np.ndarray, list[Candidate]], None]
"""Is told of each scored batch of patches: where they are from, their pixels, and the network's predictions."""


def detect_in_piece(
    video: Video, timeline: Timeline, piece: Piece, settings: DetectionSettings, threads: int, device: Device
) -> PieceDetections:
    """Everything that may be the ball in one piece of a timeline, which has the margins of the clip's span."""
    found = detect_ball(video.over(piece.rows(timeline, OVERLAP_S)), timeline, settings, threads, device)
    is_own = np.isin(found.frame, piece.rows(timeline).frames)
    return {name: getattr(found, name)[is_own] for name in COLUMNS}


def detect_ball(
    video: Video, timeline: Timeline, settings: DetectionSettings, threads: int = 1, device: Device = "auto"
) -> Detections:
    """Everything in the video's span that may be the ball. The timeline has to cover that span, and may cover more."""
    network = load_network(Path(settings.weights or PACKAGED_WEIGHTS)).to(torch_device(device))
    cv2.setNumThreads(threads)
    torch.set_num_threads(1)  # A frame's patches are too few to share out, and sums would depend on the count.
    return BallDetector(optimise_for_inference(network), settings.proposals).run(video, timeline, threads)


class BallDetector:
    """Proposes, scores and refines candidates, frame by frame. Training listens, and then no patch is spared."""

    def __init__(self, network: BallNet, proposals: int, listener: PatchListener | None = None) -> None:
        self._network = network
        self._proposals = proposals
        self._listener = listener

    def run(self, video: Video, timeline: Timeline, threads: int = 1) -> Detections:
        """The detections of the video's span, in its own pixels, from one streamed pass."""
        timeline = timeline.between(video.start, video.end)
        if not len(timeline):
            raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
        size = working_size(video)
        rows = [np.empty((0, 6))]  # Frame, logit, position and streak.
        before: list[Candidate] = []
        last: list[Candidate] = []
        attention = Attention(timeline.time[0], video.fps)
        for triplet in read_triplets(video, timeline, threads):
            time = triplet.current.source.time
            if not (self._listener or attention.wants(time)):
                before = last = []
                continue
            ahead, found = _extrapolate(before, last, size), []
            if _is_sure(last) and not self._listener:
                found = self._detect(triplet, propose(triplet, PROPOSALS_IN_FLIGHT) + ahead)
            if not _is_sure(found):
                found = self._detect(triplet, propose(triplet, self._proposals) + ahead)
            attention.tell(time, found)
            if found:
                frame = triplet.current.frame
                rows.append(np.array([[frame, each.logit, *each.position, *each.streak] for each in found]))
            before, last = last, found
        table = np.concatenate(rows)
        return Detections(
            frame=table[:, 0].astype(int),
            score=expit(table[:, 1]),
            xy=(table[:, 2:4] + self._network.label_offset.cpu().numpy()) * working_pixel(video),
            streak=table[:, 4:6] * working_pixel(video),
            time=timeline.time,
            fps=video.fps,
            width=video.width,
            height=video.height,
            first_frame=timeline.first_frame,
            cuts=timeline.cuts,
            copies=timeline.copies,
        )

    def _detect(self, triplet: Triplet, proposals: Proposals) -> list[Candidate]:
        if not len(proposals):
            return []
        found = suppress_duplicates(self._score(triplet, proposals))
        if found and not (_is_sure(found) and found[0].half_blur < SHARP_PIXELS):
            found[:REFINED] = self._refine(triplet, found[:REFINED])
        return suppress_duplicates(found)

    def _refine(self, triplet: Triplet, candidates: list[Candidate]) -> list[Candidate]:
        """Each candidate averaged with a second prediction, from a patch that is centred on it."""
        reduction = np.array([each.reduction for each in candidates])
        is_long = np.array([each.half_blur for each in candidates]) > LONG_BLUR_PIXELS * reduction
        reduction = np.where(is_long, np.minimum(2 * reduction, MAX_REDUCTION), reduction)
        centred = self._score(triplet, Proposals.near(np.array([each.position for each in candidates]), reduction))
        pairs = zip(candidates, centred, strict=True)
        return [average([first, second], (first.logit + second.logit) / 2) for first, second in pairs]

    def _score(self, triplet: Triplet, proposals: Proposals) -> list[Candidate]:
        patches = cut_patches(triplet, proposals)
        candidates = predict(self._network, proposals, patches)
        if self._listener:
            self._listener(triplet, proposals, patches, candidates)
        return candidates


def _is_sure(found: list[Candidate]) -> bool:
    return bool(found) and found[0].logit >= SURE_LOGIT


def _extrapolate(before: list[Candidate], last: list[Candidate], size: tuple[int, int]) -> Proposals:
    """Where the last frame's best candidates are now, if each came from the best one within reach a frame earlier."""
    followed = last[:EXTRAPOLATED]
    ahead = np.empty((len(followed), 2))
    for row, candidate in enumerate(followed):
        origins = (each for each in before if math.dist(each.position, candidate.position) < MAX_STEP_PIXELS)
        ahead[row] = 2 * candidate.position - next(origins, candidate).position
    return Proposals.near(ahead.clip(0, size), np.array([each.reduction for each in followed], int))
