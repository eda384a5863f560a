"""From rows that carry a frame number or a time to one row for each frame."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError

MAX_FRAMES_PER_ROW = 10
"""Sparser rows than this hold no motion, and would only fill the memory with gaps."""
MAX_DRIFT = 0.25
"""Frames. Times this near to a steady rate were only rounded; others are resampled."""


def on_frames(path: Path, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The rows in order of their frame numbers, with NaN for the frames that have none."""
    numbers, counts = np.unique(frames, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{path}: frame {numbers[counts.argmax()]} stands twice. Keep one person, and one row for it.")
    span = int(numbers[-1]) - int(numbers[0]) + 1
    if span > MAX_FRAMES_PER_ROW * len(frames):
        raise InputError(
            f"{path}: has only {len(frames)} of frames {numbers[0]} to {numbers[-1]}. Number them 0, 1, 2."
        )
    filled = np.full((span, *points.shape[1:]), np.nan)
    filled[frames - numbers[0]] = points
    return filled


def on_steady_rate(path: Path, times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
    """The points at a steady rate, and that rate. Rows that are left out become gaps."""
    order = np.argsort(times)
    times, points = times[order], points[order]
    steps = np.diff(times)
    if not len(steps) or steps.min() == 0:
        cause = f"the time {times[steps.argmin()]:g} stands twice" if len(steps) else "has one frame"
        raise InputError(f"{path}: {cause}. Give one row for each moment, with enough decimals to tell them apart.")
    frames = np.r_[0, np.cumsum(np.maximum(1, np.round(steps / np.median(steps))))].astype(int)
    points = on_frames(path, frames, points)
    period = (times[-1] - times[0]) / frames[-1]
    steady = times[0] + period * np.arange(len(points))
    if np.abs(times - steady[frames]).max() > MAX_DRIFT * period:
        actual = np.interp(np.arange(len(points)), frames, times)
        points = np.apply_along_axis(lambda values: np.interp(steady, actual, values), 0, points)
    return points, round(float(1 / period), 6)
