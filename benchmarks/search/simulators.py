"""MuJoCo Warp against MuJoCo, under the preset `paper`: whether they agree, and what a GPU gains."""

import os
import time

import numpy as np

from benchmarks.cells import each_of, share
from benchmarks.motions import H36M_FPS, h36m
from benchmarks.registry import Folders, Rows, table
from benchmarks.search.departures import short_search
from rallyflow.comparison.in_memory import reference_of, score
from rallyflow.motion.reading import read_motion
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise_together
from rallyflow.physics.verdicts import PLAUSIBLE

SEEDS = range(3)
TIMED_MOTIONS = 80
"""The number of motions that are timed on a GPU, which is the number in the paper's tables."""
TIMED_GENERATIONS = 10
"""The generations of each timed window, of the 200 that the preset has."""


@table(cpu_minutes=8, only_when_named=True)
def simulators(folders: Folders) -> Rows:
    """Both simulators on the CPU: a short search of one second of five actions, with three seeds."""
    paths = sorted(folders.data.glob("h36m/mocap/S9_*.npy"))[::2]
    motions = [read_motion(path, fps=H36M_FPS, end=1) for path in paths]
    yield "simulator", "mean CD of each seed, mm", "`plausible`"
    for simulator in ("mujoco", "warp"):
        settings = PhysicsSettings(preset="paper", simulator=simulator)
        references, by_seed = [reference_of(motion, settings) for motion in motions], []
        for seed in SEEDS:
            with short_search(()):
                found = optimise_together(references, settings, seed, 1, [None] * len(motions), "cpu")
            by_seed.append([score(m, None, settings, seed, 1, each) for m, each in zip(motions, found, strict=True)])
        yield (
            f"`{simulator}`",
            each_of((np.mean([each["cd_mm"] for each in scores]) for scores in by_seed), ".1f"),
            share(each["verdict"] == PLAUSIBLE for scores in by_seed for each in scores),
        )


@table(cpu_minutes=160, only_when_named=True)
def gpu(folders: Folders) -> Rows:
    """Seconds on the clock for 80 motions, by Warp on a GPU and by MuJoCo on all the machine's cores."""
    sequences, cores, seconds = list(h36m(folders.data).values()), os.cpu_count() or 1, {}
    for simulator in ("warp", "mujoco"):
        settings = PhysicsSettings(preset="paper", body="paper", simulator=simulator, iterations=TIMED_GENERATIONS)
        references = [reference_of(sequences[n % len(sequences)], settings) for n in range(TIMED_MOTIONS)]
        optimise_together(references[:1], settings, 0, cores, [None], "cuda")  # Warp compiles at its first use.
        started = time.perf_counter()
        optimise_together(references, settings, 0, cores, [None] * TIMED_MOTIONS, "cuda")
        seconds[simulator] = time.perf_counter() - started
    yield "", "a GPU, s", f"{cores} cores, s", "times as fast"
    yield (
        f"{TIMED_MOTIONS} motions, {TIMED_GENERATIONS} generations",
        *(f"{each:.0f}" for each in seconds.values()),
        f"{seconds['mujoco'] / seconds['warp']:.1f}",
    )
