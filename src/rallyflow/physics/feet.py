"""The size and orientation of a foot, from as much of it as the skeleton shows."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.motion.motion import SIDES, Motion
from rallyflow.physics.geometry import FORWARD, LEFT, UP, across, basis, blend, dot, pitch, ramp, unit

HEEL_M, TOE_M = 0.07, 0.22
"""How far the sole reaches behind and ahead of the ankle, for a leg of 0.9 m: a shoe. Any shorter, and people who bend
over topple; any longer, and a jogger's ankle lacks the torque to roll over its tip."""
PLANTED_SHARE = 0.3
"""A foot is taken to be flat in this share of the frames, those in which its ankle is lowest."""
ANKLE_HEIGHTS_M = (0.03, 0.12)
UNEVEN_ANKLES_M = 0.035
"""Skeletons fitted to markers put one ankle up to this much higher above its sole than the other."""
FLAT_SLOPES = np.radians([-5, 35])
"""How steeply the line from ankle to toe can descend in a flat foot."""
LEVEL_BELOW_M, FREE_ABOVE_M = 0.12, 0.35
"""Where the skeleton does not show how a foot is turned, it lies level near the floor and follows the shin aloft."""


@dataclass(frozen=True)
class Foot:
    frames: Rotation
    heel: np.ndarray
    toe: np.ndarray


def fit_foot(motion: Motion, side: str, shin: Rotation, leg_m: float) -> Foot:
    """The foot of a motion whose floor is at zero."""
    ankle = motion.joint(f"{side}_ankle")
    height = _ankle_height(motion, side)
    heel, toe = np.array([-HEEL_M * leg_m / 0.9, 0, -height]), np.array([TOE_M * leg_m / 0.9, 0, -height])
    lift = ankle[:, 2:] - height
    aloft = ramp(lift, LEVEL_BELOW_M, FREE_ABOVE_M)
    if f"{side}_toe" in motion.joints:
        frames = _from_toe(unit(motion.joint(f"{side}_toe") - ankle), _planted(ankle), shin, aloft)
    else:
        frames = _from_shin(lift, toe[0], shin, aloft)
    return Foot(frames, heel, toe)


def _planted(ankle: np.ndarray) -> np.ndarray:
    return ankle[:, 2] <= np.quantile(ankle[:, 2], PLANTED_SHARE)


def _ankle_height(motion: Motion, side: str) -> float:
    ankles = {name: motion.joint(f"{name}_ankle") for name in SIDES}
    heights = {name: np.median(ankle[_planted(ankle), 2]) for name, ankle in ankles.items()}
    return float(np.clip(min(heights[side], min(heights.values()) + UNEVEN_ANKLES_M), *ANKLE_HEIGHTS_M))


def _from_toe(along: np.ndarray, planted: np.ndarray, shin: Rotation, aloft: np.ndarray) -> Rotation:
    knee_axis = shin.apply(LEFT)
    level = np.cross(blend(UP, shin.apply(UP), aloft), along)
    # A foot that points straight down, as it does on leaving the floor, has no heading of its own.
    left = across(blend(knee_axis, unit(level), ramp(dot(level, knee_axis), 0.05, 0.35)), along)
    slope = np.clip(np.median(np.arcsin(-along[planted, 2])), *FLAT_SLOPES)
    return basis(left, np.cross(along, left)) * pitch(-slope)


def _from_shin(lift: np.ndarray, toe_m: float, shin: Rotation, aloft: np.ndarray) -> Rotation:
    """A foot at right angles to the shin, except that its heel is down when low, and its toe never below the floor."""
    left = blend(across(shin.apply(LEFT), UP), shin.apply(LEFT), aloft)
    level = basis(left, across(UP, left))
    ahead = (level.inv() * shin).apply(FORWARD)
    follow = np.arctan2(-ahead[:, 2:], ahead[:, :1])
    on_toe = np.arcsin(np.clip(lift / toe_m, 0, 1))
    return level * pitch(np.clip(follow, -on_toe, on_toe))
