"""The `fast` search of one window: iterative LQR, with one offset for each frame and searched angle.

A balancing body is an unstable plant, so a step that is tried blindly soon leaves the range of any linear model. Here
each is tried under the regulator's feedback, which holds the body near the path that the model foresaw. What the
feedback did becomes part of the offsets, so they alone reproduce the motion.

A motion's first frames tell its first velocity badly, so the first window fits the root's linear velocity as well.
It may change that only by as much as the reference's own changes soon after, so a still body gets no push.
"""

from dataclasses import dataclass

import mujoco
import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.physics.linearisation import Linearisation
from rallyflow.physics.loss_derivatives import residual_jacobians
from rallyflow.physics.losses import Trajectory
from rallyflow.physics.regulator import Policy, Regulator
from rallyflow.physics.window_problem import MAX_RESIDUAL, Solution, Window

FIRST_DAMPING = 10.0
"""Levenberg-Marquardt's damping at the start of a window, in cost per squared radian."""
LEAST_DAMPING = 3.0
"""The least Levenberg-Marquardt damping. Bolder steps lead vigorous motions into worse minima."""
STEP_SHARES = {1.0: 1 / 3, 0.5: 1.0, 0.2: 2.0}
"""The step sizes of the line search, as shares of a full step, each with the factor on the damping if it is taken."""
FAILED_DAMPINGS = (1, 8)
"""The factors on the Levenberg-Marquardt damping that are tried in turn, until one gives a step that cuts the cost."""
MIN_RELATIVE_GAIN = 0.02
"""The share by which an iteration must cut the cost, for the search to go on."""
MIN_ABSOLUTE_GAIN = 0.02
"""The least absolute fall in cost for the search to go on: about what 7 mm of error in the centre of mass costs."""
START_FRAMES = 10
"""The first frames of a reference, whose velocities show how far off its very first velocity may be."""
STRAYING_M = 0.04
"""Metres of error in the centre of mass from which a window is given up only after two poor iterations in a row."""


@dataclass(frozen=True)
class Trial:
    """One rollout of a window under a set of offsets to the servos' targets, with its residuals and cost."""

    offsets: np.ndarray
    """(frames - 1, searched) the offsets to the servos' targets in each frame, in radians."""
    states: np.ndarray
    """(steps, state) the body's state before each step."""
    contacts: np.ndarray
    """(frames - 1, steps in a frame) the number of floor contacts at each simulation step."""
    trajectory: Trajectory
    residuals: dict[str, np.ndarray]
    """The (frames - 1, residuals) weighted residuals of each loss, by its name."""
    cost: float


def descend(window: Window, is_patient: bool = True) -> Solution:
    """The best solution of a window that iterative LQR finds before it stalls or runs out of iterations."""
    search = Search(window)
    best, damping, stalls = search.first_trial(), FIRST_DAMPING, 0
    for _ in range(window.humanoid.preset.iterations):
        cost = best.cost
        best, damping = search.improve(best, damping)
        stalls = stalls + 1 if best.cost > (1 - MIN_RELATIVE_GAIN) * cost - MIN_ABSOLUTE_GAIN else 0
        is_straying = length(best.trajectory.com - window.goal.com).max() > STRAYING_M
        if stalls > (is_patient and is_straying):
            break
    return Solution(best.states[0], search.at_each_step(best.offsets))


