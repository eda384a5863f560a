"""Which parts besides the feet a reference puts on the floor, and how their shapes are fitted to meet it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from rallyflow.geometry.vectors import direction, length, smoothstep
from rallyflow.motion.contacts import is_foot, undersides
from rallyflow.motion.ground import RESTING_SHARE
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import FEET, HAND_M, SEGMENTS
from rallyflow.physics.shapes import HAND_RADIUS_M
from rallyflow.skeletons.joints import SIDES

DOWN_M = 0.07
"""The height in metres under which the underside of a joint, other than a foot's, counts as on the floor."""
HAND_DOWN_M = HAND_RADIUS_M + HAND_M + 0.04
"""The height in metres under which a wrist may have its fingertips on the floor."""
HAND_PLANTED_M_S = (0.3, 0.9)
"""The speeds of a wrist in m/s under which its hand reaches for the floor, and over which it does not at all."""
NEAR_M = 0.2
"""The height in metres under which a part may touch the floor with no fall, while more than the feet are down."""
LEEWAY_S = 0.24
"""Seconds by which a simulated part may touch the floor earlier or later than the reference's."""
RESTING_M = 0.05
"""Metres from the floor within which a shape that stays there is taken to rest on it."""
MIN_RESTING_FRAMES = 5
"""Frames for which a shape must be near the floor to rest on it, and not only to pass by."""
PADDING_RANGE_M = (-0.025, 0.04)
"""The range of metres by which a shape's radius may be changed to put it on the floor."""


def find_supports(motion: Motion, clearances: np.ndarray) -> np.ndarray:
    """(frames, segments): which of `SEGMENTS`, other than the feet, may bear weight.

    The motion's floor is at zero, and `clearances` is (frames, segments) metres from it up to each shape.
    """
    others = undersides(motion)[:, [not is_foot(joint) for joint in motion.joints]]
    is_down = np.hstack([others < DOWN_M, hand_reaches(motion) > 0]).any(axis=1, keepdims=True)
    supports = is_down & (clearances < NEAR_M) & ~np.isin(SEGMENTS, FEET)
    return maximum_filter1d(supports, 2 * round(LEEWAY_S * motion.fps) + 1, axis=0)


def hand_reaches(motion: Motion) -> np.ndarray:
    """(frames, 2) metres by which each hand must reach out along its forearm to meet a floor at zero."""
    reaches = []
    for side in SIDES:
        wrist = motion.joint(f"{side}_wrist")
        steepness = direction(motion.joint(f"{side}_elbow") - wrist)[:, 2]
        reach = np.clip((wrist[:, 2] - HAND_RADIUS_M) / np.maximum(steepness, 0.1), 0, HAND_M)
        speed = length(np.gradient(wrist[:, :2], axis=0)) * motion.fps
        touches = wrist[:, 2] + HAND_M * (1 - steepness) < HAND_DOWN_M
        reaches.append(reach * touches * (1 - smoothstep(speed, *HAND_PLANTED_M_S)))
    return gaussian_filter1d(np.column_stack(reaches), 1, axis=0, mode="nearest")


def fit_padding(supports: np.ndarray, clearances: np.ndarray) -> np.ndarray:
    """(segments,) metres to add to each shape's radius. People differ in girth, and skeletons in where a joint is."""
    resting = [shape[allowed & (shape < RESTING_M)] for shape, allowed in zip(clearances.T, supports.T, strict=True)]
    gaps = [np.quantile(shape, RESTING_SHARE) if len(shape) >= MIN_RESTING_FRAMES else 0 for shape in resting]
    return np.clip(gaps, *PADDING_RANGE_M)
