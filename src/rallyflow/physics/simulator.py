"""The humanoid, the motion that it follows, and the threads that roll it out."""

import mujoco
import numpy as np
from mujoco.rollout import Rollout
from scipy.interpolate import CubicSpline

from rallyflow.physics.angles import joint_angles
from rallyflow.physics.body import DOF_JOINTS, DOF_NAMES
from rallyflow.physics.effort import needed_torques
from rallyflow.physics.losses import Trace
from rallyflow.physics.model import build_model, forward_kinematics, velocities
from rallyflow.physics.presets import Preset
from rallyflow.physics.reference import Reference

FIRST_SPEEDS = np.repeat([12.0, 8.0, 15.0], [3, 3, len(DOF_JOINTS)])
"""The most with which the body starts: its root in m/s and rad/s, then its joints. A glitch in the first frames would
otherwise hurl it into a spin that the integrator cannot follow."""


class Simulator:
    def __init__(self, reference: Reference, preset: Preset, threads: int) -> None:
        self.preset, self.fps, self.contacts = preset, reference.fps, reference.contacts
        self.model = build_model(reference.body, preset.servo)
        self.substeps = round(1 / (reference.fps * preset.servo.step_s))
        self.searched = [DOF_NAMES.index(name) for name in preset.searched]
        self.steps = 0
        qpos = reference.grounded if preset.guided else reference.qpos
        soles = forward_kinematics(self.model, qpos).points[:, -4:]
        self.goal = Trace(qpos, velocities(self.model, qpos, reference.fps), reference.com, soles)
        times = np.arange(len(qpos)) / reference.fps
        self._angles = CubicSpline(times, joint_angles(qpos), bc_type="natural")
        torques = needed_torques(self.model, qpos, self.goal.qvel, reference.fps) * preset.guided
        self._strain = CubicSpline(times, torques / [joint.kp for joint in DOF_JOINTS], bc_type="natural")
        self._pool = Rollout(nthread=threads if threads > 1 else 0)
        self._data = [mujoco.MjData(self.model) for _ in range(threads)]

    def first_state(self) -> np.ndarray:
        """Time, position and velocity: those of the reference, raised out of the floor if need be."""
        qpos = self.goal.qpos[0].copy()
        qpos[2] -= min(self.goal.soles[0, :, 2].min(), 0)
        return np.concatenate([[0], qpos, np.clip(self.goal.qvel[0], -FIRST_SPEEDS, FIRST_SPEEDS)])

    def targets(self, start: int, steps: int) -> np.ndarray:
        """(steps, 28) controls that make the servos follow the reference's angles and velocities."""
        servo = self.preset.servo
        times = start / self.fps + np.arange(steps) * servo.step_s
        # kp (q* - q) + kd (v* - v) is a plain servo whose target leads by kd / kp.
        lead = servo.damping_s * self._angles(times + servo.step_s / 2, 1)
        return self._angles(times) + lead + self._strain(times)

    def roll_out(self, state: np.ndarray, controls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state after each step of each of (candidates, steps, 28) controls, and the sensors before it."""
        self.steps += controls.shape[0] * controls.shape[1]
        return self._pool.rollout(self.model, self._data, state, controls, chunk_size=1)
