"""The simulation's linearised dynamics: the Jacobians of the body's next state by its state and its servos' targets.

A change of state has 2 nv values: of the positions, as `mj_differentiatePos` gives them, and then of the velocities.
"""

from itertools import pairwise

import mujoco
import numpy as np

from rallyflow.physics.kinematics import motor_columns

NUDGE = 1e-6
"""The step of the finite differences, in the unit of the quantity that is perturbed."""
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1)
"""(3, 3, 3) for each coordinate axis, the skew-symmetric matrix of the cross product with it."""


class Linearisation:
    """The derivatives of a model's steps by its state and by the targets of the `searched` motors.

    They are taken from the inverse dynamics, which MuJoCo has in closed form, contacts included. Differences of its
    forward dynamics take twice as long, and drown in what the contact solver leaves unsolved.
    """

    def __init__(self, model: mujoco.MjModel, searched: np.ndarray) -> None:
        self._model, self._data, self._searched = model, mujoco.MjData(model), searched
        dofs = motor_columns(model)[searched]
        joints = model.dof_jntid[dofs]
        self._axes = dofs - model.jnt_dofadr[joints]
        self._drives = joints[:, None] == model.dof_jntid
        balls = model.jnt_dofadr[model.jnt_type == mujoco.mjtJoint.mjJNT_BALL]
        # The root turns as a ball joint does, with its second three degrees of freedom.
        self._turning = np.append(3, balls)[:, None] + np.arange(3)
        self.evaluations = 0
        """The number of evaluations of the inverse dynamics so far."""

    def of_frames(self, states: np.ndarray, controls: np.ndarray, contacts: np.ndarray) -> np.ndarray:
        """(frames, 2 nv, 2 nv + searched) the Jacobian of each frame's last state, by its first and by its offsets.

        `states` has the state before each of the `controls`, and after the last. `contacts` is (frames, steps in a
        frame), and counts the contacts. A frame's steps with as many contacts share the middle one's derivative.
        """
        size, per_frame = 2 * self._model.nv, contacts.shape[1]
        is_new = (np.diff(contacts.ravel(), prepend=-1) != 0) | (np.arange(contacts.size) % per_frame == 0)
        firsts = np.flatnonzero(is_new)
        middles = [(first + stop - 1) // 2 for first, stop in pairwise([*firsts, contacts.size])]
        steps = self.of_steps(states[middles], controls[middles], states[1:][middles])
        shared = (np.cumsum(is_new) - 1).reshape(contacts.shape)
        frames = steps[shared[:, 0]]
        for later in (steps[index] for index in shared.T[1:]):
            frames = later[..., :size] @ frames
            frames[..., size:] += later[..., size:]
        return frames

    def of_steps(self, before: np.ndarray, controls: np.ndarray, after: np.ndarray) -> np.ndarray:
        """(steps, 2 nv, 2 nv + searched) the Jacobian of the state after each step, by that before and the targets."""
        model, data, nv, step_s = self._model, self._data, self._model.nv, self._model.opt.timestep
        # The derivatives of the inverse dynamics' force, with a row for each quantity that is perturbed.
        by_cause = np.empty((len(before), 2 * nv + len(self._searched), nv))
        by_acceleration = np.empty((len(before), nv, nv))
        for step, (state, control) in enumerate(zip(before, controls, strict=True)):
            mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
            data.ctrl, data.qacc = control, (after[step, -nv:] - state[-nv:]) / step_s
            by_position, by_velocity, by_target = np.split(by_cause[step], [nv, 2 * nv])
            wanted = (by_position, by_velocity, by_acceleration[step], None, None, None, None)
            mujoco.mjd_inverseFD(model, data, NUDGE, True, *wanted)
            by_target[:] = -self._torques_by_target(control)
        self.evaluations += len(before) * (3 * nv + 1)

        # MuJoCo's Euler step changes the velocities first, and moves the positions by the new ones.
        velocities = -step_s * (by_cause @ np.linalg.inv(by_acceleration)).mT + np.eye(nv, by_cause.shape[1], nv)
        positions = step_s * velocities + np.eye(nv, by_cause.shape[1])
        turns = step_s * after[:, -nv:][:, self._turning]
        positions[:, self._turning[:, :, None], self._turning[:, None]] -= np.tensordot(turns, _CROSS, 1)
        return np.hstack([positions, velocities])

    def _torques_by_target(self, control: np.ndarray) -> np.ndarray:
        """(searched, nv) the torques' Jacobian by the targets. A motor drives one joint, so all are varied at once."""
        torques = np.empty((4, self._model.nv))
        for axis in range(4):
            self._data.ctrl[self._searched] = control[self._searched] + NUDGE * (self._axes == axis)
            mujoco.mj_fwdActuation(self._model, self._data)
            torques[axis] = self._data.qfrc_actuator
        # No joint has a fourth axis, so the last torques are the unperturbed ones.
        return (torques[self._axes] - torques[-1]) * self._drives / NUDGE
