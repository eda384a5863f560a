"""The paper's seven losses and the priors, for a whole population at once.

Each is given as residuals whose squares sum to the loss, so that the search can see which way a candidate is wrong.
"""

from dataclasses import dataclass

import numpy as np

from rallyflow.physics.angles import ROOT_QVEL, pose_errors, turn_between
from rallyflow.physics.body import DOF_JOINTS
from rallyflow.physics.model import SOLE_M
from rallyflow.physics.presets import Preset

JOINT_WEIGHTS = np.sqrt([joint.weight for joint in DOF_JOINTS], dtype=np.float32)
TOUCH_M = SOLE_M + 0.0005
"""A simulated foot is on the floor when its sole is within the paper's half millimetre of it."""
SMOOTH_TOUCH_M = 0.03
"""A guided search fades contact out over this height, so that it can tell a near miss from a wide one."""
SMOOTH_TURN = 0.1
"""A guided search rounds the tip of the orientation loss over this many radians."""
PENDULUM_S = 0.31
"""The time in which a standing body's lean grows by e: the root of its centre of mass's height over gravity."""


@dataclass(frozen=True)
class Trace:
    """What the losses compare. Arrays are (..., frames, values); a population adds the leading axis."""

    qpos: np.ndarray
    qvel: np.ndarray
    com: np.ndarray
    soles: np.ndarray
    """(..., frames, 4, 3), in the order of `SOLE_POINTS`"""

    def frames(self, span: slice) -> "Trace":
        """In single precision, in which the losses take half the time."""
        return Trace(*(values[span].astype(np.float32) for values in vars(self).values()))


def residuals(
    simulated: Trace, reference: Trace, contacts: np.ndarray, preset: Preset, fps: float
) -> dict[str, np.ndarray]:
    """Weighted residuals by loss. The first frame is the window's start, which no candidate can change."""
    com = simulated.com - reference.com
    com_velocity = np.diff(com, axis=-2) * fps
    joint_velocity = simulated.qvel[..., ROOT_QVEL:]
    turn = turn_between(reference.qpos[1:, 3:7], simulated.qpos[..., 1:, 3:7]) / 2
    rounding = SMOOTH_TURN if preset.guided else 1e-9
    height = simulated.soles[..., 1:, :, 2]
    lowest = np.minimum(height[..., ::2], height[..., 1::2])
    touching = np.clip(1 - lowest / SMOOTH_TOUCH_M, 0, 1) if preset.guided else 1.0 * (lowest < TOUCH_M)
    # The priors ask where the feet are under the body, not on the floor. If they pulled the body after the reference,
    # the search would invent steps with which to follow any glide.
    soles = simulated.soles[..., 1:, :, :] - reference.soles[1:] - com[..., 1:, None, :] * (1, 1, 0)
    terms = {
        "com": com[..., 1:, :],
        "com_velocity": com_velocity,
        "orientation": turn / ((turn**2).sum(axis=-1, keepdims=True) + rounding**2) ** 0.25,
        "pose": JOINT_WEIGHTS * pose_errors(simulated.qpos[..., 1:, :], reference.qpos[1:]),
        "velocity": JOINT_WEIGHTS * (joint_velocity[..., 1:, :] - reference.qvel[1:, ROOT_QVEL:]),
        "acceleration": np.diff(joint_velocity, axis=-2) * fps,
        "feet": touching - contacts[1:],
        "soles": soles,
        "balance": PENDULUM_S * com_velocity[..., -1, :2] - soles[..., -1, :, :2].mean(axis=-2),
    }
    return {name: getattr(preset.weights, name) ** 0.5 * term for name, term in terms.items()}
