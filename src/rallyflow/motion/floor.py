"""The floor under a motion, when its feet are on it, and the two kinematic measures of how they meet it."""

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, is_sole, part_of

LOWEST_SHARE = 0.05
"""The level of a planted foot is the mean of the lowest foot points, as many as this share of the frames."""
CONTACT_HEIGHT_M = 0.05
"""The paper's height above that level, under which a foot point can be in contact."""
CONTACT_SPEED_M_S = 0.5
"""The speed under which it is still: the paper's 2 cm from one frame to the next, at 25 fps."""
SOLE_M = 0.02
"""How far a heel or toe joint lies above the floor that the foot stands on."""
ANKLE_M = 0.06
"""The same for an ankle, which is all that some skeletons have."""


def floor_height(motion: Motion) -> float:
    """The Z of the floor in metres: a sole's thickness below the lowest foot points."""
    has_soles = any(map(is_sole, motion.joints))
    return _planted_level(motion) - (SOLE_M if has_soles else ANKLE_M)


def foot_contacts(motion: Motion) -> np.ndarray:
    """(frames, 2): whether the left and the right foot has a point that is both low and still."""
    return np.stack([(low & ~moving).any(axis=1) for low, moving in _foot_states(motion)], axis=1)


def foot_skate_pct(motion: Motion, truth: Motion | None = None) -> float:
    """The percentage of frames in which a foot that is on the floor has no still point.

    The ground truth says when a foot is on the floor; without one, the foot's own height does.
    """
    states = _foot_states(motion)
    sliding = np.stack([moving.all(axis=1) for _, moving in states], axis=1)
    down = np.stack([low.any(axis=1) for low, _ in states], axis=1) if truth is None else foot_contacts(truth)
    frames = min(len(sliding), len(down))
    return float(100 * (sliding[:frames] & down[:frames]).any(axis=1).mean())


def penetration_mm(motion: Motion) -> float:
    """The mean depth in millimetres of the joints that lie below the level of a planted foot."""
    # Only some skeletons have hands, and a rig's may be of any length.
    scored = [part_of(joint) != "hand" for joint in motion.joints]
    depth = _planted_level(motion) - motion.positions[:, scored, 2]
    return float(1000 * depth[depth > 0].mean()) if (depth > 0).any() else 0.0


def _foot_points(motion: Motion, side: str) -> np.ndarray:
    """(frames, points, 3): those that the motion has of one ankle, heel and toe."""
    names = [name for part in ("ankle", "heel", "toe") if (name := f"{side}_{part}") in motion.joints]
    return np.stack([motion.joint(name) for name in names], axis=1)


def _planted_level(motion: Motion) -> float:
    """The Z of a planted foot's lowest joint."""
    heights = np.concatenate([_foot_points(motion, side)[..., 2].ravel() for side in SIDES])
    return float(np.sort(heights)[: max(1, round(LOWEST_SHARE * len(motion)))].mean())


def _foot_states(motion: Motion) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each foot, (frames, points) flags: near the floor, and moved since the last frame."""
    level = _planted_level(motion)
    states = []
    for side in SIDES:
        points = _foot_points(motion, side)
        speed = length(np.diff(points, axis=0)) * motion.fps
        states.append((points[..., 2] < level + CONTACT_HEIGHT_M, np.vstack([speed[:1], speed]) > CONTACT_SPEED_M_S))
    return states
