"""Tell the ball in play from resting balls, marks and the next court.

Positions are complex pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np
from scipy.spatial import KDTree

from rallyflow.ball.detections import Detections
from rallyflow.ball.linking import Candidates

PRIOR, SURE = 2.0, 4.5
"""A candidate earns its log odds, up to SURE, plus PRIOR: lying on a flight is evidence in itself."""
FOREIGN_PRIOR = 1.5
"""Log odds added for another detector, known by giving no blur. Box detectors score a plain far ball at 0.1 to 0.4."""
EDGE_DISCOUNT, RIVAL_SCORE = 0.9, 0.6
"""The share of its evidence that a candidate loses at the frame's left or right edge, where the next court is, if
the frame has one with that score in the middle. A lone ball loses nothing for going wide."""
RESTING_RADIUS, RESTING_TICKS, RESTING_SHARE = 4.0, 30.0, 0.35
"""A spot that has a candidate in this share of the frames so near in time is a resting ball, or a mark."""
MIN_TOP_SPEED, MIN_EXTENT = 2.5, 25.0
"""Pixels per tick, and pixels. A chain that never gets this fast, or this far, is not a ball in play."""
BRIEF_TICKS, BRIEF_EXTENT = 12.0, 80.0
"""A chain that is over sooner must get this many pixels far. A hem or a shoe can look like a ball for a stride."""


def evidence(detections: Detections) -> np.ndarray:
    """What each candidate earns on a chain, in log odds."""
    score = detections.score.clip(1e-3, 1 - 1e-3)
    odds = np.log(score / (1 - score)) + (FOREIGN_PRIOR if detections.streak is None else 0)
    worth = np.minimum(odds, SURE) + PRIOR
    sideways = np.abs(2 * detections.xy[:, 0] / detections.width - 1).clip(max=1)
    rows, most_central = detections.frame - detections.first_frame, np.ones(len(detections.time))
    np.minimum.at(most_central, rows[score >= RIVAL_SCORE], sideways[score >= RIVAL_SCORE])
    return worth - EDGE_DISCOUNT * (sideways - most_central[rows]).clip(0) * worth.clip(0)


def is_resting(candidates: Candidates, frame_ticks: float) -> np.ndarray:
    place = candidates.position / RESTING_RADIUS
    points = np.column_stack([place.real, place.imag, candidates.tick / RESTING_TICKS])
    neighbours = KDTree(points).query_ball_point(points, 1, p=np.inf, return_length=True)
    return neighbours > max(RESTING_SHARE * 2 * RESTING_TICKS / frame_ticks, 2)


def is_in_play(chain: Candidates) -> bool:
    if len(chain.tick) < 3:
        return False
    speed = np.abs(chain.position[2:] - chain.position[:-2]) / (chain.tick[2:] - chain.tick[:-2])
    extent = max(np.ptp(chain.position.real), np.ptp(chain.position.imag))
    far_enough = extent >= (BRIEF_EXTENT if np.ptp(chain.tick) < BRIEF_TICKS else MIN_EXTENT)
    return bool(np.percentile(speed, 90) >= MIN_TOP_SPEED and far_enough)
