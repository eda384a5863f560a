"""Gauss-Newton steps for the search, from a linear model of the residuals that its own candidates teach."""

import numpy as np

from rallyflow.physics.window import Window

G = dict(damp=np.array([0.01, 0.1, 0.5, 3, 20]) * 30, rate=1.0)


class Guide:
    def __init__(self, window: Window, generator: np.random.Generator) -> None:
        self._window, self._generator = window, generator
        self.best = np.zeros(window.unknowns)
        self._residuals = window.residuals(self.best[None])[0]
        self.costs = [self._residuals @ self._residuals]
        self._slopes = np.zeros((window.unknowns, len(self._residuals)))
        self._unused = np.empty((0, window.unknowns))

    def directions(self, count: int, size: int) -> np.ndarray:
        while len(self._unused) < count:
            turn = np.linalg.qr(self._generator.standard_normal((size, size)))[0]
            self._unused = np.vstack([self._unused, turn * np.sqrt(size)])
        drawn, self._unused = np.split(self._unused, [count])
        return drawn

    def step(self, candidates: np.ndarray, residuals: np.ndarray, mean: np.ndarray) -> np.ndarray:
        moves = candidates - self.best
        self._slopes += G["rate"] * np.linalg.pinv(moves) @ (residuals - self._residuals - moves @ self._slopes)
        values, vectors = np.linalg.eigh(self._slopes @ self._slopes.T)
        steps = (self._slopes @ self._residuals @ vectors / (values + G["damp"][:, None])) @ vectors.T
        trials = np.vstack([self.best - steps, mean])
        points = np.vstack([self.best, trials, candidates])
        outcomes = np.vstack([self._residuals, self._window.residuals(trials), residuals])
        costs = np.vecdot(outcomes, outcomes)
        index = costs.argmin()
        self.best, self._residuals = points[index], outcomes[index]
        self.costs.append(costs[index])
        G.setdefault("picks", []).append(min(index, len(trials) + 1))
        return self.best

    def stalled(self, patience: int, gain: float) -> bool:
        return len(self.costs) > patience and self.costs[-1] > (1 - gain) * self.costs[-1 - patience]
