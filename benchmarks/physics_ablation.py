"""What each part of the `fast` search earns, on ordinary motions and on hard ones. About 10 CPU-minutes.

`stalls` takes every point at which Gauss-Newton stalled in a hard window, and gives each method as many steps from it.
"""

import argparse
import time
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
from plausibility_data import real_motions

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.physics import presets, search
from rallyflow.physics.gauss_newton import GaussNewton, OrthogonalSampler
from rallyflow.physics.metrics import com_error
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.physics.window_problem import Window

SETTINGS = PhysicsSettings()
MOTIONS = {
    "ordinary": ("h36m/S11_Walking_1", "tennis/jgacosta_serve", "athletic/cmu_06_15_basketball_jump_shot"),
    "hard": (
        "forces/sprint_JA1Gait35",
        *(f"athletic/cmu_05_{take}" for take in ("07_dance_jetes", "16_dance_leaps", "20_dance_daz")),
    ),
}
GENERATIONS_ALONE = 10
"""Of CMA-ES alone, which then takes a few more steps than Gauss-Newton does."""


def no_search(window: Window, generator: np.random.Generator) -> SimpleNamespace:
    return SimpleNamespace(best=np.zeros(window.unknowns))


def cma_es_alone(window: Window, generator: np.random.Generator) -> SimpleNamespace:
    strategy = search._cma_es(window.unknowns, search.EVOLUTION_SIGMA, presets.FAST.population, generator, True)
    for _ in range(GENERATIONS_ALONE):
        search._run_generation(strategy, window, np.array)
    found = np.array([np.zeros(window.unknowns), strategy.best.x, strategy.mean])
    return SimpleNamespace(best=found[np.square(window.residuals(found)).sum(axis=1).argmin()])


def more_gauss_newton(window: Window, stalled: GaussNewton, generator: np.random.Generator) -> np.ndarray:
    """In place of `evolve`, with as many rollouts."""
    preset, simulator = window.simulator.preset, window.simulator
    before = simulator.steps
    window.residuals(stalled.best[None])
    last = before + (simulator.steps - before) * preset.iterations * preset.population
    sample = OrthogonalSampler(generator, window.unknowns)
    while simulator.steps < last:
        stalled.step(preset.sigma * sample(preset.population, window.unknowns))
    return stalled.best


ONCE = (presets, "FAST", replace(presets.FAST, retries_m=()))
VARIANTS = {
    "the first guess": [ONCE, (search, "descend", no_search)],
    "CMA-ES": [ONCE, (search, "descend", cma_es_alone)],
    "Gauss-Newton": [ONCE],
    "and retries by Gauss-Newton alone": [(search, "evolve", more_gauss_newton)],
    "and retries with CMA-ES": [],
}


def variants(references: dict[tuple[str, str], Reference], seeds: list[int]) -> None:
    rows = []
    for variant, changes in VARIANTS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            for (kind, name), reference in references.items():
                for seed in seeds:
                    started = time.process_time()
                    simulation = optimise(reference, SETTINGS, seed)
                    error = 1000 * com_error(reference, simulation)
                    scores = {"cd_mm": error.mean(), "peak_mm": error.max(), "strayed": error.max() > 100}
                    costs = {"steps": simulation.steps, "cpu_s": time.process_time() - started}
                    rows.append({"kind": kind, "variant": variant, "fell": any(simulation.fallen)} | scores | costs)
                    print(variant, name, seed, f"CD {error.mean():.1f}, peak {error.max():.0f} mm", flush=True)
    print(pd.DataFrame(rows).groupby(["kind", "variant"], sort=False).mean().round(2).to_string())


def stalls(references: dict[tuple[str, str], Reference], seeds: list[int]) -> None:
    evolve, gains = search.evolve, []

    def both(window: Window, stalled: GaussNewton, generator: np.random.Generator) -> np.ndarray:
        found = [evolve(window, stalled, generator)]
        cost = stalled.cost
        found.append(more_gauss_newton(window, stalled, deepcopy(generator)))
        gains.append(100 * (1 - np.square(window.residuals(np.array(found))).sum(axis=1) / cost))
        return found[0]

    with patch.object(search, "evolve", both):
        for reference in (reference for (kind, _), reference in references.items() if kind == "hard"):
            for seed in seeds:
                optimise(reference, SETTINGS, seed)
    evolved, descended = np.transpose(gains)
    print(f"From {len(gains)} stalls CMA-ES cut the cost by {evolved.mean():.1f}%, and Gauss-Newton by", end=" ")
    print(f"{descended.mean():.1f}%. CMA-ES did better in {(evolved > descended).sum()}.")


def main() -> None:
    parts = {part.__name__: part for part in (stalls, variants)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    motions = real_motions(arguments.data)
    references = {}
    for kind, names in MOTIONS.items():
        for name in names:
            clean = clean_motion(motions[name], presets.cleaning_for(SETTINGS))
            references[kind, name] = retarget(clean, find_ground(motions[name]), SETTINGS)
    for name in [arguments.only] if arguments.only else parts:
        parts[name](references, arguments.seeds)


if __name__ == "__main__":
    main()
