"""One window of the motion as a least-squares problem: offsets to the servos' targets in, residuals out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rallyflow.physics.body import DOF_NAMES, SOLE_POINTS
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.losses import Trajectory, counted_contacts, faded_contacts, residuals

WARM_START_DECAY_S = 0.15
"""The time constant in seconds with which the previous window's offsets die away past its end."""
MAX_RESIDUAL = 1e3
"""The absolute value to which the losses' residuals are clipped. Only a candidate that diverged has more."""


class Rollouts(NamedTuple):
    """The simulated frames of a window's candidates, in single precision, from the window's first frame on."""

    qpos: np.ndarray
    """(candidates, frames, nq) the model's joint coordinates in each frame."""
    qvel: np.ndarray
    """(candidates, frames, nv) the model's joint velocities in each frame."""
    sensors: np.ndarray
    """(candidates, frames, values) the readings in each frame of the sensors that `build_model` lists."""
    foot_heights: np.ndarray
    """(candidates, steps, 2) the last two sensors at every step: for hard soles, each one's metres from the floor."""


class Solution(NamedTuple):
    """The result of a window's search: its starting state, and the offsets to the servos' targets."""

    state: np.ndarray
    """The body's state as the window starts. Only the search of a motion's first window may change it."""
    offsets: np.ndarray
    """(steps, searched) the offsets to the servos' targets, in radians."""


@dataclass(frozen=True)
class WindowResult:
    """The controls and states of the part of a searched window that is kept, and the next window's warm start."""

    controls: np.ndarray
    """(steps, motors) the servos' target angles at each step, in radians."""
    states: np.ndarray
    """(steps + 1, state) the body's time, qpos and qvel before the first step, and after each."""
    warm_start: np.ndarray
    """(steps, 28) the servos' offsets in radians for the rest of the window, which are the next one's first guess."""
    steps: int
    """The number of steps that were simulated in the search of the window."""
    attempts: int
    """The number of searches of the window: 1, or 0 if the body had already fallen."""


class Window:
    """One window of the search, from a given state. A candidate is (steps, searched) offsets in radians."""

    def __init__(self, humanoid: Humanoid, start: int, stop: int, state: np.ndarray, warm_start: np.ndarray) -> None:
        self.humanoid = humanoid
        self.state, self.is_first = state, start == 0
        # A body that leans on more than its feet balances with all its joints.
        searched = DOF_NAMES if humanoid.supports[start : stop + 1].any() else humanoid.preset.searched
        self.searched = np.array([DOF_NAMES.index(name) for name in searched])
        # Sensors are read before a step, so the last frame needs one step more.
        steps = (stop - start) * humanoid.steps_per_frame + 1
        self.targets = humanoid.targets(start, steps)
        steps_beyond = np.arange(1, steps - len(warm_start) + 1)
        decay = np.exp(-steps_beyond * humanoid.preset.servo.step_s / WARM_START_DECAY_S)
        self.first_guess = np.vstack([warm_start, decay[:, None] * warm_start[-1]])[:, self.searched]
        self.goal = humanoid.goal.cut(slice(start, stop + 1))
        self._steps_before = humanoid.steps

    def controls(self, offsets: np.ndarray) -> np.ndarray:
        """(candidates, steps, motors): the servos' targets with each candidate's offsets."""
        controls = np.tile(self.targets, (len(offsets), 1, 1))
        controls[..., self.searched] += offsets
        return controls

    @np.errstate(over="ignore")
    def sampled(self, first: np.ndarray, states: np.ndarray, sensors: np.ndarray) -> Rollouts:
        """The frames of MuJoCo's (candidates, steps, values) rollouts: states after each step, sensors before it."""
        every, nq = self.humanoid.steps_per_frame, self.humanoid.model.nq
        first = np.broadcast_to(first, (len(states), 1, len(first)))
        frames = np.hstack([first, states[:, every - 1 : -1 : every]], dtype=np.float32)
        _, qpos, qvel = np.split(frames, [1, 1 + nq], axis=-1)
        return Rollouts(qpos, qvel, sensors[:, ::every].astype(np.float32), sensors[..., -2:].astype(np.float32))

    def trajectory(self, rollouts: Rollouts) -> Trajectory:
        """The candidates' rollouts as the `Trajectory` that the losses compare with the reference."""
        com, soles, _ = np.split(rollouts.sensors, [3, 3 + 3 * len(SOLE_POINTS)], axis=-1)
        soles = soles.reshape(len(soles), -1, len(SOLE_POINTS), 3)
        is_cushioned, every = self.humanoid.preset.servo.cushion_m > 0, self.humanoid.steps_per_frame
        return Trajectory(
            qpos=rollouts.qpos[..., self.humanoid.qpos_columns],
            qvel=rollouts.qvel[..., self.humanoid.qvel_columns],
            com=com,
            soles=soles,
            contacts=faded_contacts(soles) if is_cushioned else counted_contacts(rollouts.foot_heights, every),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def residuals(self, trajectory: Trajectory) -> dict[str, np.ndarray]:
        """The weighted residuals by the name of their loss, bounded so that a diverged candidate has a cost too."""
        losses = residuals(trajectory, self.goal, self.humanoid.preset, self.humanoid.fps)
        # Unlike `clip`, `fmin` turns NaN into the bound.
        return {name: np.fmax(np.fmin(loss, MAX_RESIDUAL), -MAX_RESIDUAL) for name, loss in losses.items()}

    def costs(self, rollouts: Rollouts) -> np.ndarray:
        """(candidates,) the sum of the losses of each candidate."""
        losses = self.residuals(self.trajectory(rollouts))
        flat = np.hstack([loss.reshape(len(loss), -1) for loss in losses.values()], dtype=np.float32)
        return np.vecdot(flat, flat)

    def keep(self, solution: Solution, frames: int, attempts: int) -> WindowResult:
        """The first `frames` of the window, as the body performs them under a solution.

        Where that would hurl the body about, as only wild poses do, it stops dead and holds its pose instead.
        """
        state, offsets = solution
        steps = frames * self.humanoid.steps_per_frame
        controls = self.controls(offsets[None])[0, :steps]
        states = self.humanoid.perform(state, controls)
        if self.humanoid.is_thrashing(states):
            state = np.where(np.arange(len(state)) <= self.humanoid.model.nq, state, 0)
            controls = self.humanoid.holding(state, steps)
            states = self.humanoid.perform(state, controls)
        warm_start = np.zeros((len(offsets) - steps, len(DOF_NAMES)))
        warm_start[:, self.searched] = offsets[steps:]
        simulated = self.humanoid.steps - self._steps_before
        return WindowResult(controls, np.vstack([solution.state, states]), warm_start, simulated, attempts)
