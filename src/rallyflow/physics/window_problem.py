"""One window of the motion as a least-squares problem: spline coefficients in, residuals out."""

from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from rallyflow.geometry.vectors import length
from rallyflow.physics.body import DOF_NAMES, SOLE_POINTS
from rallyflow.physics.losses import Trajectory, counted_contacts, faded_contacts, residuals
from rallyflow.physics.simulator import Simulator

WARM_START_DECAY_S = 0.15
"""Past the end of the previous window, its offsets die away with this time constant."""
MAX_RESIDUAL = 1e3
"""Only a candidate that diverged has more."""
FINE_KNOTS = 11
"""Of a window that is searched again: one for every 0.1 s, which is as long as a sprinter's foot is down."""


@dataclass(frozen=True)
class WindowResult:
    """The part of a searched window that is kept."""

    controls: np.ndarray
    """(steps, motors) radians."""
    states: np.ndarray
    """(steps, state): time, qpos and qvel after each step."""
    warm_start: np.ndarray
    """(steps, 28): the offsets found for the rest of the window, from which the next one starts."""
    steps: int
    """How many were simulated in the search for it."""
    attempts: int
    """How many searches were made of it."""


class Window:
    """Frames `start` to `stop`, from a given state. A candidate is a B-spline of offsets to the servos' targets."""

    def __init__(self, simulator: Simulator, start: int, stop: int, state: np.ndarray, warm_start: np.ndarray) -> None:
        self.simulator = simulator
        self._state = state
        # A body that leans on more than its feet balances with all its joints.
        searched = DOF_NAMES if simulator.supports[start : stop + 1].any() else simulator.preset.searched
        self._searched = [DOF_NAMES.index(name) for name in searched]
        # Sensors are read before a step, so the last frame needs one step more.
        steps = (stop - start) * simulator.steps_per_frame + 1
        self._targets = simulator.targets(start, steps)
        self._basis = spline_basis(steps, simulator.preset.knots)
        steps_beyond = np.arange(1, steps - len(warm_start) + 1)
        decay = np.exp(-steps_beyond * simulator.preset.servo.step_s / WARM_START_DECAY_S)
        self._warm_start = np.vstack([warm_start, decay[:, None] * warm_start[-1]])[:, self._searched]
        self._goal = simulator.goal.cut(slice(start, stop + 1))
        self._steps_before = simulator.steps

    @property
    def unknowns(self) -> int:
        return self._basis.shape[1] * len(self._searched)

    def residuals_by_loss(self, candidates: np.ndarray) -> dict[str, np.ndarray]:
        """The weighted residuals of (candidates, unknowns), by the name of their loss."""
        simulator = self.simulator
        offsets = self._offsets(candidates)
        losses = residuals(self._simulate(offsets), self._goal, simulator.preset, simulator.fps)
        effort = np.sqrt(simulator.preset.weights.effort) * offsets[:, :: simulator.steps_per_frame]
        return losses | {"effort": effort}

    def residuals(self, candidates: np.ndarray) -> np.ndarray:
        """(candidates, residuals), whose squares sum to the cost."""
        losses = [loss.reshape(len(candidates), -1) for loss in self.residuals_by_loss(candidates).values()]
        return np.clip(
            np.nan_to_num(np.hstack(losses, dtype=np.float32), nan=MAX_RESIDUAL), -MAX_RESIDUAL, MAX_RESIDUAL
        )

    def com_error_m(self, candidate: np.ndarray) -> float:
        """The furthest that this candidate's centre of mass gets from the reference's."""
        return float(length(self._simulate(self._offsets(candidate[None])).com - self._goal.com).max())

    def refined(self, candidate: np.ndarray) -> "Window":
        """The same window with finer knots, in which zero stands for this candidate."""
        window = copy(self)
        window._warm_start = self._offsets(candidate[None])[0]
        window._basis = spline_basis(len(self._basis), FINE_KNOTS)
        return window

    def keep(self, candidate: np.ndarray, frames: int, attempts: int) -> WindowResult:
        """The first `frames` of the window, as this candidate performs them.

        Where that would hurl the body about, as only wild poses do, it stops dead and holds its pose instead.
        """
        steps = frames * self.simulator.steps_per_frame
        offsets = self._offsets(candidate[None])
        controls = self._controls(offsets)[:, :steps]
        states, _ = self.simulator.roll_out(self._state, controls)
        if self.simulator.is_thrashing(states[0]):
            at_rest = np.where(np.arange(len(self._state)) <= self.simulator.model.nq, self._state, 0)
            controls = self.simulator.holding(at_rest, steps)[None]
            states, _ = self.simulator.roll_out(at_rest, controls)
        warm_start = np.zeros((offsets.shape[1] - steps, len(DOF_NAMES)))
        warm_start[:, self._searched] = offsets[0, steps:]
        simulated = self.simulator.steps - self._steps_before
        return WindowResult(controls[0], states[0], warm_start, simulated, attempts)

    def _simulate(self, offsets: np.ndarray) -> Trajectory:
        """Each candidate's trajectory at the window's frames, in single precision."""
        every = self.simulator.steps_per_frame
        states, sensors = self.simulator.roll_out(self._state, self._controls(offsets))
        first = np.broadcast_to(self._state, (len(states), 1, len(self._state)))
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

    def _offsets(self, candidates: np.ndarray) -> np.ndarray:
        """(candidates, steps, searched) radians."""
        coefficients = candidates.reshape(len(candidates), self._basis.shape[1], -1)
        limit = self.simulator.preset.max_offset
        return np.clip(self._warm_start + self._basis @ coefficients, -limit, limit)

    def _controls(self, offsets: np.ndarray) -> np.ndarray:
        controls = np.tile(self._targets, (len(offsets), 1, 1))
        controls[..., self._searched] += offsets
        return controls


class WindowSolution(NamedTuple):
    """What a search found, and in which form of the window."""

    window: Window
    candidate: np.ndarray
    attempts: int


def spline_basis(steps: int, knots: int) -> np.ndarray:
    """(steps, knots): a clamped cubic B-spline with evenly spaced knots."""
    inner = np.linspace(0, 1, knots - 2)
    return BSpline.design_matrix(np.linspace(0, 1, steps), np.pad(inner, 3, mode="edge"), 3).toarray()
