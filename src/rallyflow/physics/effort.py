"""The joint torques that a motion would take, by inverse dynamics: a first guess that saves the search from sagging."""

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rallyflow.motion.motion import SIDES
from rallyflow.physics.angles import ROOT_QVEL
from rallyflow.physics.body import DOF_JOINTS
from rallyflow.physics.geometry import ramp
from rallyflow.physics.model import FRICTION

SMOOTHING_FRAMES = 1.0
BEARING_M = (0.01, 0.04)
"""A corner of a sole bears weight freely below the first height, and none above the second."""
SPREAD = 0.05
"""How much an even load over the corners counts, against newtons that are left unexplained."""
LEVER_M = 0.3
"""An unexplained moment counts as the force that would make it over this arm."""
_CONE = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]) * FRICTION + (0, 0, 1)
_CORNERS = np.array([[x, y, -1] for x in (-1, 1) for y in (-1, 1)])


def needed_torques(model: mujoco.MjModel, qpos: np.ndarray, qvel: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 28), within the motors' limits. The floor gives what it can of the force that the root needs."""
    data = mujoco.MjData(model)
    qacc = gaussian_filter1d(np.gradient(qvel, axis=0) * fps, SMOOTHING_FRAMES, axis=0, mode="nearest")
    scale = np.repeat([1, 1 / LEVER_M], 3)
    torques, force = np.empty((len(qpos), len(DOF_JOINTS))), np.empty(model.nv)
    for frame in range(len(qpos)):
        data.qpos, data.qvel, data.qacc = qpos[frame], qvel[frame], qacc[frame]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, force)
        pushes = _floor_pushes(model, data)
        system = np.vstack([scale[:, None] * pushes[:ROOT_QVEL], SPREAD * np.eye(pushes.shape[1])])
        loads = nnls(system, np.pad(scale * force[:ROOT_QVEL], (0, pushes.shape[1])))[0]
        torques[frame] = (force - pushes @ loads)[ROOT_QVEL:]
    torques = gaussian_filter1d(torques, SMOOTHING_FRAMES, axis=0, mode="nearest")
    limits = np.array([joint.torque for joint in DOF_JOINTS])
    return np.clip(torques, -limits, limits)


def _floor_pushes(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """(34, pushes): the generalised force of a unit push along each edge of the friction cone at each sole corner."""
    jacobian, pushes = np.empty((3, model.nv)), []
    for side in SIDES:
        foot = model.geom(f"{side} foot")
        corners = data.geom_xpos[foot.id] + (_CORNERS * foot.size) @ data.geom_xmat[foot.id].reshape(3, 3).T
        for corner, bearing in zip(corners, 1 - ramp(corners[:, 2], *BEARING_M), strict=True):
            mujoco.mj_jac(model, data, jacobian, None, corner, foot.bodyid[0])
            pushes.append(bearing * _CONE @ jacobian)
    return np.vstack(pushes).T
