"""MuJoCo's joint coordinates as the 28 angles that are controlled and compared."""

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.physics.body import DOF_JOINTS, JOINTS

ROOT_QPOS, ROOT_QVEL = 7, 6
_STARTS = ROOT_QPOS + np.cumsum([0, *(1 if joint.neutral is None else 4 for joint in JOINTS)])
QPOS = int(_STARTS[-1])
_QUATERNIONS = np.array([start + np.arange(4) for start, joint in zip(_STARTS, JOINTS, strict=False) if joint.neutral])
_HINGES = np.array([start for start, joint in zip(_STARTS, JOINTS, strict=False) if joint.neutral is None])
_IS_HINGE = np.array([joint.neutral is None for joint in DOF_JOINTS])


def joint_angles(qpos: np.ndarray) -> np.ndarray:
    """(frames, 28): a rotation vector for each ball joint and an angle for each hinge."""
    angles = np.empty((len(qpos), len(DOF_JOINTS)))
    balls = Rotation.from_quat(qpos[:, _QUATERNIONS].reshape(-1, 4), scalar_first=True)
    angles[:, ~_IS_HINGE] = balls.as_rotvec().reshape(len(qpos), -1)
    angles[:, _IS_HINGE] = qpos[:, _HINGES]
    return angles


def pose_errors(qpos: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(..., frames, 28): how far each joint is turned from the reference's (frames, 43)."""
    errors = np.empty((*qpos.shape[:-1], len(DOF_JOINTS)), qpos.dtype)
    errors[..., ~_IS_HINGE] = turn_between(reference[:, _QUATERNIONS], qpos[..., _QUATERNIONS]).reshape(
        *qpos.shape[:-1], -1
    )
    errors[..., _IS_HINGE] = qpos[..., _HINGES] - reference[:, _HINGES]
    return errors


def turn_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rotation vector from one unit quaternion (w first) to another. Quick, for whole populations."""
    (a, b, c, d), (w, x, y, z) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    cosine = a * w + b * x + c * y + d * z
    i, j, k = a * x - b * w - c * z + d * y, a * y + b * z - c * w - d * x, a * z - b * y + c * x - d * w
    sine = np.sqrt(i * i + j * j + k * k) + 1e-12
    scale = np.copysign(2 * np.arctan2(sine, np.abs(cosine)) / sine, cosine)
    return np.stack([i * scale, j * scale, k * scale], axis=-1)
