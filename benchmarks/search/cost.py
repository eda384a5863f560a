"""What the preset `fast` costs, and how far a trace of noise moves its CD."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cells import each_of
from benchmarks.lifting.videos import near_players
from benchmarks.motions import h36m, real_motions
from benchmarks.registry import Folders, Rows, table
from benchmarks.timing import timed
from docs.generate import Row
from rallyflow.comparison.in_memory import reference_of
from rallyflow.motion.motion import Motion
from rallyflow.physics.metrics import measure
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.synthetic.faults import corrupt

FAST = PhysicsSettings()
NOISE_M = 1e-5
"""The standard deviation in metres of the noise that stands for another processor's rounding."""
NOISY_RUNS = 3
"""The number of times that each motion is searched again, with other noise."""


@table(cpu_minutes=5)
def cost(folders: Folders) -> Rows:
    """CPU time and CD of the preset `fast`, by the kind of motion."""
    sequences = list(h36m(folders.data).values())
    kinds = {
        "Human3.6M": sequences,
        "tennis": real_motions(folders.data, "tennis").values(),
        "athletics": real_motions(folders.data, "athletic").values(),
        "players from videos": near_players(folders),
        "faults": [corrupt(each, fault) for each in sequences[::5] for fault in ("lean", "glide", "float", "sway")],
    }
    yield "", "CPU-s for each second", "simulations", "mean CD, mm", "its range with noise: median / largest"
    for kind, motions in kinds.items():
        yield kind, *_summary(motions)


def _summary(motions: Iterable[Motion]) -> Row:
    runs = pd.DataFrame(
        {"motion": number, **_search(_with_noise(motion, seed) if seed else motion)}
        for number, motion in enumerate(motions)
        for seed in range(1 + NOISY_RUNS)
    )
    total, spread = runs.sum(), runs.groupby("motion").cd.agg(lambda cd: np.ptp(cd) / cd.mean())
    return (
        f"{total.cpu_s / total.seconds:.2f}",
        f"{total.searched_steps / total.steps:.0f}",
        f"{runs.cd.mean():.1f}",
        each_of((spread.median(), spread.max()), ".0%"),
    )


def _with_noise(motion: Motion, seed: int) -> Motion:
    return replace(motion, positions=np.random.default_rng(seed).normal(motion.positions, NOISE_M))


def _search(motion: Motion) -> dict[str, float]:
    """A motion's CD in millimetres, its length in seconds and in time steps, and what its search took of each."""
    reference = reference_of(motion, FAST)
    simulation, cpu_s = timed(optimise, reference, FAST)
    return {
        "cd": measure(reference, simulation, FAST)["cd_mm"],
        "seconds": len(reference) / reference.fps,
        "cpu_s": cpu_s,
        "steps": len(simulation.controls),
        "searched_steps": simulation.steps,
    }
