"""One window of the motion as a problem for the search: spline coefficients in, residuals out."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from rallyflow.physics.angles import QPOS
from rallyflow.physics.losses import Trace, residuals
from rallyflow.physics.simulator import Simulator

FADE_S = 0.15
"""Past the end of the last window, its offsets die away with this time constant."""


@dataclass(frozen=True)
class Stretch:
    """What is kept of a window."""

    controls: np.ndarray
    """(steps, 28)"""
    states: np.ndarray
    """(steps, 78): time, position and velocity after each step."""
    ahead: np.ndarray
    """(steps, searched): the offsets found for the rest of the window, from which the next one starts."""
    steps: int
    """How many were simulated in the search for it."""


class Window:
    def __init__(self, simulator: Simulator, start: int, stop: int, state: np.ndarray, inherited: np.ndarray) -> None:
        self.simulator, self.state = simulator, state
        # Sensors are read before a step, so the last frame needs one step more.
        steps = (stop - start) * simulator.substeps + 1
        self._targets = simulator.targets(start, steps)
        self._basis = spline_basis(steps, simulator.preset.knots)
        fade = np.exp(-np.arange(1, steps - len(inherited) + 1) * simulator.preset.servo.step_s / FADE_S)
        self._warm = np.vstack([inherited, fade[:, None] * inherited[-1]])
        self._goal = simulator.goal.frames(slice(start, stop + 1))
        self._contacts = simulator.contacts[start : stop + 1]
        self._steps_before = simulator.steps

    @property
    def unknowns(self) -> int:
        return self._basis.shape[1] * len(self.simulator.searched)

    def terms(self, candidates: np.ndarray) -> dict[str, np.ndarray]:
        """The weighted residuals of (candidates, unknowns), by loss."""
        simulator, every = self.simulator, self.simulator.substeps
        offsets = self._offsets(candidates)
        states, sensors = simulator.roll_out(self.state, self._controls(offsets))
        first = np.broadcast_to(self.state, (len(states), 1, len(self.state)))
        states = np.hstack([first, states[:, every - 1 : -1 : every]], dtype=np.float32)
        sensors = sensors[:, ::every].astype(np.float32)
        soles = sensors[..., 3:].reshape(len(states), -1, 4, 3)
        trace = Trace(states[..., 1 : 1 + QPOS], states[..., 1 + QPOS :], sensors[..., :3], soles)
        terms = residuals(trace, self._goal, self._contacts, simulator.preset, simulator.fps)
        return terms | {"effort": np.sqrt(simulator.preset.weights.effort) * offsets[:, ::every]}

    def residuals(self, candidates: np.ndarray) -> np.ndarray:
        """(candidates, residuals), whose squares sum to the cost."""
        terms = [term.reshape(len(candidates), -1) for term in self.terms(candidates).values()]
        return np.hstack(terms, dtype=np.float32)

    def keep(self, candidate: np.ndarray, frames: int) -> Stretch:
        """The first `frames` of the window, as this candidate performs them."""
        steps, offsets = frames * self.simulator.substeps, self._offsets(candidate[None])
        controls = self._controls(offsets)[:, :steps]
        states, _ = self.simulator.roll_out(self.state, controls)
        return Stretch(controls[0], states[0], offsets[0, steps:], self.simulator.steps - self._steps_before)

    def _offsets(self, candidates: np.ndarray) -> np.ndarray:
        """(candidates, steps, searched) radians"""
        coefficients = candidates.reshape(len(candidates), self._basis.shape[1], -1)
        limit = self.simulator.preset.max_offset
        return np.clip(self._warm + self._basis @ coefficients, -limit, limit)

    def _controls(self, offsets: np.ndarray) -> np.ndarray:
        controls = np.tile(self._targets, (len(offsets), 1, 1))
        controls[..., self.simulator.searched] += offsets
        return controls


def spline_basis(steps: int, knots: int) -> np.ndarray:
    """(steps, knots): a clamped cubic B-spline with evenly spaced knots."""
    inner = np.linspace(0, 1, knots - 2)
    return BSpline.design_matrix(np.linspace(0, 1, steps), np.pad(inner, 3, mode="edge"), 3).toarray()
