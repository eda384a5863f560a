"""What the plausibility method takes for granted: a person on their feet, on a level floor, in real time."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.anatomy import plumb_line, stature
from rallyflow.motion.gaps import runs
from rallyflow.motion.motion import Motion

POSTURE_S = 0.7
"""How long a posture must last to count as sitting or lying."""
LYING_HEIGHT = 0.2
"""Of the body's height: how far the hips and chest are above the lowest joint."""
SEATED_THIGH = 0.5
"""The sine of the thighs' slope: seated, they are within 30 degrees of level."""
SEATED_REACH = 0.12
"""Of the body's height: how far the mass is from over the soles. A squat keeps it nearer; a seat lets it go."""
STAIRS_RISE_M = 0.3
"""Two steps of a staircase."""
PINNED_PELVIS_M = 0.06
"""A pelvis pinned at its root still moves this much as the hips turn."""
MOVING_FOOT_M = 0.02
"""More than a planted foot moves in motion capture."""
STRIDE_REACH = 0.1
"""Of the body's height: how far one ankle passes the other in a step."""
MIN_STEP_RATE = 0.5
"""Steps per second. The slowest walk has about 1."""
MAX_STEP_RATE = 7.0
"""Steps per second. A sprint has about 5."""
MIN_STEPS = 4
"""Fewer show no rhythm."""
MIN_STEP_FRAMES = 4
"""Ankles that cross more often than this are noise."""


def warn_outside_method(motion: Motion) -> None:
    """Warn of poses with no global position, of sitting and lying, and of stairs."""
    if _pelvis_is_pinned(motion):
        warn(
            "The pelvis stays at one point, so these poses have no global position and the scores mean little. "
            "Give poses in a world frame, or add views and cameras to place them."
        )
    lying = _lying(motion)
    for posture, frames in (("lie", lying), ("sit", _seated(motion) & ~lying)):
        if held := [run for run in runs(frames) if len(run) >= min(POSTURE_S * motion.fps, len(motion))]:
            warn(
                f"The person seems to {posture} from {held[0].start / motion.fps:.1f} to "
                f"{held[0].stop / motion.fps:.1f} s. The simulated body has only a floor, and may touch it only "
                "with its feet, so this scores as a fall."
            )
    if abs(rise := _rise(motion)) > STAIRS_RISE_M:
        warn(
            f"The feet end {abs(rise):.2f} m {'higher' if rise > 0 else 'lower'} than they start. The simulation has "
            "one level floor, so stairs or a slope score as implausible."
        )


def check_pace(path: Path, motion: Motion) -> None:
    """Refuse a frame rate at which the steps come faster than anyone can take them."""
    leftward = motion.joint("left_hip") - motion.joint("right_hip")
    forward = unit(np.cross(leftward, [0, 0, 1]))
    lead = np.vecdot(motion.joint("left_ankle") - motion.joint("right_ankle"), forward)
    apart = np.flatnonzero(np.abs(lead) > STRIDE_REACH * stature(motion))
    crossings = apart[1:][np.diff(np.sign(lead[apart])) != 0]
    steps = np.diff(crossings)
    # Noise, and legs that an estimator confuses, also cross the ankles, but not evenly.
    if len(steps) < MIN_STEPS - 1 or steps.max() > 2 * steps.min() or steps.min() < MIN_STEP_FRAMES:
        return
    rate = motion.fps / steps.mean()
    finding = f"at {motion.fps:g} frames per second the person takes {rate:.2g} steps a second"
    if rate > MAX_STEP_RATE:
        raise InputError(f"{path}: {finding}, which nobody can. Set fps to the rate of the recording.")
    if rate < MIN_STEP_RATE:
        warn(f"Check fps: {finding}, as in slow motion.")


def _pelvis_is_pinned(motion: Motion) -> bool:
    """Whether both feet move under a still pelvis. A body that really stands sways over still feet."""
    pelvis, *feet = (
        np.ptp(motion.joint(name)[:, :2], axis=0).max() for name in ("pelvis", "left_ankle", "right_ankle")
    )
    return bool(pelvis < PINNED_PELVIS_M and min(feet) > max(3 * pelvis, MOVING_FOOT_M))


def _lying(motion: Motion) -> np.ndarray:
    """(frames,) whether the whole trunk is near the floor."""
    trunk = np.maximum(motion.joint("pelvis")[:, 2], motion.joint("thorax")[:, 2])
    return trunk - motion.positions[..., 2].min(axis=1) < LYING_HEIGHT * stature(motion)


def _seated(motion: Motion) -> np.ndarray:
    """(frames,) whether the thighs are level and the weight is not over the feet."""
    slope = unit(motion.middle("hip") - motion.middle("knee"))[:, 2]
    reach = length(plumb_line(motion)[:, :2])
    return (slope < SEATED_THIGH) & (reach > SEATED_REACH * stature(motion))


def _rise(motion: Motion) -> float:
    """Metres by which the lower foot is higher at its lowest in the last quarter than in the first."""
    lower = np.minimum(motion.joint("left_ankle")[:, 2], motion.joint("right_ankle")[:, 2])
    quarter = max(1, len(motion) // 4)
    return float(np.quantile(lower[-quarter:], 0.2) - np.quantile(lower[:quarter], 0.2))
