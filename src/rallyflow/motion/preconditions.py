"""Check what the plausibility method assumes of a motion: that it has a global position, and plays in real time."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.anatomy import stature
from rallyflow.motion.motion import Motion

PINNED_PELVIS_M = 0.06
"""The range of movement in metres under which a pelvis may be pinned, as in root-relative poses whose hips turn."""
MOVING_FOOT_M = 0.02
"""The least range of movement in metres for a foot to count as moving: more than a planted one's in mocap."""
DOWN_SHARE = 0.2
"""The share of a motion's frames, those with the lowest ankles, in which a foot is surely on the floor."""
SLIDING_M_S = 0.2
"""The horizontal speed in m/s over which an ankle on the floor counts as sliding."""
STRIDE_REACH = 0.1
"""The least distance by which one ankle must lead the other to count as a step, as a share of the body's height."""
MIN_STEP_RATE = 0.5
"""The fewest steps a second that give no warning of slow motion. The slowest walk has about 1."""
MAX_STEP_RATE = 7.0
"""The most steps a second that a motion may have. A sprint has about 5."""
MIN_STEPS = 4
"""The fewest steps from which a gait's cadence is measured."""
MIN_STEP_FRAMES = 4
"""The fewest frames in a step. Ankles that cross more often are noise."""


def warn_outside_method(motion: Motion) -> None:
    """Warn of poses with no global position. Stairs and furniture are found when the motion is judged."""
    if pelvis_is_pinned(motion):
        warn(
            "The pelvis stays at one point, so these poses have no global position and the scores mean little. "
            "Give poses in a world frame, or add views and cameras to place them."
        )


def step_rate(motion: Motion) -> float | None:
    """A motion's cadence in steps per second; None unless it is a regular gait."""
    leftward = motion.joint("left_hip") - motion.joint("right_hip")
    forward = unit(np.cross(leftward, [0, 0, 1]))
    lead = np.vecdot(motion.joint("left_ankle") - motion.joint("right_ankle"), forward)
    apart = np.flatnonzero(np.abs(lead) > STRIDE_REACH * stature(motion))
    crossings = apart[1:][np.diff(np.sign(lead[apart])) != 0]
    steps = np.diff(crossings)
    # Noise, and legs that an estimator confuses, also cross the ankles, but not evenly.
    if len(steps) < MIN_STEPS - 1 or steps.max() > 2 * steps.min() or steps.min() < MIN_STEP_FRAMES:
        return None
    return float(motion.fps / steps.mean())


def check_pace(path: Path, motion: Motion) -> None:
    """Refuse a frame rate at which the steps come faster than anyone can take them."""
    if (rate := step_rate(motion)) is None:
        return
    finding = f"at {motion.fps:g} frames per second the person takes {rate:.2g} steps a second"
    if rate > MAX_STEP_RATE:
        raise InputError(f"{path}: {finding}, which nobody can. Set fps to the rate of the recording.")
    if rate < MIN_STEP_RATE:
        warn(f"Check fps: {finding}, as in slow motion.")


def pelvis_is_pinned(motion: Motion) -> bool:
    """Whether a motion's poses are root-relative: both feet move under a pelvis that stays still.

    A pelvis that moves only vertically is pinned if the feet slide while they are down, as they do not in jumping
    jacks.
    """
    pelvis, *feet = (np.ptp(motion.joint(name), axis=0) for name in ("pelvis", "left_ankle", "right_ankle"))
    axes = 3 if pelvis[2] < PINNED_PELVIS_M else 2
    reach = pelvis[:axes].max()
    if reach >= PINNED_PELVIS_M or min(foot[:axes].max() for foot in feet) <= max(3 * reach, MOVING_FOOT_M):
        return False
    ankles = np.array([motion.joint("left_ankle"), motion.joint("right_ankle")])
    is_down = ankles[..., 2] <= np.quantile(ankles[..., 2], DOWN_SHARE)
    speeds = length(np.gradient(ankles[..., :2], axis=1)) * motion.fps
    return bool(axes == 3 or np.median(speeds[is_down]) > SLIDING_M_S)
