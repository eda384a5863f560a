"""From MuJoCo's joint coordinates to points, velocities, and the 28 angles that are controlled and compared."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.rotations import rotation_error
from rallyflow.physics.body import DOF_JOINTS, JOINTS, POINTS, TIPS

ROOT_QPOS = 7
"""The number of values at the start of MuJoCo's qpos that are the root's position and quaternion."""
ROOT_QVEL = 6
"""The number of values at the start of MuJoCo's qvel that are the root's linear and angular velocity."""
ROOT_QUATERNION = slice(3, ROOT_QPOS)

_SIZES = [1 if joint.is_hinge else 4 for joint in JOINTS]
_STARTS = {joint: ROOT_QPOS + sum(_SIZES[:index]) for index, joint in enumerate(JOINTS)}
_QUATERNIONS = np.array([start + np.arange(4) for joint, start in _STARTS.items() if not joint.is_hinge])
_HINGES = np.array([start for joint, start in _STARTS.items() if joint.is_hinge])
_IS_HINGE = np.array([joint.is_hinge for joint in DOF_JOINTS])


@dataclass(frozen=True)
class Kinematics:
    """The positions of the body's points and centre of mass in each frame, in metres."""

    points: np.ndarray
    """(frames, points, 3) the positions of the body's points in metres, in the order of `POINTS`."""
    com: np.ndarray
    """(frames, 3) the position of the centre of mass, in metres."""


def model_qpos(model: mujoco.MjModel, qpos: np.ndarray, extremities: np.ndarray) -> np.ndarray:
    """(frames, nq) a model's qpos, merged from the 43 coordinates of the paper's body and any hands' and toes'."""
    posed, _ = pose_columns(model)
    merged = np.empty((len(qpos), model.nq))
    merged[:, posed] = qpos
    merged[:, np.delete(np.arange(model.nq), posed)] = extremities
    return merged


def pose_columns(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray]:
    """The indices in a model's qpos and qvel of the 43 coordinates and 34 velocities that the paper's body has too."""
    others = np.setdiff1d(np.arange(1, model.njnt), [model.joint(joint.name).id for joint in JOINTS])
    qpos = np.delete(np.arange(model.nq), model.jnt_qposadr[others])
    return qpos, np.delete(np.arange(model.nv), model.jnt_dofadr[others])


def motor_columns(model: mujoco.MjModel) -> np.ndarray:
    """The index in a model's qvel of the degree of freedom that each control drives."""
    _, posed = pose_columns(model)
    return np.append(posed[ROOT_QVEL:], np.delete(np.arange(model.nv), posed))


def forward_kinematics(model: mujoco.MjModel, qpos: np.ndarray) -> Kinematics:
    """The positions of the body's points and centre of mass, for (frames, nq) joint coordinates."""
    data = mujoco.MjData(model)
    joints = [model.body(point).id for point in POINTS if point not in TIPS]
    sites = [model.site(tip).id for tip in TIPS]
    points = np.empty((len(qpos), len(POINTS), 3))
    com = np.empty((len(qpos), 3))
    for frame, pose in enumerate(qpos):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        points[frame] = np.vstack([data.xpos[joints], data.site_xpos[sites]])
        com[frame] = data.subtree_com[1]
    return Kinematics(points, com)


def clearances(model: mujoco.MjModel, qpos: np.ndarray, segments: tuple[str, ...]) -> np.ndarray:
    """(frames, segments) metres from the floor up to the lowest point of each shape; negative where it is sunk."""
    data = mujoco.MjData(model)
    floor, shapes = model.geom("floor").id, [model.geom(segment).id for segment in segments]
    heights = np.empty((len(qpos), len(shapes)))
    for frame, pose in enumerate(qpos):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        heights[frame] = [mujoco.mj_geomDistance(model, data, floor, shape, np.inf, None) for shape in shapes]
    return heights


def velocities(model: mujoco.MjModel, qpos: np.ndarray, fps: float) -> np.ndarray:
    """(frames, nv) the joint velocities, MuJoCo's qvel, by central differences, and one-sided ones at the ends."""
    steps = np.empty((len(qpos) - 1, model.nv))
    for frame, step in enumerate(steps):
        mujoco.mj_differentiatePos(model, step, 1 / fps, qpos[frame], qpos[frame + 1])
    padded = np.vstack([steps[:1], steps, steps[-1:]])
    return (padded[1:] + padded[:-1]) / 2


def joint_angles(qpos: np.ndarray) -> np.ndarray:
    """(frames, 28) the joint angles in radians: a rotation vector for each ball joint and an angle for each hinge."""
    angles = np.empty((len(qpos), len(DOF_JOINTS)))
    balls = Rotation.from_quat(qpos[:, _QUATERNIONS].reshape(-1, 4), scalar_first=True)
    angles[:, ~_IS_HINGE] = balls.as_rotvec().reshape(len(qpos), -1)
    angles[:, _IS_HINGE] = qpos[:, _HINGES]
    return angles


def joint_angle_errors(qpos: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(..., frames, 28) radians by which each joint is turned from the reference's (frames, 43) coordinates."""
    errors = np.empty((*qpos.shape[:-1], len(DOF_JOINTS)), qpos.dtype)
    ball_errors = rotation_error(reference[:, _QUATERNIONS], qpos[..., _QUATERNIONS])
    errors[..., ~_IS_HINGE] = ball_errors.reshape(*qpos.shape[:-1], -1)
    errors[..., _IS_HINGE] = qpos[..., _HINGES] - reference[:, _HINGES]
    return errors
