"""Find, fill and report a motion's gaps: the frames in which a joint is missing."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import OPTIONAL_JOINTS, part_of

MAX_GAP_S = 0.2
"""The longest gap in a joint's path that is interpolated, in seconds: under half a step, so it invents nothing."""
MAX_GAP_FRAMES = 3
"""The number of frames for which a joint may be missing and still be interpolated, whatever the frame rate."""
ZERO_JUMP = 0.1
"""Body lengths from the origin that a marker must otherwise keep, for its (0, 0, 0) to be read as missing."""


def runs(flags: np.ndarray) -> list[range]:
    """The runs of consecutive true values in a boolean array, as ranges of indices."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def mark_missing(points: np.ndarray) -> np.ndarray:
    """A motion file's (frames, points, 3) points, with NaN for each that is not finite, or was lost and saved as 0."""
    finite = np.isfinite(points).all(axis=-1)
    points = np.where(finite[..., None], points, 0.0)
    zero = (points == 0).all(axis=-1)
    body_length = np.median(np.ptp(points, axis=1).max(axis=-1))
    nearest = np.where(zero, np.inf, length(points)).min(axis=0)
    always_zero = zero.all(axis=0)
    is_pinned_root = always_zero & (always_zero.sum() == 1)
    is_origin = (nearest < ZERO_JUMP * body_length) | is_pinned_root
    lost = ~finite | (zero & ~is_origin) | zero.all(axis=1, keepdims=True)
    return np.where(lost[..., None], np.nan, points)


def interpolate(values: np.ndarray) -> np.ndarray:
    """Fill each NaN along the first axis with a straight line, or at the ends with the nearest value."""
    frames = np.arange(len(values))

    def fill(series: np.ndarray) -> np.ndarray:
        known = ~np.isnan(series)
        return np.interp(frames, frames[known], series[known]) if known.any() else series

    return np.apply_along_axis(fill, 0, values)


def fill_gaps(path: Path, motion: Motion, first_frame: int) -> Motion:
    """A motion with short gaps in its joints interpolated. A long gap drops an optional joint, or else is an error.

    Each is reported, by the file's frame numbers, in which the motion starts at `first_frame`.
    """
    longest = max(MAX_GAP_FRAMES, MAX_GAP_S * motion.fps)
    gaps = [(name, gap) for name in motion.joints for gap in runs(np.isnan(motion.joint(name)[:, 0]))]
    if not gaps:
        return motion
    long = [(name, gap) for name, gap in gaps if len(gap) > longest or len(gap) == len(motion)]
    if needed := [(name, gap) for name, gap in long if name not in OPTIONAL_JOINTS]:
        raise InputError(
            f"{path}: missing for more than {MAX_GAP_S} s, which is too long to fill: {_listed(needed, first_frame)}. "
            "Set start and end to a stretch that has every joint, or fill the gap at its source."
        )
    if long:
        warn(f"Left out, as missing for more than {MAX_GAP_S} s: {_listed(long, first_frame)}.")
    lost_parts = {part_of(name) for name, _ in long}
    kept = tuple(name for name in motion.joints if part_of(name) not in lost_parts)
    if filled := [(name, gap) for name, gap in gaps if name in kept]:
        warn(f"Short gaps were filled with straight lines: {_listed(filled, first_frame)}.")
    return Motion(kept, interpolate(np.stack([motion.joint(name) for name in kept], axis=1)), motion.fps)


def _listed(gaps: list[tuple[str, range]], first_frame: int, most: int = 4) -> str:
    """A message's list of a motion's first few gaps, such as "left_knee, left_ankle in frames 3 to 5"."""
    joints: dict[range, list[str]] = {}
    for name, gap in sorted(gaps, key=lambda item: item[1].start):
        joints.setdefault(gap, []).append(name)
    phrases = [
        ", ".join(names[:most])
        + (f" and {len(names) - most} other joints" if len(names) > most else "")
        + f" in frames {gap.start + first_frame} to {gap.stop - 1 + first_frame}"
        for gap, names in joints.items()
    ]
    return "; ".join(phrases[:most]) + (f"; and {len(phrases) - most} more" if len(phrases) > most else "")
