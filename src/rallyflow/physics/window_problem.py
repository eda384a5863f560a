"""One window of the motion as a least-squares problem: offsets to the servos' targets in, residuals out."""

from dataclasses import dataclass

import numpy as np

from rallyflow.physics.body import DOF_NAMES, SOLE_POINTS
from rallyflow.physics.losses import Trajectory, counted_contacts, faded_contacts, residuals
from rallyflow.physics.simulator import Simulator

WARM_START_DECAY_S = 0.15
"""The time constant in seconds with which the previous window's offsets die away past its end."""
MAX_RESIDUAL = 1e3
"""The size to which residuals are clipped. Only a candidate that diverged has more."""


@dataclass(frozen=True)
class WindowResult:
    """The part of a searched window that is kept."""

    controls: np.ndarray
    """(steps, motors) the servos' target angles at each step, in radians."""
    states: np.ndarray
    """(steps, state): time, qpos and qvel after each step."""
    warm_start: np.ndarray
    """(steps, 28): the offsets found for the rest of the window, from which the next one starts."""
    steps: int
    """The number of steps that were simulated in the search of the window."""
    attempts: int
    """1 if the window was searched, and 0 if the body had fallen."""


class Window:
    """One window of the search, from a given state. A candidate is (steps, searched) offsets in radians."""

    def __init__(self, simulator: Simulator, start: int, stop: int, state: np.ndarray, warm_start: np.ndarray) -> None:
        self.simulator = simulator
        self.state = state
        # A body that leans on more than its feet balances with all its joints.
        searched = DOF_NAMES if simulator.supports[start : stop + 1].any() else simulator.preset.searched
        self.searched = np.array([DOF_NAMES.index(name) for name in searched])
        # Sensors are read before a step, so the last frame needs one step more.
        steps = (stop - start) * simulator.steps_per_frame + 1
        self.targets = simulator.targets(start, steps)
        steps_beyond = np.arange(1, steps - len(warm_start) + 1)
        decay = np.exp(-steps_beyond * simulator.preset.servo.step_s / WARM_START_DECAY_S)
        self.first_guess = np.vstack([warm_start, decay[:, None] * warm_start[-1]])[:, self.searched]
        self.goal = simulator.goal.cut(slice(start, stop + 1))
        self._steps_before = simulator.steps

    def controls(self, offsets: np.ndarray) -> np.ndarray:
        """(candidates, steps, motors): the servos' targets with each candidate's offsets."""
        controls = np.tile(self.targets, (len(offsets), 1, 1))
        controls[..., self.searched] += offsets
        return controls

    @np.errstate(over="ignore")
    def trajectory(self, states: np.ndarray, sensors: np.ndarray) -> Trajectory:
        """What the losses compare, in single precision, from (candidates, steps, values) as a rollout gives them."""
        every = self.simulator.steps_per_frame
        first = np.broadcast_to(self.state, (len(states), 1, len(self.state)))
        states = np.hstack([first, states[:, every - 1 : -1 : every]], dtype=np.float32)
        com, soles, _ = np.split(sensors[:, ::every].astype(np.float32), [3, 3 + 3 * len(SOLE_POINTS)], axis=-1)
        soles = soles.reshape(len(states), -1, len(SOLE_POINTS), 3)
        is_cushioned = self.simulator.preset.servo.cushion_m > 0
        return Trajectory(
            qpos=states[..., 1 + self.simulator.qpos_columns],
            qvel=states[..., 1 + self.simulator.model.nq + self.simulator.qvel_columns],
            com=com,
            soles=soles,
            contacts=faded_contacts(soles) if is_cushioned else counted_contacts(sensors[..., -2:], every),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def residuals(self, trajectory: Trajectory) -> dict[str, np.ndarray]:
        """The weighted residuals by the name of their loss, bounded so that a diverged candidate has a cost too."""
        losses = residuals(trajectory, self.goal, self.simulator.preset, self.simulator.fps)
        # Unlike `clip`, `fmin` turns NaN into the bound.
        return {name: np.fmax(np.fmin(loss, MAX_RESIDUAL), -MAX_RESIDUAL) for name, loss in losses.items()}

    def costs(self, offsets: np.ndarray) -> np.ndarray:
        """(candidates,) the sum of the losses of each candidate."""
        losses = self.residuals(self.trajectory(*self.simulator.roll_out(self.state, self.controls(offsets))))
        flat = np.hstack([loss.reshape(len(offsets), -1) for loss in losses.values()], dtype=np.float32)
        return np.vecdot(flat, flat)

    def keep(self, offsets: np.ndarray, frames: int, attempts: int) -> WindowResult:
        """The first `frames` of the window, as the body performs them with these offsets.

        Where that would hurl the body about, as only wild poses do, it stops dead and holds its pose instead.
        """
        steps = frames * self.simulator.steps_per_frame
        controls = self.controls(offsets[None])[:, :steps]
        states, _ = self.simulator.roll_out(self.state, controls)
        if self.simulator.is_thrashing(states[0]):
            at_rest = np.where(np.arange(len(self.state)) <= self.simulator.model.nq, self.state, 0)
            controls = self.simulator.holding(at_rest, steps)[None]
            states, _ = self.simulator.roll_out(at_rest, controls)
        warm_start = np.zeros((len(offsets) - steps, len(DOF_NAMES)))
        warm_start[:, self.searched] = offsets[steps:]
        simulated = self.simulator.steps - self._steps_before
        return WindowResult(controls[0], states[0], warm_start, simulated, attempts)
