"""Foot contact by the plausibility paper's test, and that paper's metrics of foot skate and ground penetration.

The paper measures heights from the lowest foot points, so each function takes the motion that it is to score.
"""

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, is_sole, part_of

LOWEST_SHARE = 0.05
"""The number of lowest foot points that are averaged for a planted foot's height, as a share of the frames."""
CONTACT_HEIGHT_M = 0.05
"""The height in metres above a planted foot's under which an ankle, heel or toe can be in floor contact."""
CONTACT_SPEED_M_S = 0.5
"""The speed in m/s under which a foot joint is still: the plausibility paper's 2 cm a frame at 25 fps."""
FLESH_M = {
    "toe": 0.02,
    "heel": 0.02,
    "ankle": 0.06,
    "knee": 0.05,
    "hip": 0.08,
    "wrist": 0.03,
    "elbow": 0.04,
    "shoulder": 0.06,
    "thorax": 0.08,
    "head": 0.07,
}
"""For each body part that can rest on a floor, the height in metres of its joint above that floor."""


def is_foot(joint: str) -> bool:
    """Whether a joint is an ankle, a heel or a toe."""
    return part_of(joint) == "ankle" or is_sole(joint)


def undersides(motion: Motion) -> np.ndarray:
    """(frames, joints) the Z in metres of the skin under each joint; infinite for one that cannot rest on a floor."""
    return motion.positions[..., 2] - [FLESH_M.get(part_of(joint), -np.inf) for joint in motion.joints]


def floor_height(motion: Motion) -> float:
    """The floor's Z in metres, by the plausibility paper: a sole's thickness below the lowest foot points."""
    return _planted_level(motion) - FLESH_M["toe" if any(map(is_sole, motion.joints)) else "ankle"]


def foot_contacts(motion: Motion) -> np.ndarray:
    """(frames, 2): whether the left and the right foot is planted, which is to have a point both low and still."""
    return _by_foot(motion, _low_points(motion) & _still_points(motion))


def foot_skate_pct(motion: Motion, truth: Motion | None = None) -> float:
    """Foot skate: the percentage of frames in which a foot is on the floor and none of its joints is still.

    The ground truth says when a foot is on the floor; without one, the foot's own height does.
    """
    sliding = ~_by_foot(motion, _still_points(motion))
    down = _by_foot(motion, _low_points(motion)) if truth is None else foot_contacts(truth)
    frames = min(len(sliding), len(down))
    return float(100 * (sliding[:frames] & down[:frames]).any(axis=1).mean())


def penetration_mm(motion: Motion) -> float:
    """Ground penetration: the mean depth in millimetres of the joints that lie below a planted foot's height."""
    # Only some skeletons have hands, and a rig's may be of any length.
    scored = [part_of(joint) != "hand" for joint in motion.joints]
    depth = _planted_level(motion) - motion.positions[:, scored, 2]
    return float(1000 * depth[depth > 0].mean()) if (depth > 0).any() else 0.0


def _planted_level(motion: Motion) -> float:
    """The Z in metres of a planted foot's lowest joint: the mean of a motion's lowest foot points."""
    heights = motion.positions[:, [is_foot(joint) for joint in motion.joints], 2]
    return float(np.sort(heights, axis=None)[: max(1, round(LOWEST_SHARE * len(motion)))].mean())


def _low_points(motion: Motion) -> np.ndarray:
    """(frames, joints) whether each joint is an ankle, heel or toe that is low enough to touch the floor."""
    is_low = motion.positions[..., 2] < _planted_level(motion) + CONTACT_HEIGHT_M
    return is_low & [is_foot(joint) for joint in motion.joints]


def _still_points(motion: Motion) -> np.ndarray:
    """(frames, joints) whether each joint has stayed still since the last frame."""
    speeds = length(np.diff(motion.positions, axis=0)) * motion.fps
    return np.vstack([speeds[:1], speeds]) <= CONTACT_SPEED_M_S


def _by_foot(motion: Motion, flags: np.ndarray) -> np.ndarray:
    """(frames, 2): whether any point of the left and of the right foot has its (frames, joints) flag set."""
    return flags @ np.array([[is_foot(joint) and joint.startswith(side) for side in SIDES] for joint in motion.joints])
