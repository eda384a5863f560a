"""The linear-quadratic regulator (LQR): the best change to a sequence of controls, under linear dynamics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

HELD = 1e6
"""The damping given to a control that is at its limit: so large that the regulator leaves it there."""


class Policy(NamedTuple):
    """An LQR policy: each stage's controls change by `steps`, and by `gains` times the change of its first state."""

    steps: np.ndarray
    """(stages, controls) the feedforward change to each stage's controls."""
    gains: np.ndarray
    """(stages, controls, state) the feedback gains of each stage."""
    start: np.ndarray
    """(state,) the policy's change to the initial state."""
    saving: float
    """The fall in cost that the linear model predicts under the policy."""


class Regulator:
    """An LQR problem: squared residuals summed over stages, each of which takes a state and controls to the next."""

    def __init__(self, dynamics: np.ndarray, jacobians: np.ndarray, residuals: np.ndarray) -> None:
        """Set up the LQR problem. `dynamics` and `jacobians` are the derivatives of each stage's end and residuals.

        Both are by its first state and then its controls.
        """
        self._dynamics = dynamics
        self._hessians = jacobians.mT @ jacobians
        self._gradients = np.vecmat(residuals, jacobians)

    def solve(self, damping: float, at_limit: np.ndarray, free: Sequence[int] = ()) -> Policy:
        """The policy of the least cost, by Riccati's recursion, if a squared change of a control costs `damping`.

        `at_limit` is (stages, controls): 1 where a control cannot rise, -1 where it cannot fall, and else 0.
        `free` has the indices of the very first state's values that may change too, as controls do.
        """
        size = self._dynamics.shape[1]
        steps, gains, saving = np.empty(at_limit.shape), np.empty((*at_limit.shape, size)), 0.0
        future_hessian, future_gradient = np.zeros((size, size)), np.zeros(size)
        for stage, dynamics in reversed(list(enumerate(self._dynamics))):
            hessian = self._hessians[stage] + dynamics.T @ (future_hessian @ dynamics)
            gradient = self._gradients[stage] + future_gradient @ dynamics
            dampings = np.where(at_limit[stage] * gradient[size:] < 0, HELD, damping)
            compliance = np.linalg.inv(hessian[size:, size:] + np.diag(dampings))
            steps[stage], gains[stage] = -compliance @ gradient[size:], -compliance @ hessian[size:, :size]
            saving -= gradient[size:] @ steps[stage]
            future_hessian = hessian[:size, :size] + hessian[:size, size:] @ gains[stage]
            future_hessian = (future_hessian + future_hessian.T) / 2
            future_gradient = gradient[:size] + hessian[:size, size:] @ steps[stage]
        start, free = np.zeros(size), list(free)
        start[free] = -np.linalg.solve(
            future_hessian[free][:, free] + damping * np.eye(len(free)), future_gradient[free]
        )
        return Policy(steps, gains, start, saving - float(future_gradient @ start))
