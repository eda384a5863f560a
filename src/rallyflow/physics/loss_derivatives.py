"""The derivatives of the `fast` search's residuals, frame by frame."""

import mujoco
import numpy as np

from rallyflow.physics.body import SOLE_POINTS
from rallyflow.physics.kinematics import ROOT_QVEL
from rallyflow.physics.losses import (
    CONTACT_FADE_M,
    JOINT_WEIGHTS,
    ORIENTATION_ROUNDING,
    PENDULUM_S,
    Trajectory,
    half_turns,
    sole_weights,
)
from rallyflow.physics.window_problem import Window


def residual_jacobians(
    window: Window, qpos: np.ndarray, trajectory: Trajectory, dynamics: np.ndarray
) -> dict[str, np.ndarray]:
    """The (frames - 1, residuals, causes) Jacobian of each loss's residuals for one rollout, by the loss's name.

    `qpos` has the model's coordinates in each frame. `dynamics` is the `Linearisation` of the frames, whose causes are
    the state and the offsets with which a frame begins. The joints' errors are taken to be small.
    """
    humanoid = window.humanoid
    nv, fps, weights = humanoid.model.nv, humanoid.fps, humanoid.preset.weights
    positions, velocities = dynamics[:, :nv], dynamics[:, nv:]
    joints = humanoid.qvel_columns[ROOT_QVEL:]
    com_by_position, soles_by_position = _point_jacobians(humanoid.model, qpos)
    com = com_by_position[1:] @ positions
    com_velocity = fps * com
    com_velocity[..., :nv] -= fps * com_by_position[:-1]
    soles = soles_by_position[1:] @ positions[:, None]
    soles[:, :, :2] -= com[:, None, :2]
    balance = np.zeros_like(com[:, :2])
    balance[-1] = PENDULUM_S * com_velocity[-1, :2] - soles[-1, :, :2].mean(axis=0)
    jacobians = {
        "com": com,
        "com_velocity": com_velocity,
        "orientation": _orientation_by_turn(half_turns(trajectory, window.goal)[0]) @ positions[:, 3:ROOT_QVEL],
        "pose": JOINT_WEIGHTS[:, None] * positions[:, joints],
        "velocity": JOINT_WEIGHTS[:, None] * velocities[:, joints],
        "feet": _contacts_by_height(trajectory.soles[0, 1:, :, 2]) @ soles[:, :, 2],
        "soles": (sole_weights(weights)[..., None] * soles).reshape(len(soles), -1, soles.shape[-1]),
        "balance": balance,
    }
    return {name: getattr(weights, name) ** 0.5 * jacobian for name, jacobian in jacobians.items()}


def _point_jacobians(model: mujoco.MjModel, qpos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Jacobians of the centre of mass, (frames, 3, nv), and of `SOLE_POINTS`, (frames, 4, 3, nv)."""
    data, sites = mujoco.MjData(model), [model.site(point).id for point in SOLE_POINTS]
    com, soles = np.empty((len(qpos), 3, model.nv)), np.empty((len(qpos), len(sites), 3, model.nv))
    for frame, pose in enumerate(qpos):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacSubtreeCom(model, data, com[frame], 1)
        for site, jacobian in zip(sites, soles[frame], strict=True):
            mujoco.mj_jacSite(model, data, jacobian, None, site)
    return com, soles


def _orientation_by_turn(half_turn: np.ndarray) -> np.ndarray:
    """(frames, 3, 3) the Jacobian of the rounded orientation residuals, by a small turn of the root."""
    squared = np.vecdot(half_turn, half_turn)[:, None, None] + ORIENTATION_ROUNDING**2
    return (np.eye(3) - half_turn[:, :, None] * half_turn[:, None] / (2 * squared)) / (2 * squared**0.25)


def _contacts_by_height(heights: np.ndarray) -> np.ndarray:
    """(frames, 2, 4) the Jacobian of `faded_contacts` by the heights of `SOLE_POINTS`. A foot's lower point counts."""
    by_foot = heights.reshape(-1, 2, 2)
    lowest = by_foot.min(axis=2, keepdims=True)
    is_fading = (lowest > 0) & (lowest < CONTACT_FADE_M)
    return np.eye(4)[by_foot.argmin(axis=2) + np.array([0, 2])] * is_fading / -CONTACT_FADE_M
