"""The first pass over a video: measure its timeline, and detect the ball on its path or where something moved."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.ball.attention import Attention
from rallyflow.ball.candidates import Candidate, average, predict, suppress_duplicates
from rallyflow.ball.network import PACKAGED_WEIGHTS, BallNetwork, read_weights
from rallyflow.ball.pieces import PieceDetections, join_detections
from rallyflow.ball.proposals import Proposals, cut_patches, propose
from rallyflow.ball.settings import DetectionSettings
from rallyflow.ball.track import Detections
from rallyflow.ball.triplets import Triplet, triplets_of, working_pixel, working_size
from rallyflow.video.measure import TimelineMeter
from rallyflow.video.onsets import Onsets
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

EXTRAPOLATED = 2
"""How many of the last frame's best ball candidates are extrapolated, to find a ball over a player or at its apex."""
MAX_STEP_PIXELS = 150.0
"""The farthest that a ball can move between frames, in pixels at 720p."""
FOLLOWED_LOGIT = 1.0
"""The logit (a score of 0.73) from which a ball at its extrapolated position is accepted with no further search."""
ON_COURSE_PIXELS = 5.0
"""Pixels at 720p, beyond its blur, within which a ball is on its extrapolated path. Further off is a contact."""
REFINED = 3
"""How many of a frame's best ball candidates are scored again, each in a patch that is centred on it."""
SURE_LOGIT = 3.0
"""The logit (a score of 0.95) from which a frame's best ball candidate, if it is also sharp, is not scored again."""
SHARP_PIXELS = 5.0
"""Half the length of motion blur, in pixels at 720p, under which a ball candidate counts as sharp."""
LONG_BLUR_PIXELS = 9.0
"""Half the length of motion blur, in patch pixels, from which a ball's patch is downsampled twice as much, to fit."""
MAX_REDUCTION = 4
"""The largest factor by which an image patch is downsampled for the ball's network."""

PatchListener = Callable[[Triplet, Proposals, np.ndarray, list[Candidate]], None]
"""A callback for each scored batch of patches: where they are from, their pixels, and the network's predictions."""


class Look(NamedTuple):
    time: float
    found: list[Candidate]
    """The frame's ball candidates, the best first."""


def detect_in_piece(
    video: Video, piece: Piece, settings: DetectionSettings, onsets: Onsets | None
) -> tuple[Timeline, PieceDetections]:
    """The timeline of one piece of a video's span, and everything in it that may be the ball."""
    detector = _detector(settings)
    timeline, found = piece.read(video, lambda part: detector.run(part, onsets))
    is_own = piece.owns(found["time"], video)
    return timeline, {name: column[is_own] for name, column in found.items()}


def detect_ball(video: Video, settings: DetectionSettings, onsets: Onsets | None = None) -> tuple[Timeline, Detections]:
    """The timeline of a video's span, and everything in it that may be the ball, in one piece and with no margins."""
    timeline, found = _detector(settings).run(video, onsets)
    return timeline, join_detections([found], timeline)


def _detector(settings: DetectionSettings) -> "BallDetector":
    return BallDetector(BallNetwork(read_weights(Path(settings.weights or PACKAGED_WEIGHTS))), settings.proposals)


class BallDetector:
    """Proposes, scores and refines ball candidates, frame by frame. With a training listener, it skips no frame."""

    def __init__(self, network: BallNetwork, proposals: int, listener: PatchListener | None = None) -> None:
        self._network = network
        self._proposals = proposals
        self._listener = listener

    def run(self, video: Video, onsets: Onsets | None = None) -> tuple[Timeline, PieceDetections]:
        """The timeline of a video's span, and the ball detections in the video's pixels, from one streamed pass."""
        meter, size = TimelineMeter(video), working_size(video)
        attention = Attention(math.inf if self._listener else video.start, video.fps, onsets)
        rows = [np.empty((0, 6))]  # Each detection's time, score, position and half blur.
        before = last = Look(-math.inf, [])
        for triplet in triplets_of(meter.views(attention.wants_decoded), video):
            time = triplet.current.frame.time
            found = self._look(triplet, _extrapolate(before, last, time, size), attention)
            if found:
                rows.append(np.array([[time, each.score, *each.position, *each.streak] for each in found]))
            before, last = last, Look(time, found)
        table, pixel = np.concatenate(rows), working_pixel(video)
        xy, streak = (table[:, 2:4] + self._network.label_offset) * pixel, table[:, 4:6] * pixel
        return meter.timeline(), {"time": table[:, 0], "xy": xy, "score": table[:, 1], "streak": streak}

    def _look(self, triplet: Triplet, ahead: Proposals, attention: Attention) -> list[Candidate]:
        """A frame's ball candidates, the best first. While a sure ball stays on its path, only its patch is scored."""
        time = triplet.current.frame.time
        if not attention.wants_look(time):
            return []
        scored = self._score(triplet, ahead)
        if is_searched := bool(self._listener) or attention.wants_search(time, _flies_on(scored, ahead)):
            scored += self._score(triplet, propose(triplet, self._proposals))
        found = suppress_duplicates(scored)
        if found and not (found[0].logit >= SURE_LOGIT and found[0].half_blur < SHARP_PIXELS):
            found = suppress_duplicates(self._refine(triplet, found[:REFINED]) + found[REFINED:])
        attention.tell(time, found, is_searched)
        return found

    def _refine(self, triplet: Triplet, candidates: list[Candidate]) -> list[Candidate]:
        """Each ball candidate averaged with a second prediction, from a patch that is centred on it."""
        reduction = np.array([each.reduction for each in candidates])
        is_long = np.array([each.half_blur for each in candidates]) > LONG_BLUR_PIXELS * reduction
        reduction = np.where(is_long, np.minimum(2 * reduction, MAX_REDUCTION), reduction)
        centred = self._score(triplet, Proposals.near(np.array([each.position for each in candidates]), reduction))
        pairs = zip(candidates, centred, strict=True)
        return [average([first, second], (first.logit + second.logit) / 2) for first, second in pairs]

    def _score(self, triplet: Triplet, proposals: Proposals) -> list[Candidate]:
        if not len(proposals):
            return []
        patches = cut_patches(triplet, proposals)
        candidates = predict(self._network, proposals, patches)
        if self._listener:
            self._listener(triplet, proposals, patches, candidates)
        return candidates


def _flies_on(scored: list[Candidate], ahead: Proposals) -> bool:
    """Whether the last frame's best ball is found again with a high score, at its extrapolated position."""
    if not scored or scored[0].logit < FOLLOWED_LOGIT:
        return False
    return math.dist(scored[0].position, ahead.position[0]) < ON_COURSE_PIXELS + scored[0].half_blur


def _extrapolate(before: Look, last: Look, time: float, size: tuple[int, int]) -> Proposals:
    """Region proposals where the last frame's best ball candidates would be now, at constant velocity."""
    followed = last.found[:EXTRAPOLATED]
    ahead = np.empty((len(followed), 2))
    for row, candidate in enumerate(followed):
        origins = (each for each in before.found if math.dist(each.position, candidate.position) < MAX_STEP_PIXELS)
        velocity = (candidate.position - next(origins, candidate).position) / (last.time - before.time)
        ahead[row] = candidate.position + velocity * (time - last.time)
    return Proposals.near(ahead.clip(0, size), np.array([each.reduction for each in followed], int))
