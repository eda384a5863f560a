"""The search of one window: the paper's CMA-ES, or Gauss-Newton with CMA-ES for where that stalls."""

import math
from collections.abc import Callable

import cma
import numpy as np
from numpy.typing import ArrayLike

from rallyflow.physics.gauss_newton import GaussNewton, OrthogonalSampler
from rallyflow.physics.window_problem import Window, WindowSolution

MIN_RELATIVE_GAIN = 0.04
"""The share by which the cost must fall, while every direction is tried once, for Gauss-Newton to go on."""
MIN_ABSOLUTE_GAIN = 0.02
"""By how much it must fall besides: about what 7 mm of error in the centre of mass costs."""
EVOLUTION_SIGMA = 0.025
"""The first step size of CMA-ES after a stall, in radians. At 0.04 it gains half as much."""
EVOLUTION_DAMPING = 2
"""Cost per squared radian. CMA-ES takes equal steps along all axes of less curvature, and shorter ones along others."""


def search(window: Window, generator: np.random.Generator, may_retry: bool = True) -> WindowSolution:
    """The offsets of the least cost that was found.

    Where they let the body stray, the window is searched again from them: with finer knots and fresh samples, and with
    CMA-ES from where Gauss-Newton stalls.
    """
    preset = window.simulator.preset
    if not preset.accelerated:
        strategy = _cma_es(window.unknowns, preset.sigma, preset.population, generator, diagonal=False)
        for _ in range(preset.iterations):
            _run_generation(strategy, window, np.array)
        return WindowSolution(window, strategy.best.x, attempts=1)
    best, attempts = descend(window, generator).best, 1
    for tolerance_m in preset.retries_m if may_retry else ():
        if window.com_error_m(best) <= tolerance_m:
            break
        window = window.refined(best)
        best, attempts = evolve(window, descend(window, generator), generator), attempts + 1
    return WindowSolution(window, best, attempts)


def descend(window: Window, generator: np.random.Generator) -> GaussNewton:
    """Gauss-Newton, at the point where it stalled or ran out of generations."""
    preset = window.simulator.preset
    solver, sample = GaussNewton(window.residuals, window.unknowns), OrthogonalSampler(generator, window.unknowns)
    patience = math.ceil(window.unknowns / preset.population)
    costs = [solver.cost]
    for _ in range(preset.iterations):
        solver.step(preset.sigma * sample(preset.population, window.unknowns))
        costs.append(solver.cost)
        if len(costs) > patience and costs[-1] > (1 - MIN_RELATIVE_GAIN) * costs[-1 - patience] - MIN_ABSOLUTE_GAIN:
            break
    return solver


def evolve(window: Window, stalled: GaussNewton, generator: np.random.Generator) -> np.ndarray:
    """(unknowns,) the best that CMA-ES finds around a stall.

    Gauss-Newton stalls where a contact begins or ends, as no one Jacobian holds on both sides. Ranks need none. They
    would take long to learn the cost's shape, so the samples start out in that of the last Jacobian.
    """
    preset = window.simulator.preset
    curvatures, axes = stalled.curvatures()
    spreads = (curvatures + EVOLUTION_DAMPING) ** -0.5
    shape = (axes * spreads / np.sqrt(np.mean(spreads**2))) @ axes.T

    def place(samples: ArrayLike) -> np.ndarray:
        return stalled.best + np.asarray(samples) @ shape

    strategy = _cma_es(window.unknowns, EVOLUTION_SIGMA, preset.population, generator, diagonal=True)
    for _ in range(preset.iterations):
        _run_generation(strategy, window, place)
    found = np.vstack([stalled.best, place([strategy.best.x, strategy.mean])])
    return found[np.square(window.residuals(found)).sum(axis=1).argmin()]


def _run_generation(
    strategy: cma.CMAEvolutionStrategy, window: Window, place: Callable[[ArrayLike], np.ndarray]
) -> None:
    """Tell the strategy the costs of one generation, whose samples `place` turns into candidates."""
    samples = strategy.ask()
    residuals = window.residuals(place(samples))
    strategy.tell(samples, np.vecdot(residuals, residuals).tolist())


def _cma_es(
    unknowns: int, sigma: float, population: int, generator: np.random.Generator, diagonal: bool
) -> cma.CMAEvolutionStrategy:
    options = {
        "popsize": population,
        "CMA_diagonal": diagonal,
        # Mirrored samples, and the rule for sigma that cma prefers in many dimensions, draw on NumPy's global state.
        "CMA_mirrors": 0,
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
        "randn": lambda count, size: generator.standard_normal((count, size)),
        "seed": np.nan,
        "verbose": -10,
    }
    return cma.CMAEvolutionStrategy(np.zeros(unknowns), sigma, options)
