"""What each foot does: whether it is flat, planted or swinging, and which bears the weight. `ground` stores these.

Each function takes a cleaned motion as seen from any belt, and gives (frames, 2), for the left and the right foot.
"""

import numpy as np

from rallyflow.geometry.vectors import Z_AXIS, length, smoothstep, unit
from rallyflow.motion.contacts import is_foot
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES

FLAT_SHARE = 0.3
"""The share of a motion's frames, those with the lowest ankle, in which a foot is taken to be flat on the floor."""
STANDING_SHIN = np.cos(np.radians(50))
"""The cosine of the largest lean of a shin from the vertical at which its foot can be flat on the floor."""
BALL_M = 0.14
"""Metres from the ankle to the ball of the foot, for a skeleton that has no toes."""
SWING_M_S = (0.3, 1.2)
"""The speeds of a foot in m/s under which it is planted, and over which it swings."""
RUNNING_M_S = 2.0
BLUR = 0.4
"""The share of a runner's speed above `RUNNING_M_S` that is subtracted from a foot's, which never seems still."""
LIFTED_M_S = 0.25
"""The least horizontal speed in m/s at which a foot can count as bearing no weight."""
LIFTED_RATIO = 3.0
"""The least ratio of a foot's speed to the other foot's at which it counts as bearing no weight."""
LIFTED_SHARE = 0.4
"""The least speed at which a foot can count as bearing no weight, as a share of the feet's top speed."""
SURELY_LIFTED_M_S = 1.0
"""The m/s by which a foot must be faster than the other to count as bearing no weight, whatever else holds."""


def flat_feet(motion: Motion) -> np.ndarray:
    """(frames, 2) whether the left and the right foot is flat on the floor: its shin upright and its ankle low."""
    ankles, knees = (np.stack([motion.joint(f"{side}_{part}") for side in SIDES], axis=1) for part in ("ankle", "knee"))
    stands = unit(knees - ankles)[..., 2] > STANDING_SHIN
    heights = np.where(stands, ankles[..., 2], ankles[..., 2].max() + 1)
    return stands & (heights <= np.quantile(heights, FLAT_SHARE, axis=0))


def foot_speeds(motion: Motion, flat: np.ndarray) -> np.ndarray:
    """(frames, 2) the horizontal speed in m/s of the slowest point of the left and of the right foot."""
    speeds = []
    for side, is_flat in zip(SIDES, flat.T, strict=True):
        points = [motion.joint(name) for name in motion.joints if is_foot(name) and name.startswith(side)]
        if f"{side}_toe" not in motion.joints and is_flat.any():
            points.append(_ball_of_foot(motion, side, is_flat))
        speeds.append(length(np.gradient(points, axis=1)[..., :2]).min(axis=0) * motion.fps)
    return np.stack(speeds, axis=1)


def swing(motion: Motion, speeds: np.ndarray) -> np.ndarray:
    """(frames, 2) how far each foot is in swing, by its speed: from 0 for one that is planted to 1."""
    pace = length(np.gradient(motion.middle("hip")[:, :2], axis=0), keepdims=True) * motion.fps
    return smoothstep(speeds - BLUR * np.maximum(pace - RUNNING_M_S, 0), *SWING_M_S)


def bearing(speeds: np.ndarray) -> np.ndarray:
    """(frames, 2) whether each foot may bear weight, by its speed against the other's: in a glide neither is still."""
    least = max(LIFTED_M_S, LIFTED_SHARE * np.quantile(speeds.max(axis=1), 0.9))
    slower = speeds.min(axis=1, keepdims=True)
    return speeds <= np.minimum(np.maximum(LIFTED_RATIO * slower, least), slower + SURELY_LIFTED_M_S)


def _ball_of_foot(motion: Motion, side: str, is_flat: np.ndarray) -> np.ndarray:
    """(frames, 3) the ball of a foot in metres, for a skeleton without toes, assuming that the ankle rises about it."""
    ankle = motion.joint(f"{side}_ankle")
    rise = np.clip(ankle[:, 2:] - np.median(ankle[is_flat, 2]), 0, BALL_M)
    forward = unit(np.cross(motion.joint("left_hip") - motion.joint("right_hip"), Z_AXIS))
    return ankle + np.sqrt(BALL_M**2 - rise**2) * forward - rise * Z_AXIS