class Search:
    """The iterative LQR of one window: its rollouts, linearisations and line searches."""

    def __init__(self, window: Window) -> None:
        self._window, self._humanoid = window, window.humanoid
        self._model, self._data = window.humanoid.model, mujoco.MjData(window.humanoid.model)
        self._every = window.humanoid.steps_per_frame
        self._linearisation = Linearisation(self._model, window.searched)
        self._free = range(self._model.nv, self._model.nv + 3) if window.is_first else ()
        self._most_push = np.abs(window.goal.qvel[:START_FRAMES, :3] - window.goal.qvel[0, :3]).max(axis=0)

    def first_trial(self) -> Trial:
        return self.roll_out(self._window.state, self._window.first_guess[: -1 : self._every])

    def at_each_step(self, offsets: np.ndarray) -> np.ndarray:
        """(steps, searched) the offsets at each simulation step, from those of each frame."""
        return np.vstack([offsets.repeat(self._every, axis=0), offsets[-1]])

    def improve(self, trial: Trial, damping: float) -> tuple[Trial, float]:
        """Take one iteration of LQR. It gives a rollout of less cost, or else `trial`, and the next damping."""
        # A trial that diverged has no derivatives.
        if trial.cost < MAX_RESIDUAL**2:
            regulator = self.regulator(trial)
            at_limit = np.trunc(trial.offsets / self._humanoid.preset.max_offset)
            for factor in FAILED_DAMPINGS:
                best, share = self._search_line(trial, regulator.solve(factor * damping, at_limit, self._free))
                if best is not trial:
                    return best, max(LEAST_DAMPING, factor * damping * STEP_SHARES[share])
        return trial, damping * FAILED_DAMPINGS[-1] ** 2

    def regulator(self, trial: Trial) -> Regulator:
        """The window's linear-quadratic problem, linearised about a rollout."""
        window, evaluations = self._window, self._linearisation.evaluations
        [controls] = window.controls(self.at_each_step(trial.offsets)[None])
        dynamics = self._linearisation.of_frames(trial.states, controls, trial.contacts)
        self._humanoid.steps += self._linearisation.evaluations - evaluations
        qpos = trial.states[:: self._every, 1 : 1 + self._model.nq]
        jacobians = residual_jacobians(window, qpos, trial.trajectory, dynamics)
        size, causes = dynamics.shape[1:]
        effort = np.sqrt(self._humanoid.preset.weights.effort) * np.eye(causes)[size:]
        jacobians["effort"] = np.broadcast_to(effort, (len(dynamics), *effort.shape))
        residuals = np.hstack([trial.residuals[name] for name in jacobians])
        return Regulator(dynamics, np.hstack(list(jacobians.values())), residuals)

    def roll_out(
        self, first: np.ndarray, offsets: np.ndarray, feedback: tuple[np.ndarray, Trial] | None = None
    ) -> Trial:
        """Simulate the window from state `first` under `offsets`. `feedback` is LQR's gains and nominal rollout."""
        model, data, window, limit = self._model, self._data, self._window, self._humanoid.preset.max_offset
        offsets, controls, steps = offsets.copy(), window.targets.copy(), len(window.targets)
        states, sensors = np.empty((steps + 1, len(window.state))), np.empty((steps, model.nsensordata))
        contacts, states[0] = np.empty(steps, int), first
        mujoco.mj_setState(model, data, first, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        data.qacc_warmstart = 0
        for step in range(steps):
            frame, phase = divmod(step, self._every)
            if phase == 0 and frame < len(offsets):
                if feedback:
                    gains, planned = feedback
                    offsets[frame] += gains[frame] @ self._change(planned.states[step], states[step])
                offsets[frame] = offsets[frame].clip(-limit, limit)
                controls[step : step + self._every, window.searched] += offsets[frame]
            data.ctrl = controls[step]
            mujoco.mj_step(model, data)
            mujoco.mj_getState(model, data, states[step + 1], mujoco.mjtState.mjSTATE_FULLPHYSICS)
            sensors[step], contacts[step] = data.sensordata, data.ncon
        self._humanoid.steps += steps
        trajectory = window.trajectory(window.sampled(first, states[None, 1:], sensors[None]))
        residuals = self._by_frame(window.residuals(trajectory), offsets)
        cost = float(np.square(np.hstack(list(residuals.values()))).sum())
        return Trial(offsets, states[:-1], contacts[:-1].reshape(len(offsets), -1), trajectory, residuals, cost)

    def _search_line(self, trial: Trial, policy: Policy) -> tuple[Trial, float]:
        """Line search: the best rollout along a policy's step, and its step size. Half the expected saving ends it."""
        best, best_share = trial, 0.0
        for share in STEP_SHARES:
            first = self._pushed(trial.states[0], share * policy.start)
            tried = self.roll_out(first, trial.offsets + share * policy.steps, (policy.gains, trial))
            if tried.cost < best.cost:
                best, best_share = tried, share
                if trial.cost - best.cost > policy.saving * share * (2 - share) / 2:
                    break
            elif best is not trial:
                break
        return best, best_share

    def _pushed(self, first: np.ndarray, change: np.ndarray) -> np.ndarray:
        """A window's first state with a (2 nv,) change to the root's linear velocity, as far as that may change."""
        root, state = slice(-self._model.nv, 3 - self._model.nv), self._window.state.copy()
        state[root] += np.clip(first[root] + change[root] - state[root], -self._most_push, self._most_push)
        return state

    def _change(self, planned: np.ndarray, state: np.ndarray) -> np.ndarray:
        """(2 nv,) the change of positions and velocities from one state to another."""
        nq, nv = self._model.nq, self._model.nv
        change = state[-2 * nv :] - planned[-2 * nv :]
        mujoco.mj_differentiatePos(self._model, change[:nv], 1, planned[1 : 1 + nq], state[1 : 1 + nq])
        return change

    def _by_frame(self, losses: dict[str, np.ndarray], offsets: np.ndarray) -> dict[str, np.ndarray]:
        """One candidate's residuals with a row for each frame, and those of its effort. Balance is the last frame's."""
        balance = np.vstack([np.zeros((len(offsets) - 1, 2)), losses["balance"]])
        effort = np.sqrt(self._humanoid.preset.weights.effort) * offsets
        losses = losses | {"balance": balance, "effort": effort}
        return {name: loss.reshape(len(offsets), -1) for name, loss in losses.items()}
