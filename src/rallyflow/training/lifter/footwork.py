"""What the recordings lack and a match has: running for seconds on end, and swinging a racket while doing so."""

from dataclasses import replace

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.lifting.windows import FPS
from rallyflow.skeletons.joints import CORE_JOINTS, part_of
from rallyflow.training.lifter.recordings import Recording

RUNNING_M_S = 1.8
"""The pelvis's mean speed in metres a second from which a take is a run, or a hurried walk."""
MIN_STRIDE_FRAMES = 14
"""The fewest frames in a stride of two steps."""
STRIDES = 10
THORAX, LEFT_HIP, RIGHT_HIP = (CORE_JOINTS.index(name) for name in ("thorax", "left_hip", "right_hip"))
ON_THORAX = [part_of(name) in ("head", "shoulder", "elbow", "wrist") for name in CORE_JOINTS]


def long_runs(takes: list[Recording]) -> list[Recording]:
    """The runs among these takes, each with one stride repeated. A runner crosses a laboratory in under a window."""
    speeds = (length(take.joints[-1, 0] - take.joints[0, 0]) * FPS / len(take.joints) for take in takes)
    runs = (take for take, speed in zip(takes, speeds, strict=True) if speed > RUNNING_M_S)
    return [replace(take, joints=_repeat_stride(take.joints)) for take in runs]


def _repeat_stride(joints: np.ndarray) -> np.ndarray:
    """A run with one stride repeated: that between its two most similar poses, with their difference spread over it."""
    poses = joints - joints[:, :1] * (1, 1, 0)
    first, last = np.triu_indices(len(joints), MIN_STRIDE_FRAMES)
    best = length(poses[first] - poses[last]).mean(axis=1).argmin()
    start, stop = first[best], last[best]
    phase = np.linspace(0, 1, stop - start, endpoint=False)[:, None, None]
    stride = joints[start:stop] - phase * (poses[stop] - poses[start])
    advance = (joints[stop, 0] - joints[start, 0]) * (1, 1, 0)
    return np.concatenate([stride + count * advance for count in range(STRIDES)])


def with_arms_of(joints: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """(..., JOINTS, 3) poses with the head, shoulders and arms of others, turned as their own hips are."""

    def heading(poses: np.ndarray) -> np.ndarray:
        hips = poses[..., [LEFT_HIP], :] - poses[..., [RIGHT_HIP], :]
        return np.angle(hips[..., 0] + 1j * hips[..., 1])

    upper = donors[..., ON_THORAX, :] - donors[..., [THORAX], :]
    level = (upper[..., 0] + 1j * upper[..., 1]) * np.exp(1j * (heading(joints) - heading(donors)))
    mixed = joints.copy()
    mixed[..., ON_THORAX, :] = joints[..., [THORAX], :] + np.stack([level.real, level.imag, upper[..., 2]], axis=-1)
    return mixed
