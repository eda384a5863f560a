"""Our departures from the plausibility paper's code, each as a patch that puts the authors' way back."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np

from rallyflow.physics import evolution, humanoid, model, motion_search, presets, window_problem
from rallyflow.physics.body import FEET, UP, Body, Joint
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.kinematics import clearances, velocities
from rallyflow.physics.losses import Trajectory, residuals
from rallyflow.physics.model import _motor, build_model
from rallyflow.physics.presets import PAPER, Preset, Servo
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation, replay

SHORT = replace(PAPER, servo=replace(PAPER.servo, step_s=0.005), population=24, iterations=50)
"""The paper's search at an eightieth of its cost. It also has 5 knots in place of 25, and wider first samples."""
HIGHER_FOOT = "the higher foot starts on the floor"
_targets = Humanoid.targets


def _colliding_model(body: Body, servo: Servo) -> mujoco.MjModel:
    """The humanoid's model with limbs that meet each other, and ball joints that have no range."""
    built = build_model(body, servo)
    for masks in (built.geom_contype, built.geom_conaffinity, built.body_contype, built.body_conaffinity):
        masks[1:] = 1
    built.jnt_limited[built.jnt_type == mujoco.mjtJoint.mjJNT_BALL] = False
    return built


def _replay_on_the_floor(reference: Reference, _: mujoco.MjModel, *search: Any) -> Simulation:
    """A simulation with the floor's contacts alone, as a limb that touches another is neither a fall nor a support."""
    return replay(reference, build_model(reference.body, SHORT.servo), *search)


def _motor_for_each_axis(joint: Joint, body: Body, servo: Servo) -> str:
    """The MJCF of a joint's servos, with three for a ball joint, each with the joint's whole torque limit."""
    if joint.is_hinge:
        return _motor(joint, body, servo)
    gains = f'kp="{joint.kp}" kv="{servo.kd(joint)}" forcerange="{-body.torque(joint)} {body.torque(joint)}"'
    return "".join(f'<position joint="{joint.name}" gear="{gear}" {gains}/>' for gear in ("1 0 0", "0 1 0", "0 0 1"))


def _lagging_targets(self: Humanoid, start: int, steps: int) -> np.ndarray:
    """The servos' targets with a fortieth of the reference's velocity, so that every joint lags by 0.1 s."""
    servo = replace(self.preset.servo, damping_s=self.preset.servo.damping_s / 40)
    with patch.object(self, "preset", replace(self.preset, servo=servo)):
        return _targets(self, start, steps)


def _hasty_residuals(simulated: Trajectory, goal: Trajectory, preset: Preset, fps: float) -> dict[str, np.ndarray]:
    """The search's residuals where the reference's centre of mass is asked for twice its velocity."""
    losses = residuals(simulated, goal, preset, fps)
    losses["com_velocity"] -= preset.weights.com_velocity**0.5 * np.diff(goal.com, axis=0) * fps
    return losses


DEPARTURES: dict[str, list[tuple[object, str, object]]] = {
    "limbs collide, and ball joints have no range": [
        (humanoid, "build_model", _colliding_model),
        (motion_search, "replay", _replay_on_the_floor),
    ],
    "a servo and a torque limit for each axis": [(model, "_motor", _motor_for_each_axis)],
    "the velocity's weight is 0.0005": [
        (presets, "PAPER", replace(SHORT, weights=replace(SHORT.weights, velocity=5e-4)))
    ],
    HIGHER_FOOT: [],
    "the reference's velocities are doubled": [
        (humanoid, "velocities", lambda *motion: 2 * velocities(*motion)),
        (window_problem, "residuals", _hasty_residuals),
    ],
    "the servos get a fortieth of the target's velocity": [(Humanoid, "targets", _lagging_targets)],
}
"""By what the authors' code does, the attributes to patch, each with its owner and its new value."""


@contextmanager
def short_search(departures: Iterable[str]) -> Iterator[None]:
    """Make the preset `paper` the short search, with these of `DEPARTURES` put back."""
    with patch.object(presets, "PAPER", SHORT), patch.multiple(evolution, KNOTS=5, SIGMA=0.015), ExitStack() as stack:
        for name in departures:
            for change in DEPARTURES[name]:
                stack.enter_context(patch.object(*change))
        yield


def on_the_higher_foot(reference: Reference) -> Reference:
    """The reference, lowered until its higher foot starts on the floor, if both are planted."""
    heights = clearances(build_model(reference.body, SHORT.servo), reference.qpos[:1], FEET)
    drop = heights.max() * reference.contacts[0].all() * UP
    qpos = reference.qpos - np.pad(drop, (0, reference.qpos.shape[1] - 3))
    return replace(reference, qpos=qpos, com=reference.com - drop, points=reference.points - drop)


def replayed(reference: Reference, simulation: Simulation, raised_m: float) -> Simulation:
    """What the body does when a search's controls are played again in open loop, from a slightly higher start."""
    body = Humanoid(reference, SHORT)
    first = body.first_state()
    first[3] += raised_m
    states = np.vstack([first, body.perform(first, simulation.controls)])
    return replay(reference, body.model, states, simulation.controls, simulation.attempts, 0, 0, "mujoco")
