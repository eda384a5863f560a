"""The simulated humanoid with the motion that it is to follow: its first state, and its servos' targets."""

import mujoco
import numpy as np
from mujoco.rollout import rollout
from scipy.interpolate import CubicSpline

from rallyflow.physics.body import DOF_JOINTS, SEGMENTS, SOLES
from rallyflow.physics.inverse_dynamics import joint_torques
from rallyflow.physics.kinematics import (
    clearances,
    forward_kinematics,
    joint_angles,
    model_qpos,
    pose_columns,
    velocities,
)
from rallyflow.physics.losses import Trajectory
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import Preset
from rallyflow.physics.reference import Reference

MAX_FIRST_QVEL = (12.0, 8.0, 15.0)
"""The body's highest starting speeds: its root's in m/s and rad/s, then its joints' in rad/s. A glitch in the first
frames would otherwise hurl it into a spin that the integrator cannot follow."""
MAX_JOINT_RAD_S = 25.0
"""The fastest that a servo is asked to turn, in rad/s: a sprinter's knee."""
MAX_SPIN_RAD_S = (25.0, 70.0)
"""The angular speeds in rad/s of the pelvis and of a joint at which a body thrashes: twice what sport asks of them."""


class Humanoid:
    """A body's MuJoCo model and the reference that it follows. A state is a time, a qpos and a qvel, end to end."""

    def __init__(self, reference: Reference, preset: Preset) -> None:
        self.preset, self.body = preset, reference.body
        self.fps = reference.fps
        self.model = build_model(reference.body, preset.servo)
        self.steps_per_frame = round(1 / (reference.fps * preset.servo.step_s))
        self.supports = reference.supports
        self.qpos_columns, self.qvel_columns = pose_columns(self.model)
        self.steps = 0
        """The number of time steps that have been simulated for this motion so far."""

        pose = reference.grounded if preset.accelerated else reference.qpos
        qpos = model_qpos(self.model, pose, reference.extremities)
        qvel = velocities(self.model, qpos, reference.fps)
        soles = forward_kinematics(self.model, qpos).points[:, SOLES]
        self.goal = Trajectory(pose, qvel[:, self.qvel_columns], reference.com, soles, reference.contacts)
        self._first_qpos, self._first_qvel = qpos[0], qvel[0]

        times = np.arange(len(qpos)) / reference.fps
        angles = np.hstack([joint_angles(pose), reference.extremities])
        torques = joint_torques(self.model, qpos, qvel, reference) if preset.accelerated else np.zeros_like(angles)
        self._angles = CubicSpline(times, angles, bc_type="natural")
        # A servo gives a torque when its target is ahead of the joint by that torque over its stiffness.
        self._feedforward = CubicSpline(
            times, torques / [joint.kp for joint in reference.body.motors], bc_type="natural"
        )
        self._data = mujoco.MjData(self.model)

    def first_state(self) -> np.ndarray:
        """The body's state in the reference's first frame. Under `fast`, a body that is sunk in the floor is raised."""
        qpos = self._first_qpos.copy()
        if self.preset.accelerated:
            qpos[2] -= min(clearances(self.model, qpos[None], SEGMENTS).min(), 0)
        most = np.repeat(MAX_FIRST_QVEL, [3, 3, self.model.nu])
        return np.concatenate([[0], qpos, np.clip(self._first_qvel, -most, most)])

    def targets(self, start: int, steps: int) -> np.ndarray:
        """(steps, motors) controls from frame `start` on, with which the servos follow the reference."""
        servo = self.preset.servo
        times = start / self.fps + np.arange(steps) * servo.step_s
        # kp (q* - q) + kd (v* - v) is a plain servo whose target leads by kd / kp.
        speeds = np.clip(self._angles(times + servo.step_s / 2, 1), -MAX_JOINT_RAD_S, MAX_JOINT_RAD_S)
        return self._angles(times) + servo.damping_s * speeds + self._feedforward(times)

    def holding(self, state: np.ndarray, steps: int) -> np.ndarray:
        """(steps, motors) the servos' targets with which the body holds the pose that it has in a state."""
        qpos = state[1 : 1 + self.model.nq]
        pose = np.append(joint_angles(qpos[None, self.qpos_columns]), np.delete(qpos, self.qpos_columns))
        return np.tile(pose, (steps, 1))

    def is_thrashing(self, states: np.ndarray) -> bool:
        """Whether the body spins in any of (steps, state) so fast that the integrator would soon diverge."""
        qvel = states[:, 1 + self.model.nq + self.qvel_columns]
        return not (np.abs(qvel[:, 3:]) < np.repeat(MAX_SPIN_RAD_S, [3, len(DOF_JOINTS)])).all()

    def com_error_m(self, state: np.ndarray, frame: int) -> float:
        """Metres between the centre of mass in a state and the reference's in a frame."""
        [com] = forward_kinematics(self.model, state[None, 1 : 1 + self.model.nq]).com
        return float(np.linalg.norm(com - self.goal.com[frame]))

    def perform(self, state: np.ndarray, controls: np.ndarray) -> np.ndarray:
        """(steps, state) the body's state after each of the (steps, motors) controls, starting from `state`."""
        self.steps += len(controls)
        [states], _ = rollout(self.model, self._data, state, controls[None])
        return states
