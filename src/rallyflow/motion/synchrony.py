"""Which frames of an estimated motion and of its ground truth show the same moment."""

from dataclasses import replace

import numpy as np

from rallyflow.motion.formats.recording import resample
from rallyflow.motion.motion import Motion

DURATION_TOLERANCE_S = 0.1
"""Seconds by which an estimate and its ground truth may differ in length, or in their ends, and count as alike."""
ROUNDING = 1e-3
"""The share of a frame by which a clock's time may be rounded."""


def synchronised(estimate: Motion, truth: Motion) -> tuple[Motion, Motion]:
    """An estimate and its ground truth, cut so that their first frames show the same moment.

    Where one lies within the other by their clocks, those count: a tracker found its person late, or one row has a
    `start`. Otherwise the clocks are unrelated, as an array's and a C3D file's are, and both motions stay whole.
    """
    delay = estimate.start_s - truth.start_s
    end_delay = delay + len(estimate) / estimate.fps - len(truth) / truth.fps
    if not delay or np.sign(delay) * end_delay > min(abs(delay) / 2, DURATION_TOLERANCE_S):
        return estimate, truth
    skipped = max(int(np.ceil(-delay * estimate.fps - ROUNDING)), 0)
    start_s = estimate.start_s + skipped / estimate.fps
    frames = np.arange((start_s - truth.start_s) * truth.fps, len(truth) - 1 + ROUNDING)
    return (
        replace(estimate, positions=estimate.positions[skipped:], start_s=start_s),
        replace(truth, positions=resample(truth.positions, np.arange(len(truth)), frames), start_s=start_s),
    )
