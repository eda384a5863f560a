"""Four ways to make a real motion impossible. Each moves the whole pose rigidly, frame by frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.motion.floor import floor_height
from rallyflow.motion.motion import Motion

SIZES = {"lean": 20.0, "glide": 0.5, "float": 0.3, "sway": 0.15}
"""Degrees, metres a second, metres, and metres each way."""
FLOAT_S = 2.0
SWAY_HZ = 1.0


def corrupt(motion: Motion, fault: str, size: float) -> Motion:
    """Sideways is the subject's left in the first frame. A lean is forwards, about the floor point under the pelvis."""
    time = np.arange(len(motion)) / motion.fps
    left = (motion.joint("left_hip") - motion.joint("right_hip"))[0] * (1, 1, 0)
    left /= np.linalg.norm(left)
    if fault == "lean":
        pivot = motion.joint("pelvis")[:, None] * (1, 1, 0) + (0, 0, floor_height(motion))
        turn = Rotation.from_rotvec(size * left, degrees=True).as_matrix()
        return replace(motion, positions=pivot + (motion.positions - pivot) @ turn.T)
    aloft = np.clip((time - time[-1] / 2) / FLOAT_S + 0.5, 0, 1)
    shifts = {
        "glide": np.outer(time, left),
        "float": np.outer(np.sin(np.pi * aloft) ** 2, (0, 0, 1)),
        "sway": np.outer(np.sin(2 * np.pi * SWAY_HZ * time), left),
    }
    return replace(motion, positions=motion.positions + size * shifts[fault][:, None])
