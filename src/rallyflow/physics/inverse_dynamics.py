"""The joint torques that a motion would take. Fed forward to the servos, they keep the body from sagging."""

from itertools import compress, product

import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rallyflow.geometry.vectors import smoothstep
from rallyflow.physics.body import FEET, SEGMENTS
from rallyflow.physics.kinematics import ROOT_QVEL, motor_columns
from rallyflow.physics.model import FRICTION
from rallyflow.physics.reference import Reference

SMOOTHING_FRAMES = 1.0
"""Standard deviation in frames of the Gaussian filter over accelerations and torques, as differences are noisy."""
FULL_LOAD_BELOW_M = 0.01
"""Metres from the floor within which a point of the body bears weight freely."""
NO_LOAD_ABOVE_M = 0.04
"""Metres above the floor from which a point of the body bears no weight."""
LOAD_REGULARISATION = 0.05
"""The regularisation weight that spreads the load evenly over the contact points, against the root's residual force."""
LEVER_M = 0.3
"""The lever arm in metres by which a residual moment on the root is divided, to weigh it as a force."""
_CONE_EDGES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]) * FRICTION + (0, 0, 1)
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


def joint_torques(model: mujoco.MjModel, qpos: np.ndarray, qvel: np.ndarray, reference: Reference) -> np.ndarray:
    """(frames, motors) joint torques in N m by inverse dynamics with fitted floor forces, within the motors' limits."""
    data = mujoco.MjData(model)
    qacc = gaussian_filter1d(np.gradient(qvel, axis=0) * reference.fps, SMOOTHING_FRAMES, axis=0, mode="nearest")
    root_weights = np.repeat([1, 1 / LEVER_M], 3)
    torques = np.empty((len(qpos), model.nu))
    motors = motor_columns(model)
    feet = [*FEET, *(toes.segment for toes in reference.body.toes)]
    force = np.empty(model.nv)
    for frame in range(len(qpos)):
        data.qpos = qpos[frame]
        data.qvel = qvel[frame]
        data.qacc = qacc[frame]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, force)
        basis = _contact_force_basis(model, data, [*feet, *compress(SEGMENTS, reference.supports[frame])])
        count = basis.shape[1]
        system = np.vstack([root_weights[:, None] * basis[:ROOT_QVEL], LOAD_REGULARISATION * np.eye(count)])
        loads, _ = nnls(system, np.pad(root_weights * force[:ROOT_QVEL], (0, count)))
        torques[frame] = (force - basis @ loads)[motors]
    torques = gaussian_filter1d(torques, SMOOTHING_FRAMES, axis=0, mode="nearest")
    limits = np.array([reference.body.torque(joint) for joint in reference.body.motors])
    return np.clip(torques, -limits, limits)


def _contact_force_basis(model: mujoco.MjModel, data: mujoco.MjData, shapes: list[str]) -> np.ndarray:
    """(nv, pushes): the generalised force of a unit push along each edge of the friction cone under these shapes."""
    jacobian = np.empty((3, model.nv))
    pushes = []
    for shape in (model.geom(name).id for name in shapes):
        points = _underside(model, data, shape)
        bearings = 1 - smoothstep(points[:, 2], FULL_LOAD_BELOW_M, NO_LOAD_ABOVE_M)
        for point, bearing in zip(points, bearings, strict=True):
            mujoco.mj_jac(model, data, jacobian, None, point, model.geom_bodyid[shape])
            pushes.append(bearing * _CONE_EDGES @ jacobian)
    return np.vstack(pushes).T


def _underside(model: mujoco.MjModel, data: mujoco.MjData, shape: int) -> np.ndarray:
    """(points, 3) the points on which a shape can stand: a box's lowest corners, or those under a capsule's ends."""
    centre, axes, size = data.geom_xpos[shape], data.geom_xmat[shape].reshape(3, 3), model.geom_size[shape]
    if model.geom_type[shape] == mujoco.mjtGeom.mjGEOM_BOX:
        corners = centre + (_CORNERS * size) @ axes.T
        return corners[corners[:, 2].argsort()[:4]]
    ends = np.outer([-size[1], size[1]] if size[1] else [0], axes[:, 2])
    return centre + ends - (0, 0, size[0])
