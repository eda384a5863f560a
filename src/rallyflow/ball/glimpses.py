"""Glimpses of a fast ball: too few detections for a tracklet, but blurred along their step and close to a flight.

A codec erases a small, fast ball altogether. Of a serve from the far end it may leave the toss, and two frames after
the bounce. Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np

from rallyflow.ball.kalman import length
from rallyflow.ball.linking import FLYING_SPEED, Measurements

LOST_TICKS = 24.0
"""The longest gap, in 1/30 s, between a few detections of a fast ball and a tracklet: a slow serve's flight."""
MIN_SCORE = 0.5
"""The least score of each detection in a glimpse: a run of fast ball detections too short for a tracklet."""
MIN_STREAK = 1.5
"""Half the length of a ball's motion blur, in pixels, from which the blur's direction can be told."""
MIN_ALIGNMENT = 0.95
"""The least cosine between the step from one ball detection to the next and each one's blur. By chance 4% pass."""
MAX_SPEED = 50.0
"""The fastest step between two detections of a briefly seen ball, in pixels per 1/30 s. Faster is two things."""
MAX_STEP_TICKS = 1.5
"""The most time between two detections of a briefly seen ball, in 1/30 s: a frame, or two of a fast video."""


def find_glimpses(segment: Measurements, score: np.ndarray, streak: np.ndarray) -> list[np.ndarray]:
    """The rows of each run of two or more fast ball detections that are blurred along the steps between them."""
    runs: list[list[int]] = []
    for row in np.flatnonzero((score >= MIN_SCORE) & (length(streak) >= MIN_STREAK)).tolist():
        last = runs[-1][-1] if runs else row
        ticks, step = segment.tick[row] - segment.tick[last], segment.position[row] - segment.position[last]
        if runs and not ticks:
            continue
        blurs = streak[[last, row]]
        is_along = (np.abs(blurs @ step) >= MIN_ALIGNMENT * length(blurs) * length(step)).all()
        if is_along and 0 < ticks <= MAX_STEP_TICKS and FLYING_SPEED <= length(step) / ticks <= MAX_SPEED:
            runs[-1].append(row)
        else:
            runs.append([row])
    return [np.array(run) for run in runs if len(run) > 1]


def with_glimpses(tracklets: list[np.ndarray], glimpses: list[np.ndarray], tick: np.ndarray) -> list[np.ndarray]:
    """The ball's tracklets and the brief runs of detections near them in time, in order, each as rows of `tick`."""
    first, last = (tick[[tracklet[end] for tracklet in tracklets]] for end in (0, -1))
    gaps = (np.maximum(first - tick[each[-1]], tick[each[0]] - last).min(initial=np.inf) for each in glimpses)
    beside = [glimpse for glimpse, gap in zip(glimpses, gaps, strict=True) if 0 < gap <= LOST_TICKS]
    return sorted(tracklets + beside, key=lambda rows: rows[0])
