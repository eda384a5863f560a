"""Augment motion capture with what a match has and a laboratory lacks: long runs, and swinging while running."""

from dataclasses import replace

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.lifting.windows import FPS
from rallyflow.skeletons.joints import CORE_JOINTS, part_of
from rallyflow.training.lifter.recordings import Recording

RUNNING_M_S = 1.8
"""The pelvis's mean speed in metres a second from which a motion capture take is a run, or a hurried walk."""
MIN_STRIDE_FRAMES = 14
"""The fewest frames, at 25 fps, in a runner's stride of two steps."""
STRIDES = 10
THORAX, LEFT_HIP, RIGHT_HIP = (CORE_JOINTS.index(name) for name in ("thorax", "left_hip", "right_hip"))
ON_THORAX = [part_of(name) in ("head", "shoulder", "elbow", "wrist") for name in CORE_JOINTS]


def long_runs(takes: list[Recording]) -> list[Recording]:
    """The runs among motion capture takes, each lengthened by repeating one stride, as a laboratory is short."""
    speeds = (length(take.joints[-1, 0] - take.joints[0, 0]) * FPS / len(take.joints) for take in takes)
    runs = (take for take, speed in zip(takes, speeds, strict=True) if speed > RUNNING_M_S)
    return [replace(take, joints=_repeat_stride(take.joints)) for take in runs]


def _repeat_stride(joints: np.ndarray) -> np.ndarray:
    """A captured run with one stride repeated: that between its two most similar poses, blended to loop."""
    poses = joints - joints[:, :1] * (1, 1, 0)
    first, last = np.triu_indices(len(joints), MIN_STRIDE_FRAMES)
    best = length(poses[first] - poses[last]).mean(axis=1).argmin()
    start, stop = first[best], last[best]
    phase = np.linspace(0, 1, stop - start, endpoint=False)[:, None, None]
    stride = joints[start:stop] - phase * (poses[stop] - poses[start])
    advance = (joints[stop, 0] - joints[start, 0]) * (1, 1, 0)
    return np.concatenate([stride + count * advance for count in range(STRIDES)])


def with_arms_of(joints: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """(..., JOINTS, 3) poses with the head, shoulders and arms of the `donors`, rotated to match their own hips."""

    def heading(poses: np.ndarray) -> np.ndarray:
        hips = poses[..., [LEFT_HIP], :] - poses[..., [RIGHT_HIP], :]
        return np.angle(hips[..., 0] + 1j * hips[..., 1])

    upper = donors[..., ON_THORAX, :] - donors[..., [THORAX], :]
    level = (upper[..., 0] + 1j * upper[..., 1]) * np.exp(1j * (heading(joints) - heading(donors)))
    mixed = joints.copy()
    mixed[..., ON_THORAX, :] = joints[..., [THORAX], :] + np.stack([level.real, level.imag, upper[..., 2]], axis=-1)
    return mixed
