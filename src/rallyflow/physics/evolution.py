"""The paper's search of one window: CMA-ES over the coefficients of a B-spline of offsets."""

import cma
import numpy as np
from scipy.interpolate import BSpline

from rallyflow.physics.window_problem import Window

KNOTS = 25
"""Coefficients of the B-spline of each degree of freedom, in one window."""
SIGMA = 0.01
"""The spread of the first samples, in radians."""


def evolve(window: Window, generator: np.random.Generator) -> np.ndarray:
    """(steps, searched) the offsets to the servos' targets, in radians, of the least cost that CMA-ES finds."""
    preset = window.simulator.preset
    steps, searched = window.first_guess.shape
    basis = spline_basis(steps, KNOTS)

    def offsets(candidates: list[np.ndarray]) -> np.ndarray:
        splines = basis @ np.reshape(candidates, (-1, KNOTS, searched))
        return np.clip(splines, -preset.max_offset, preset.max_offset)

    options = {
        "popsize": preset.population,
        "CMA_diagonal": False,
        # Mirrored samples, and the rule for sigma that cma prefers in many dimensions, draw on NumPy's global state.
        "CMA_mirrors": 0,
        "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
        "randn": lambda count, size: generator.standard_normal((count, size)),
        "seed": np.nan,
        "verbose": -10,
    }
    strategy = cma.CMAEvolutionStrategy(np.zeros(KNOTS * searched), SIGMA, options)
    for _ in range(preset.iterations):
        candidates = strategy.ask()
        strategy.tell(candidates, window.costs(offsets(candidates)).tolist())
    return offsets([strategy.best.x])[0]


def spline_basis(steps: int, knots: int) -> np.ndarray:
    """(steps, knots): a clamped cubic B-spline with evenly spaced knots."""
    inner = np.linspace(0, 1, knots - 2)
    return BSpline.design_matrix(np.linspace(0, 1, steps), np.pad(inner, 3, mode="edge"), 3).toarray()
