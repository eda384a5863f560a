"""Tell the ball in play from resting balls, marks and the next court.

Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logit

from rallyflow.ball.kalman import length
from rallyflow.ball.linking import Measurements
from rallyflow.ball.track import Detections

PRIOR = 2.0
"""Log odds that every ball detection adds to its tracklet, as lying on a flight is evidence in itself."""
MAX_LOG_ODDS = 4.5
"""The most log odds that a ball detection's score adds to a tracklet: beyond 0.99, scores mean nothing."""
MIN_SCORE = 1e-3
"""The floor on a detection's score, so that a score of 0 has finite log odds."""
IMPORTED_PRIOR = 1.5
"""Log odds added to each ball detection of an outside detector. Box detectors score a plain far ball at 0.1 to 0.4."""
EDGE_DISCOUNT = 0.9
"""The share of its evidence that a ball detection loses at the frame's left or right edge, where the next court is, if
the frame has another in the middle. A lone ball loses nothing for going wide."""
RIVAL_SCORE = 0.6
"""The score from which a ball detection in the frame's middle lowers the evidence of those at its edges."""
RESTING_PIXELS = 4.0
"""Pixels within which two detections are at one spot, in the test for a resting ball."""
RESTING_TICKS = 30.0
"""The time before and after a detection, in 1/30 s, in which others at its spot count towards a resting ball."""
RESTING_SHARE = 0.35
"""The share of the frames within RESTING_TICKS in which a spot must be detected to be a resting ball, or a mark."""
MIN_TOP_SPEED = 2.5
"""The speed that a tracklet must reach to be a ball in play, in pixels per 1/30 s."""
TOP_SPEED_PERCENTILE = 90
"""The percentile of a tracklet's speeds that is its top speed, so that one stray detection does not count."""
MIN_EXTENT = 25.0
"""The distance in pixels that a tracklet must span to be a ball in play."""
BRIEF_TICKS = 12.0
"""The duration, in 1/30 s, under which a ball tracklet is brief. A hem or a shoe can look like a ball for a stride."""
MIN_BRIEF_EXTENT = 80.0
"""The distance in pixels that a brief tracklet must span to be a ball in play."""
TOSS_DETECTIONS = 6
"""The fewest ball detections in a tracklet that is taken for a server's toss."""
MIN_GRAVITY = 0.15
"""The least acceleration of a tossed ball, in pixels per (1/30 s)²: gravity where a metre is 14 pixels, far away."""
TOSS_PIXELS = 1.5
"""The largest root mean square error, in pixels, by which a toss's detections may miss its parabola."""


def evidence(detections: Detections) -> np.ndarray:
    """(detections,) the evidence that each ball detection adds to a tracklet, in log odds."""
    log_odds = logit(np.maximum(detections.score, MIN_SCORE)) + (IMPORTED_PRIOR if detections.streak is None else 0)
    worth = np.minimum(log_odds, MAX_LOG_ODDS) + PRIOR
    sideways = np.abs(2 * detections.xy[:, 0] / detections.width - 1).clip(max=1)
    rows = detections.frame - detections.first_frame
    is_rival = detections.score >= RIVAL_SCORE
    most_central = np.ones(len(detections.time))
    np.minimum.at(most_central, rows[is_rival], sideways[is_rival])
    return worth - EDGE_DISCOUNT * (sideways - most_central[rows]).clip(0) * worth.clip(0)


def is_resting(measurements: Measurements, frame_ticks: float) -> np.ndarray:
    """(detections,) whether each ball detection lies at a spot that keeps being detected: a resting ball or a mark."""
    points = np.column_stack([measurements.position / RESTING_PIXELS, measurements.tick / RESTING_TICKS])
    neighbours = KDTree(points).query_ball_point(points, 1, p=np.inf, return_length=True)
    return neighbours > max(RESTING_SHARE * 2 * RESTING_TICKS / frame_ticks, 2)


def is_in_play(tracklet: Measurements) -> bool:
    """Whether a tracklet gets as fast and as far as a ball in play does, or is a toss."""
    if len(tracklet.tick) < 3:
        return False
    speed = length(tracklet.position[2:] - tracklet.position[:-2]) / (tracklet.tick[2:] - tracklet.tick[:-2])
    extent = np.ptp(tracklet.position, axis=0).max()
    min_extent = MIN_BRIEF_EXTENT if np.ptp(tracklet.tick) < BRIEF_TICKS else MIN_EXTENT
    return bool(np.percentile(speed, TOP_SPEED_PERCENTILE) >= MIN_TOP_SPEED and extent >= min_extent) or _is_toss(
        tracklet
    )


def _is_toss(tracklet: Measurements) -> bool:
    """Whether a ball tracklet rises and falls freely, as a toss does, which from afar is slow and short."""
    if len(tracklet.tick) < TOSS_DETECTIONS:
        return False
    ticks = tracklet.tick - tracklet.tick[0]
    (half_acceleration, velocity, _), squares, *_ = np.polyfit(ticks, tracklet.position, 2, full=True)
    gravity = 2 * half_acceleration[1]
    has_apex = velocity[1] < 0 < velocity[1] + gravity * ticks[-1]
    return bool(gravity >= MIN_GRAVITY and has_apex and squares.sum() <= len(ticks) * TOSS_PIXELS**2)
