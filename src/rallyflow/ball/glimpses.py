"""Glimpses of a fast ball: too few detections for a tracklet, but blurred along their step and close to a flight.

A codec erases a small, fast ball altogether. Of a serve from the far end it may leave the toss, and two frames after
the bounce. Lengths are pixels of a 720p frame and times are ticks of 1/30 s.
"""

import numpy as np

from rallyflow.ball.kalman import length
from rallyflow.ball.linking import FLYING_SPEED, Measurements

LOST_TICKS = 24.0
"""The most ticks between a glimpse and a tracklet, for which the ball is lost: a slow serve's whole flight."""
MIN_SCORE = 0.5
"""The least score of each detection in a glimpse."""
MIN_STREAK = 1.5
"""Pixels of half blur from which a blur's direction can be told."""
MIN_ALIGNMENT = 0.95
"""The least cosine between a glimpse's step and the blur at each end. One chance pair in twenty-five passes."""
MAX_SPEED = 50.0
"""The fastest step of a glimpse, in pixels per tick. A faster one joins two different things."""
MAX_STEP_TICKS = 1.5
"""The most ticks between two detections of a glimpse: a frame, or two of a fast video."""


def find_glimpses(segment: Measurements, score: np.ndarray, streak: np.ndarray) -> list[np.ndarray]:
    """The rows of each run of fast detections, two or more, that are blurred along the steps between them."""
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
    """The tracklets and the glimpses that lie beside them in time, in order. All are rows of `tick`."""
    first, last = (tick[[tracklet[end] for tracklet in tracklets]] for end in (0, -1))
    gaps = (np.maximum(first - tick[each[-1]], tick[each[0]] - last).min(initial=np.inf) for each in glimpses)
    beside = [glimpse for glimpse, gap in zip(glimpses, gaps, strict=True) if 0 < gap <= LOST_TICKS]
    return sorted(tracklets + beside, key=lambda rows: rows[0])
