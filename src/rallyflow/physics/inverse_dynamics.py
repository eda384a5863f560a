"""The joint torques that a motion would take. Fed forward to the servos, they keep the body from sagging."""

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rallyflow.geometry.vectors import smoothstep
from rallyflow.physics.body import DOF_JOINTS, FEET
from rallyflow.physics.kinematics import ROOT_QVEL
from rallyflow.physics.model import FRICTION

SMOOTHING_FRAMES = 1.0
"""The standard deviation of the Gaussian over accelerations and torques, which differencing makes noisy."""
FULL_LOAD_BELOW_M = 0.01
"""A corner of a sole that is this near the floor bears weight freely."""
NO_LOAD_ABOVE_M = 0.04
"""One that is this high bears none."""
LOAD_REGULARISATION = 0.05
"""How much an even load over the corners counts, against newtons that are left unexplained."""
LEVER_M = 0.3
"""An unexplained moment counts as the force that would make it over this arm."""
_CONE_EDGES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]) * FRICTION + (0, 0, 1)
_SOLE_CORNERS = np.array([[x, y, -1] for x in (-1, 1) for y in (-1, 1)])


def joint_torques(model: mujoco.MjModel, qpos: np.ndarray, qvel: np.ndarray, fps: float) -> np.ndarray:
    """(frames, 28) N m, within the motors' limits. The floor gives what it can of the force that the root needs."""
    data = mujoco.MjData(model)
    qacc = gaussian_filter1d(np.gradient(qvel, axis=0) * fps, SMOOTHING_FRAMES, axis=0, mode="nearest")
    root_weights = np.repeat([1, 1 / LEVER_M], 3)
    torques = np.empty((len(qpos), len(DOF_JOINTS)))
    force = np.empty(model.nv)
    for frame in range(len(qpos)):
        data.qpos = qpos[frame]
        data.qvel = qvel[frame]
        data.qacc = qacc[frame]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, force)
        basis = _contact_force_basis(model, data)
        count = basis.shape[1]
        system = np.vstack([root_weights[:, None] * basis[:ROOT_QVEL], LOAD_REGULARISATION * np.eye(count)])
        loads, _ = nnls(system, np.pad(root_weights * force[:ROOT_QVEL], (0, count)))
        torques[frame] = (force - basis @ loads)[ROOT_QVEL:]
    torques = gaussian_filter1d(torques, SMOOTHING_FRAMES, axis=0, mode="nearest")
    limits = np.array([joint.torque for joint in DOF_JOINTS])
    return np.clip(torques, -limits, limits)


def _contact_force_basis(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """(34, 32): the generalised force of a unit push along each edge of the friction cone at each corner of a sole."""
    jacobian = np.empty((3, model.nv))
    pushes = []
    for name in FEET:
        foot = model.geom(name)
        corners = data.geom_xpos[foot.id] + (_SOLE_CORNERS * foot.size) @ data.geom_xmat[foot.id].reshape(3, 3).T
        bearings = 1 - smoothstep(corners[:, 2], FULL_LOAD_BELOW_M, NO_LOAD_ABOVE_M)
        for corner, bearing in zip(corners, bearings, strict=True):
            mujoco.mj_jac(model, data, jacobian, None, corner, foot.bodyid[0])
            pushes.append(bearing * _CONE_EDGES @ jacobian)
    return np.vstack(pushes).T
