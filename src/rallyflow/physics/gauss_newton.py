"""Gauss-Newton steps on a sum of squares that has no derivatives: its Jacobian is fitted to samples.

A balancing body is an unstable plant: some changes to its targets matter very much more than others. Ranking
candidates, as CMA-ES does, is a slow way to learn which. Their residuals show it once each direction has been tried.
"""

from collections.abc import Callable

import numpy as np

DAMPINGS = np.array([[2], [15], [150]])
"""Levenberg-Marquardt's, in cost per squared radian. One step is tried for each, from the longest to the shortest."""
STEPS = 2
"""The most that are taken from one generation of samples."""
RIDGE = 1e-4
"""Squared radians. A direction in which the samples moved less than this leaves the Jacobian as it is."""


class GaussNewton:
    """The best point so far, which starts at zero, and the Jacobian around it."""

    def __init__(self, residuals_of: Callable[[np.ndarray], np.ndarray], unknowns: int) -> None:
        """`residuals_of` takes (points, unknowns) to (points, residuals)."""
        self._residuals_of = residuals_of
        self.best = np.zeros(unknowns)
        self._residuals = residuals_of(self.best[None])[0]
        # Transposed: a row for each unknown.
        self._jacobian = np.zeros((unknowns, len(self._residuals)), np.float32)

    @property
    def cost(self) -> float:
        return float(self._residuals @ self._residuals)

    def step(self, moves: np.ndarray) -> None:
        """Try (samples, unknowns) moves from `best`, fit the Jacobian to them, and go to the best of all trials."""
        samples = self.best + moves
        sampled = self._residuals_of(samples)
        self._update_jacobian(moves, sampled - self._residuals)
        curvatures, axes = self.curvatures()
        for _ in range(STEPS):
            trials = self.best - (self._jacobian @ self._residuals @ axes / (curvatures + DAMPINGS)) @ axes.T
            if not self._take_best(np.vstack([trials, samples]), np.vstack([self._residuals_of(trials), sampled])):
                break

    def curvatures(self) -> tuple[np.ndarray, np.ndarray]:
        """How fast the cost grows along each of its principal axes, and those axes as columns."""
        curvatures, axes = np.linalg.eigh(self._jacobian @ self._jacobian.T)
        return np.abs(curvatures), axes

    def _take_best(self, points: np.ndarray, residuals: np.ndarray) -> bool:
        """Whether one of these points was better than `best`, and so has replaced it."""
        costs = np.vecdot(residuals, residuals)
        is_better = bool(costs.min() < self.cost)
        if is_better:
            self.best, self._residuals = points[costs.argmin()], residuals[costs.argmin()]
        return is_better

    def _update_jacobian(self, moves: np.ndarray, changes: np.ndarray) -> None:
        """Broyden's update: the least change to the Jacobian that explains these changes of the residuals."""
        pseudo_inverse = np.linalg.solve(moves @ moves.T + RIDGE * np.eye(len(moves)), moves).T
        unexplained = changes - moves.astype(np.float32) @ self._jacobian
        self._jacobian += pseudo_inverse.astype(np.float32) @ unexplained


class OrthogonalSampler:
    """Samples as long as normal ones, but at right angles, so that each adds a new direction to the Jacobian."""

    def __init__(self, generator: np.random.Generator, size: int) -> None:
        self._generator = generator
        self._unused = np.empty((0, size))

    def __call__(self, count: int, size: int) -> np.ndarray:
        while len(self._unused) < count:
            axes = np.linalg.qr(self._generator.standard_normal((size, size))).Q
            self._unused = np.vstack([self._unused, axes * np.sqrt(size)])
        drawn, self._unused = np.split(self._unused, [count])
        return drawn
