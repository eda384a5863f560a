"""Clean a motion for simulation, as the plausibility paper does: 25 fps, a median filter, and constant bones."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, median_filter

from rallyflow.errors import InputError
from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS, CleaningSettings
from rallyflow.skeletons.joints import bones

MIN_FRAMES = 5
"""The fewest frames at 25 fps that a motion needs. Fewer give no usable velocity."""
SPIKE_WIDTH = 3
"""The width in frames of a median filter that removes one-frame spikes and no more."""


def clean_motion(motion: Motion, settings: CleaningSettings) -> Motion:
    """The motion at 25 fps, without spikes, with every bone at its mean length. It stays where it is in space."""
    odd_width = settings.median_frames | 1
    despiked = _despike(resample(motion).positions, odd_width)
    return fix_bone_lengths(replace(motion, positions=despiked, fps=FPS))


def resample(motion: Motion) -> Motion:
    """A motion resampled to 25 fps by a cubic spline, from its first frame up to its last."""
    frames = int((len(motion) - 1) / motion.fps * FPS + 1e-6) + 1
    if frames < MIN_FRAMES:
        raise InputError(
            f"The motion has {len(motion)} frames at {motion.fps:g} fps, which is too short to simulate. "
            f"Give at least {MIN_FRAMES / FPS:g} s, and check its fps, start and end."
        )
    positions = motion.positions.astype(float)
    if motion.fps > 2 * FPS:
        positions = smoothed(positions, motion.fps / FPS / 4)  # A low-pass filter against aliasing.
    curve = CubicSpline(np.arange(len(motion)) / motion.fps, positions)
    return replace(motion, positions=curve(np.arange(frames) / FPS), fps=FPS)


def smoothed(values: np.ndarray, frames: float) -> np.ndarray:
    """A series smoothed by a Gaussian with a standard deviation of `frames`, keeping the velocity at its ends."""
    margin = int(4 * frames) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


def fix_bone_lengths(motion: Motion) -> Motion:
    """The motion with each bone at its mean length and in its own direction, rebuilt outwards from the pelvis."""
    positions = motion.positions.copy()
    for parent, child in bones(motion.joints):
        bone = motion.joint(child) - motion.joint(parent)
        lengths = length(bone, keepdims=True)
        start = positions[:, motion.joints.index(parent)]
        positions[:, motion.joints.index(child)] = start + bone * lengths.mean() / np.maximum(lengths, 1e-9)
    return replace(motion, positions=positions)


def _despike(positions: np.ndarray, width: int) -> np.ndarray:
    """Joint positions after a running median of `width` frames, with Tukey's end-point rule for the first and last.

    A width of 3 only removes spikes: it keeps as much of a peak as the neighbouring frames predict. Otherwise it would
    take the bounce out of a run.
    """
    smooth = median_filter(positions, size=width, axes=0, mode="nearest")
    if width > 1:
        for end, inner, further in ((0, 1, 2), (-1, -2, -3)):
            smooth[end] = np.median([smooth[end], smooth[inner], 3 * smooth[inner] - 2 * smooth[further]], axis=0)
    if width == SPIKE_WIDTH:
        return np.median([positions, smooth, _from_neighbours(positions)], axis=0)
    return smooth


def _from_neighbours(positions: np.ndarray) -> np.ndarray:
    """Each frame's joint positions as predicted by a polynomial through its nearest other frames."""
    expected = np.empty_like(positions)
    expected[2:-2] = (4 * (positions[1:-3] + positions[3:-1]) - positions[:-4] - positions[4:]) / 6
    for ends, (first, second, third, fourth) in (([0, 1], positions[:4]), ([-1, -2], positions[:-5:-1])):
        expected[ends] = 3 * (second - third) + fourth, (first - fourth) / 3 + third
    return expected
