"""CMA-ES over one window's spline coefficients."""

import cma
import numpy as np

from rallyflow.physics.guide import Guide
from rallyflow.physics.window import Window

P = dict(patience=6, gain=0.04, log=0)


def search(window: Window, generator: np.random.Generator) -> np.ndarray:
    """The best candidate found."""
    preset = window.simulator.preset
    guide = Guide(window, generator) if preset.guided else None
    options = {
        "popsize": preset.population,
        "CMA_diagonal": preset.guided,
        "CMA_mirrors": 0,
        "randn": guide.directions if guide else lambda *shape: generator.standard_normal(shape),
        "seed": np.nan,
        "verbose": -10,
    }
    strategy = cma.CMAEvolutionStrategy(np.zeros(window.unknowns), preset.sigma, options)
    for _ in range(preset.iterations):
        candidates = strategy.ask()
        residuals = window.residuals(np.array(candidates))
        strategy.tell(candidates, np.vecdot(residuals, residuals).tolist())
        if guide:
            strategy.mean = guide.step(np.array(candidates), residuals, strategy.mean).copy()
            if guide.stalled(P["patience"], P["gain"]):
                break
    if P["log"]:
        print(
            np.round(guide.costs, 1)[::2],
            round(strategy.sigma, 4),
            {k: round(float((v**2).sum()), 1) for k, v in window.terms(guide.best[None]).items()},
        )
    return guide.best if guide else strategy.best.x
