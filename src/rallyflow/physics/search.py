"""CMA-ES over one window's spline coefficients."""

from collections.abc import Callable

import cma
import numpy as np

from rallyflow.physics.guide import Guide
from rallyflow.physics.window import Window


def search(window: Window, generator: np.random.Generator) -> np.ndarray:
    """The best candidate found."""
    preset = window.simulator.preset
    guide = Guide(window, generator) if preset.guided else None
    strategy = _strategy(window, guide.directions if guide else lambda *shape: generator.standard_normal(shape))
    for _ in range(preset.iterations):
        candidates = strategy.ask()
        residuals = window.residuals(np.array(candidates))
        strategy.tell(candidates, np.vecdot(residuals, residuals).tolist())
        if guide:
            guide.advance(np.array(candidates), residuals, strategy.mean)
            strategy.mean = guide.best.copy()
            if guide.stalled:
                break
    return guide.best if guide else strategy.best.x


def _strategy(window: Window, sample: Callable[[int, int], np.ndarray]) -> cma.CMAEvolutionStrategy:
    preset = window.simulator.preset
    options = {
        "popsize": preset.population,
        "CMA_diagonal": preset.guided,
        # Mirrored samples, and the rule for sigma that cma prefers in many dimensions, draw on NumPy's global state.
        "CMA_mirrors": 0,
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
        "randn": sample,
        "seed": np.nan,
        "verbose": -10,
    }
    return cma.CMAEvolutionStrategy(np.zeros(window.unknowns), preset.sigma, options)
