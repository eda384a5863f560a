"""The paper's search: CMA-ES over B-splines of offsets to the servos' targets, for many motions' windows at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cma
import numpy as np
from scipy.interpolate import BSpline

from rallyflow.physics.simulators import SimulatorFactory
from rallyflow.physics.window_problem import Rollouts, Solution, Window

KNOTS = 25
"""The number of B-spline coefficients for each joint angle in one window of the paper's search."""
SIGMA = 0.01
"""The standard deviation of CMA-ES's first samples, in radians."""


def evolve(
    windows: Sequence[Window], seeds: Sequence[Sequence[int]], make_simulator: SimulatorFactory, threads: int
) -> list[Solution]:
    """For each window, the solution of the least cost that CMA-ES finds.

    A generation of all the windows is rolled out at once, as a GPU needs thousands of candidates to be busy.
    """
    strategies = list(map(Strategy, windows, seeds))
    simulator = make_simulator(windows, [strategy.basis for strategy in strategies])
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(windows[0].humanoid.preset.iterations):
            rollouts = simulator.roll_out(np.array(list(pool.map(Strategy.ask, strategies))))
            list(pool.map(Strategy.tell, strategies, rollouts))
    return [strategy.best() for strategy in strategies]


class Strategy:
    """The CMA-ES optimiser of one window of a motion."""

    def __init__(self, window: Window, seed: Sequence[int]) -> None:
        steps, searched = window.first_guess.shape
        generator = np.random.default_rng(seed)
        options = {
            "popsize": window.humanoid.preset.population,
            "CMA_diagonal": False,
            # Mirrored samples, and cma's rule for sigma in many dimensions, draw on NumPy's global state.
            "CMA_mirrors": 0,
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "randn": lambda count, size: generator.standard_normal((count, size)),
            "seed": np.nan,
            "verbose": -10,
        }
        self.basis = spline_basis(steps, KNOTS)
        self._window, self._cma = window, cma.CMAEvolutionStrategy(np.zeros(KNOTS * searched), SIGMA, options)

    def ask(self) -> np.ndarray:
        """(candidates, knots, searched) the spline coefficients of the next generation."""
        self._candidates = self._cma.ask()
        return np.reshape(self._candidates, (len(self._candidates), KNOTS, -1))

    def tell(self, rollouts: Rollouts) -> None:
        """Adapt the search's distribution to the rollouts of the generation that was last asked for."""
        self._window.humanoid.steps += len(self._candidates) * len(self.basis)
        self._cma.tell(self._candidates, self._window.costs(rollouts).tolist())

    def best(self) -> Solution:
        """The candidate of least cost that CMA-ES has found so far, as the window's solution."""
        return Solution(self._window.state, self.basis @ self._cma.best.x.reshape(KNOTS, -1))


def spline_basis(steps: int, knots: int) -> np.ndarray:
    """(steps, knots) the basis functions of a clamped cubic B-spline with evenly spaced knots."""
    inner = np.linspace(0, 1, knots - 2)
    return BSpline.design_matrix(np.linspace(0, 1, steps), np.pad(inner, 3, mode="edge"), 3).toarray()
