"""The search's cost: the paper's seven losses and our priors, for many candidates' rollouts at once.

Each is given as residuals whose squares sum to the loss. `loss_derivatives` has their derivatives.
"""

from dataclasses import dataclass

import numpy as np

from rallyflow.geometry.rotations import rotation_error
from rallyflow.physics.body import DOF_JOINTS
from rallyflow.physics.kinematics import ROOT_QUATERNION, ROOT_QVEL, joint_angle_errors
from rallyflow.physics.model import CONTACT_M
from rallyflow.physics.presets import Preset, Weights

JOINT_WEIGHTS = np.sqrt([joint.weight for joint in DOF_JOINTS], dtype=np.float32)
"""The square roots of the paper's joint weights W, since residuals are squared."""
CONTACT_FADE_M = 0.03
"""The height in metres over which the `fast` search fades a foot's contact out, so that the loss has a gradient."""
ORIENTATION_ROUNDING = 0.1
"""Radians over which the `fast` search smooths the kink at zero of the orientation loss, an absolute value."""
PENDULUM_S = 0.31
"""The time constant in seconds of a standing body as an inverted pendulum: sqrt(centre of mass's height / g)."""


@dataclass(frozen=True)
class Trajectory:
    """A simulated or reference motion, as the losses compare it. Arrays may have a leading axis of candidates."""

    qpos: np.ndarray
    qvel: np.ndarray
    com: np.ndarray
    soles: np.ndarray
    """(..., frames, 4, 3) the positions of the heels and toes, in the order of `SOLE_POINTS`."""
    contacts: np.ndarray
    """(..., frames, 2): how much the left and the right foot is on the floor, from 0 to 1."""

    def cut(self, frames: slice) -> "Trajectory":
        """A slice of one trajectory's frames, in single precision, in which the losses take half the time."""
        return Trajectory(*(values[frames].astype(np.float32) for values in vars(self).values()))


def residuals(simulated: Trajectory, reference: Trajectory, preset: Preset, fps: float) -> dict[str, np.ndarray]:
    """The weighted residuals of a simulated trajectory, by loss. The first frame, which starts the window, has none."""
    com_error = simulated.com - reference.com
    com_velocity_error = np.diff(com_error, axis=-2) * fps
    joint_velocity = simulated.qvel[..., ROOT_QVEL:]
    # The priors ask where the feet are under the body, not on the floor. If they pulled the body after the reference,
    # the search would invent steps with which to follow any glide.
    sole_error = simulated.soles[..., 1:, :, :] - reference.soles[1:] - com_error[..., 1:, None, :] * (1, 1, 0)
    capture_point_error = PENDULUM_S * com_velocity_error[..., -1, :2] - sole_error[..., -1, :, :2].mean(axis=-2)
    contact_error = simulated.contacts[..., 1:, :] - reference.contacts[1:]
    losses = {
        "com": com_error[..., 1:, :],
        "com_velocity": com_velocity_error,
        "orientation": _orientation_residuals(simulated, reference, preset.accelerated),
        "pose": JOINT_WEIGHTS * joint_angle_errors(simulated.qpos[..., 1:, :], reference.qpos[1:]),
        "velocity": JOINT_WEIGHTS * (joint_velocity[..., 1:, :] - reference.qvel[1:, ROOT_QVEL:]),
        "acceleration": np.diff(joint_velocity, axis=-2) * fps,
        "feet": contact_error if preset.accelerated else np.sqrt(np.abs(contact_error)),
        "soles": sole_error * sole_weights(preset.weights),
        "balance": capture_point_error,
    }
    return {name: getattr(preset.weights, name) ** 0.5 * loss for name, loss in losses.items()}


def sole_weights(weights: Weights) -> np.ndarray:
    """(4, 3) factors on the heels' and toes' position errors, which split the horizontal weight by `toe_share`."""
    heel, toe = np.sqrt([2 - 2 * weights.toe_share, 2 * weights.toe_share])
    return np.array([[heel, heel, 1], [toe, toe, 1]] * 2, np.float32)


def half_turns(simulated: Trajectory, reference: Trajectory) -> np.ndarray:
    """(..., frames - 1, 3): half the rotation vector from the reference's root to the simulated one."""
    return rotation_error(reference.qpos[1:, ROOT_QUATERNION], simulated.qpos[..., 1:, ROOT_QUATERNION]) / 2


def _orientation_residuals(simulated: Trajectory, reference: Trajectory, smooth: bool) -> np.ndarray:
    """(..., frames - 1, 3) residuals of the pelvis's orientation. Their squares sum to half its angle of error."""
    half_turn = half_turns(simulated, reference)
    rounding = ORIENTATION_ROUNDING if smooth else 1e-9
    return half_turn / ((half_turn**2).sum(axis=-1, keepdims=True) + rounding**2) ** 0.25


def faded_contacts(soles: np.ndarray) -> np.ndarray:
    """(..., 2) each foot's contact, from (..., 4, 3) soles: 1 where it is on the floor, fading to 0 as it rises."""
    return np.clip(1 - np.minimum(soles[..., ::2, 2], soles[..., 1::2, 2]) / CONTACT_FADE_M, 0, 1)


def counted_contacts(corner_heights: np.ndarray, steps_per_frame: int) -> np.ndarray:
    """(candidates, frames, 2): the share of the steps up to each frame in which a foot is on the floor.

    `corner_heights` is (candidates, steps, 2), of each sole's lowest corner. The paper counts every step.
    """
    touching = corner_heights < CONTACT_M
    shares = touching[:, 1:].reshape(len(touching), -1, steps_per_frame, 2).mean(axis=2, dtype=np.float32)
    return np.hstack([touching[:, :1], shares])
