"""A robust Levenberg-Marquardt solver for fitting the ball's flight: a small problem of pixel errors and priors.

SciPy's solvers find the same flights in about three times the CPU time, by `python -m benchmarks shots.solvers`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

POINT_TAILS = 5.0
"""Degrees of freedom of the Student's t that a ball detection's error follows: a false one then pulls little."""
MEDIAN_RADIUS = 1.177
"""The median length of a 2D vector of independent standard normal errors."""
FIRST_DAMPING = 1e-6
MAX_DAMPING = 1.0
"""The largest Levenberg-Marquardt damping, as a share of the diagonal. A step that needs more is at a kink."""
MAX_STEPS = 25
CONVERGED = 0.1
"""The convergence tolerance: the least fall in negative log-likelihood that is worth another solver step."""


@dataclass(frozen=True)
class Residuals:
    """A flight fit's residuals in standard deviations. The last axis has each one's value, then its Jacobian row."""

    points: np.ndarray
    """(points, 2, 1 + unknowns) each ball detection's residual in x and y, with its derivative by each unknown."""
    priors: np.ndarray
    """(priors, 1 + unknowns) each prior's residual, with its derivative by each unknown."""
    tails: np.ndarray
    """(priors,) the degrees of freedom of each prior's Student's t distribution."""

    @property
    def squares(self) -> np.ndarray:
        """(points,) the squared length of each ball detection's residual, in standard deviations."""
        return self.points[:, 0, 0] ** 2 + self.points[:, 1, 0] ** 2

    @property
    def prior_cost(self) -> float:
        """The negative log-likelihood of the priors, from 0 where all are met."""
        return float((self.tails + 1) / 2 @ np.log1p(self.priors[:, 0] ** 2 / self.tails))

    def cost(self, variance: float) -> float:
        """The negative log-likelihood of the priors and the ball detections, whose residuals have this variance."""
        return self.prior_cost + float(point_costs(self.squares / variance).sum())

    def normal_equations(self, variance: float) -> tuple[np.ndarray, np.ndarray]:
        """The Gauss-Newton matrix and the gradient. Each residual weighs by how little it looks like an outlier."""
        point_weights = np.sqrt((POINT_TAILS + 2) / (POINT_TAILS * variance + self.squares))
        prior_weights = np.sqrt((self.tails + 1) / (self.tails + self.priors[:, 0] ** 2))
        points = (self.points * point_weights[:, None, None]).reshape(-1, self.priors.shape[1])
        priors = self.priors * prior_weights[:, None]
        product = points.T @ points + priors.T @ priors
        return product[1:, 1:], product[1:, 0]


@dataclass(frozen=True)
class Solution:
    unknowns: np.ndarray
    information: np.ndarray
    """The fit's information matrix: the inverse of the unknowns' covariance."""
    residuals: Residuals


def point_costs(squares: np.ndarray) -> np.ndarray:
    """The Student's t negative log-likelihoods of residuals with these squared lengths, in standard deviations."""
    return (POINT_TAILS + 2) / 2 * np.log1p(squares / POINT_TAILS)


@np.errstate(all="ignore")
def solve(residuals_at: Callable[[np.ndarray], Residuals], unknowns: np.ndarray) -> Solution | None:
    """Solve a robust least-squares problem from a first guess; None where its residuals are not finite there.

    While the fit is further from most points than their noise, their distance stands for it. Otherwise all would look
    like outliers at the start.
    """
    residuals, damping = residuals_at(unknowns), FIRST_DAMPING
    for _ in range(MAX_STEPS):
        variance = max(1.0, np.sort(residuals.squares)[len(residuals.points) // 2] / MEDIAN_RADIUS**2)
        normal, gradient = residuals.normal_equations(variance)
        if not np.isfinite(normal.sum() + gradient.sum()):
            return None
        step = np.linalg.solve(normal + np.diag(damping * normal.diagonal()), -gradient)
        if -step @ gradient / 2 < CONVERGED or damping > MAX_DAMPING:
            break
        trial = residuals_at(unknowns + step)
        if trial.cost(variance) < residuals.cost(variance):
            unknowns, residuals, damping = unknowns + step, trial, damping / 10
        else:
            damping = max(30 * damping, 30 * FIRST_DAMPING)
    return Solution(unknowns, normal, residuals)
