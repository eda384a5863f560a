"""A frame's ball candidates: the network's prediction for each patch, and non-maximum suppression among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from rallyflow.ball.network import BallNetwork
from rallyflow.ball.proposals import Proposals

MIN_LOGIT = -2.6
"""The least logit of a ball candidate: a score of 0.07, which keeps a faint ball that tracking can still confirm."""
MAX_CANDIDATES = 5
"""The most ball candidates that are kept in one frame. The ball is hardly ever below the fifth."""
SAME_BALL_PIXELS = 6.0
"""Pixels at 720p, beyond the blur, within which two candidates are one ball; twice that if downsampled by 4."""


@dataclass(frozen=True)
class Candidate:
    """A possible ball: the network's prediction for one image patch, in pixels of the frame scaled to 720p."""

    logit: float
    position: np.ndarray
    """(2,) the middle of the ball's motion blur, in pixels at 720p."""
    blur: np.ndarray
    """(2,) half the motion blur, as a vector at twice its angle, as in the network's `Prediction`."""
    error: float
    """The error that the network expects in a ball candidate's position, in pixels at 720p."""
    reduction: int
    """The downsampling factor of the image patch in which the ball candidate was found."""

    @property
    def score(self) -> float:
        """The probability that the candidate is a ball."""
        return (1 + math.tanh(self.logit / 2)) / 2

    @property
    def half_blur(self) -> float:
        return math.hypot(*self.blur.tolist())

    @property
    def streak(self) -> np.ndarray:
        """(2,) the vector from the middle of the ball's blur to either of its ends."""
        angle = math.atan2(self.blur[1], self.blur[0]) / 2
        return self.half_blur * np.array([math.cos(angle), math.sin(angle)])


def predict(network: BallNetwork, proposals: Proposals, patches: np.ndarray) -> list[Candidate]:
    """The network's ball candidate for each region proposal."""
    reduction = proposals.reduction
    logit, offset, blur, log_error = network(patches, reduction)
    position = proposals.position + reduction[:, None] * offset
    error = reduction * np.exp(log_error)
    return list(map(Candidate, logit.tolist(), position, reduction[:, None] * blur, error.tolist(), reduction.tolist()))


def suppress_duplicates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Non-maximum suppression of ball candidates, best first: the mean of those on each ball, with their best score."""
    left = sorted((each for each in candidates if each.logit >= MIN_LOGIT), key=lambda each: -each.logit)
    kept: list[Candidate] = []
    while left and len(kept) < MAX_CANDIDATES:
        is_same = [_is_same_ball(left[0], each) for each in left]
        kept.append(average(list(compress(left, is_same)), left[0].logit))
        left = [each for each, is_merged in zip(left, is_same, strict=True) if not is_merged]
    return kept


def average(candidates: Sequence[Candidate], logit: float) -> Candidate:
    """The mean of several candidates for one ball, weighted by each one's score and the precision of its position."""
    if len(candidates) == 1 and candidates[0].logit == logit:
        return candidates[0]
    weights = np.array([(each.score / each.error) ** 2 for each in candidates]) + np.finfo(float).tiny
    weights /= weights.sum()
    return replace(
        candidates[weights.argmax()],
        logit=logit,
        position=weights @ [each.position for each in candidates],
        blur=weights @ [each.blur for each in candidates],
    )


def _is_same_ball(best: Candidate, other: Candidate) -> bool:
    reach = SAME_BALL_PIXELS * math.sqrt(max(best.reduction, other.reduction)) + best.half_blur
    return math.dist(best.position.tolist(), other.position.tolist()) <= reach
