"""The search of one window: CMA-ES over its spline coefficients, with Gauss-Newton steps in the `fast` preset.

A balancing body is an unstable plant: some changes to its targets matter very much more than others. Ranking
candidates, as CMA-ES does, is a slow way to learn which. A Jacobian fitted to their residuals shows it in two
generations.
"""

from collections.abc import Callable

import cma
import numpy as np

from rallyflow.physics.window_problem import Window

DAMPINGS = np.array([[0.3], [3], [15], [90], [600]])
"""Levenberg-Marquardt's, in cost per squared radian. One step is tried for each, from the longest to the shortest."""
RIDGE = 1e-4
"""Squared radians. A direction in which the candidates moved less than this leaves the Jacobian as it is."""
PATIENCE = 3
"""Generations without a gain that end a search. It takes two to try every direction."""
MIN_RELATIVE_GAIN = 0.04
"""The share by which the cost must fall to count as a gain."""
MIN_ABSOLUTE_GAIN = 0.02
"""By how much it must fall besides: about what 7 mm of error in the centre of mass costs."""

Sampler = Callable[[int, int], np.ndarray]
"""Gives (count, size) standard normal samples, or a stand-in for them."""


def search(window: Window, generator: np.random.Generator) -> tuple[np.ndarray, int]:
    """(unknowns,) the spline coefficients of the least cost that was found."""
    if window.simulator.preset.accelerated:
        return _search_with_gauss_newton(window, generator), 1
    strategy = _cma_es(window, lambda count, size: generator.standard_normal((count, size)))
    for _ in range(window.simulator.preset.iterations):
        _run_generation(strategy, window)
    return strategy.best.x, 1


def _search_with_gauss_newton(window: Window, generator: np.random.Generator) -> np.ndarray:
    solver = GaussNewton(window.residuals, window.unknowns)
    strategy = _cma_es(window, OrthogonalSampler(generator, window.unknowns))
    for _ in range(window.simulator.preset.iterations):
        candidates, residuals = _run_generation(strategy, window)
        solver.step(candidates, residuals, strategy.mean)
        strategy.mean = solver.best.copy()
        if solver.has_stalled:
            break
    return solver.best


class GaussNewton:
    """Damped Gauss-Newton steps on a sum of squares, with a Jacobian that is fitted to the candidates of CMA-ES."""

    def __init__(self, residuals_of: Callable[[np.ndarray], np.ndarray], unknowns: int) -> None:
        """`residuals_of` takes (points, unknowns) to (points, residuals). The search starts from zero."""
        self._residuals_of = residuals_of
        self.best = np.zeros(unknowns)
        self._residuals = residuals_of(self.best[None])[0]
        self._costs = [self._residuals @ self._residuals]
        # Transposed: a row for each unknown.
        self._jacobian = np.zeros((unknowns, len(self._residuals)), np.float32)

    @property
    def has_stalled(self) -> bool:
        """Whether the last PATIENCE steps together gained too little."""
        if len(self._costs) <= PATIENCE:
            return False
        return self._costs[-1] > (1 - MIN_RELATIVE_GAIN) * self._costs[-1 - PATIENCE] - MIN_ABSOLUTE_GAIN

    def step(self, candidates: np.ndarray, residuals: np.ndarray, mean: np.ndarray) -> None:
        """Update the Jacobian from a generation, and move `best` to the best of it, its `mean` and the damped steps."""
        self._update_jacobian(candidates - self.best, residuals - self._residuals)
        trials = np.vstack([self.best - self._damped_steps(), mean])
        points = np.vstack([self.best, trials, candidates])
        outcomes = np.vstack([self._residuals, self._residuals_of(trials), residuals])
        costs = np.vecdot(outcomes, outcomes)
        self.best = points[costs.argmin()]
        self._residuals = outcomes[costs.argmin()]
        self._costs.append(costs.min())

    def _update_jacobian(self, moves: np.ndarray, changes: np.ndarray) -> None:
        """Broyden's update: the least change to the Jacobian that explains these changes of the residuals."""
        pseudo_inverse = np.linalg.solve(moves @ moves.T + RIDGE * np.eye(len(moves)), moves).T
        unexplained = changes - moves.astype(np.float32) @ self._jacobian
        self._jacobian += pseudo_inverse.astype(np.float32) @ unexplained

    def _damped_steps(self) -> np.ndarray:
        """(dampings, unknowns): the steps to subtract."""
        curvatures, axes = np.linalg.eigh(self._jacobian @ self._jacobian.T)
        gradient = self._jacobian @ self._residuals
        return (gradient @ axes / (np.abs(curvatures) + DAMPINGS)) @ axes.T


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


def _run_generation(strategy: cma.CMAEvolutionStrategy, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The candidates of one generation and their residuals, whose costs the strategy has been told."""
    candidates = strategy.ask()
    residuals = window.residuals(np.array(candidates))
    strategy.tell(candidates, np.vecdot(residuals, residuals).tolist())
    return np.array(candidates), residuals


def _cma_es(window: Window, sampler: Sampler) -> cma.CMAEvolutionStrategy:
    preset = window.simulator.preset
    options = {
        "popsize": preset.population,
        "CMA_diagonal": preset.accelerated,
        # Mirrored samples, and the rule for sigma that cma prefers in many dimensions, draw on NumPy's global state.
        "CMA_mirrors": 0,
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
        "randn": sampler,
        "seed": np.nan,
        "verbose": -10,
    }
    return cma.CMAEvolutionStrategy(np.zeros(window.unknowns), preset.sigma, options)
