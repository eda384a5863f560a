"""Low-pass filtering, time derivatives and resampling of a motion's signals. Arrays have a row for each frame."""

import numpy as np
from scipy.linalg import solveh_banded

from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion

THIRD_DIFFERENCE = np.array([-1.0, 3, -3, 1])
WALKING_HZ = 7.0
"""The cutoff frequency in Hz at which joint positions are low-pass filtered in a walk, or anything slower."""
RUNNING_HZ = 12.0
"""The cutoff frequency in Hz at which joint positions are low-pass filtered in a run, a jump or a stroke."""
CUTOFF_BY_VIGOUR = ((35.0, 65.0), (WALKING_HZ, RUNNING_HZ))
"""Interpolation knots from peak joint acceleration in m/s², of a walk and a run, to the low-pass cutoff in Hz."""
CUTOFF_BY_NOISE = ((0.002, 0.004, 0.01), (RUNNING_HZ, WALKING_HZ, 4.0))
"""Interpolation knots from joints' jitter in metres to the highest low-pass cutoff in Hz that it allows."""


def cutoff_for(motion: Motion) -> float:
    """A motion's low-pass cutoff frequency in Hz: high enough for its quickest joint, and low enough for its noise."""
    highest = min(RUNNING_HZ, motion.fps / 3)
    smooth = low_pass(motion.positions, motion.fps, WALKING_HZ)
    vigour = np.quantile(length(acceleration(smooth, motion.fps)).max(axis=1), 0.98)
    noise = np.median(length(motion.positions - low_pass(motion.positions, motion.fps, highest)))
    return float(round(min(np.interp(vigour, *CUTOFF_BY_VIGOUR), np.interp(noise, *CUTOFF_BY_NOISE), highest)))


def low_pass(values: np.ndarray, fps: float, cutoff_hz: float) -> np.ndarray:
    """A time series low-pass filtered with no lag, and with half its amplitude at `cutoff_hz`.

    This is Whittaker's smoother on third differences, the discrete quintic spline. It acts as a Butterworth filter of
    third order run both ways, but needs no padding, and so keeps the acceleration at the ends of a short trial.
    """
    count, width = len(values), len(THIRD_DIFFERENCE)
    if count < width:
        return values
    bands = np.zeros((width, count))
    for lag in range(width):
        products = THIRD_DIFFERENCE[lag:] * THIRD_DIFFERENCE[: width - lag]
        bands[lag, : count - lag] = np.convolve(np.ones(count - width + 1), products)
    bands *= (2 * np.sin(np.pi * min(cutoff_hz / fps, 0.5))) ** -6
    bands[0] += 1
    mean = values.mean(axis=0)
    return mean + solveh_banded(bands, (values - mean).reshape(count, -1), lower=True).reshape(values.shape)


def rate(values: np.ndarray, fps: float) -> np.ndarray:
    """The first time derivative of a series with a row for each frame, per second, by central differences."""
    return np.gradient(values, 1 / fps, axis=0)


def acceleration(values: np.ndarray, fps: float) -> np.ndarray:
    """The second time derivative of a series, per second squared, by differences over three frames and not five."""
    inner = np.diff(values, 2, axis=0) * fps**2
    return np.concatenate([inner[:1], inner, inner[-1:]]) if len(inner) else 0 * values


def resampled(values: np.ndarray, time: np.ndarray, at: np.ndarray, beyond: float | None = None) -> np.ndarray:
    """A (frames, columns) series interpolated at the times `at`. Past its ends it is `beyond`, or the end's value."""
    return np.column_stack([np.interp(at, time, column, beyond, beyond) for column in values.T])
