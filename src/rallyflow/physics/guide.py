"""Gauss-Newton steps for the search, from a linear model of the residuals that its own candidates teach.

A balancing body is an unstable plant: some changes to its targets matter very much more than others. Ranking
candidates is a slow way to learn which. Their residuals show it in two generations.
"""

import numpy as np

from rallyflow.physics.window import Window

DAMPINGS = np.array([[0.3], [3], [15], [90], [600]])
"""Levenberg-Marquardt's, in cost per squared radian. One step is tried for each, from bold to careful."""
RIDGE = 1e-4
"""Squared radians. A direction in which the candidates moved less than this teaches nothing."""
PATIENCE = 3
"""Generations without a gain that end a search. It takes two to try every direction."""
GAIN_SHARE, GAIN_COST = 0.04, 0.02
"""A gain is this share of the cost, and this much besides: about what 7 mm of error in the centre of mass costs."""


class Guide:
    def __init__(self, window: Window, generator: np.random.Generator) -> None:
        self._window, self._generator = window, generator
        self.best = np.zeros(window.unknowns)
        self._residuals = window.residuals(self.best[None])[0]
        self._costs = [self._residuals @ self._residuals]
        self._slopes = np.zeros((window.unknowns, len(self._residuals)), np.float32)
        self._untried = np.empty((0, window.unknowns))

    @property
    def stalled(self) -> bool:
        costs = self._costs
        return len(costs) > PATIENCE and costs[-1] > (1 - GAIN_SHARE) * costs[-1 - PATIENCE] - GAIN_COST

    def directions(self, count: int, size: int) -> np.ndarray:
        """In place of normal samples: as long as those, but at right angles, so that each one teaches something new."""
        while len(self._untried) < count:
            axes = np.linalg.qr(self._generator.standard_normal((size, size))).Q
            self._untried = np.vstack([self._untried, axes * np.sqrt(size)])
        drawn, self._untried = np.split(self._untried, [count])
        return drawn

    def advance(self, candidates: np.ndarray, residuals: np.ndarray, mean: np.ndarray) -> None:
        """Learn from a generation, then move `best` to the best of it, the strategy's new mean and our own steps."""
        self._learn(candidates - self.best, residuals - self._residuals)
        trials = np.vstack([self.best - self._steps(), mean])
        points = np.vstack([self.best, trials, candidates])
        outcomes = np.vstack([self._residuals, self._window.residuals(trials), residuals])
        costs = np.vecdot(outcomes, outcomes)
        self.best, self._residuals = points[costs.argmin()], outcomes[costs.argmin()]
        self._costs.append(costs.min())

    def _learn(self, moves: np.ndarray, changes: np.ndarray) -> None:
        """Broyden's update: the least change to the slopes that explains these moves."""
        inverse = np.linalg.solve(moves @ moves.T + RIDGE * np.eye(len(moves)), moves).T
        self._slopes += inverse.astype(np.float32) @ (changes - moves.astype(np.float32) @ self._slopes)

    def _steps(self) -> np.ndarray:
        curvatures, axes = np.linalg.eigh(self._slopes @ self._slopes.T)
        return (self._slopes @ self._residuals @ axes / (np.abs(curvatures) + DAMPINGS)) @ axes.T
