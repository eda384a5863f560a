"""The search's cost beside bare `mujoco.rollout`, and how it scales with threads and frames.

`threads` compares wall times, so it needs two idle cores; it takes about 20 s. The other parts count CPU time.
"""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from rallyflow.motion.cleaning import clean_motion, resample
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import FAST, PAPER, expected_cpu_seconds
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulator import Simulator
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import FPS, step_and_swing

SETTINGS = PhysicsSettings()
SEQUENCES = ("S9_Directions_1", "S9_Walking_1", "S11_WalkDog_1")
"""Standing, walking and jogging."""
AUTHORS_CPU_S = 3.2
"""For one candidate of 1 s in the authors' PyBullet code."""


def mocap(data: Path, name: str) -> Motion:
    return read_motion(data / "h36m" / "mocap" / f"{name}.npy", fps=50)


def reference_of(motion: Motion, settings: PhysicsSettings = SETTINGS) -> Reference:
    return retarget(clean_motion(motion, CleaningSettings()), find_ground(motion), settings)


def timed(
    work: Callable[..., Any], *arguments: Any, clock: Callable[[], float] = time.process_time
) -> tuple[Any, float]:
    started = clock()
    return work(*arguments), clock() - started


def beside_bare(reference: Reference) -> tuple[float, float]:
    """The CPU time of the search, and of its rollouts alone. Each is repeated at once, so both meet the same load."""
    model, roll_out = build_model(reference.body, FAST.servo), Simulator.roll_out
    data, pool, bare = mujoco.MjData(model), Rollout(nthread=0), []

    def twice(simulator: Simulator, state: np.ndarray, controls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bare.append(timed(pool.rollout, model, data, state, controls)[1])
        return roll_out(simulator, state, controls)

    with patch.object(Simulator, "roll_out", twice):
        _, both = timed(optimise, reference, SETTINGS)
    return both - sum(bare), sum(bare)


def share(data: Path) -> None:
    for name in SEQUENCES:
        seconds, bare = beside_bare(reference_of(mocap(data, name)))
        print(f"{name}: {seconds:.1f} CPU-s, of which bare MuJoCo takes {bare / seconds:.0%}.")
    print(f"With no early stop, 100 frames are expected to take {expected_cpu_seconds(100, SETTINGS):.0f} CPU-s.")


def threads(data: Path) -> None:
    reference = reference_of(mocap(data, "S9_Walking_1"))
    runs = [timed(optimise, reference, SETTINGS, 0, count, clock=time.perf_counter) for count in (1, 2) * 6]
    one, two = (min(seconds for _, seconds in runs[first::2]) for first in (0, 1))
    same = all(np.array_equal(simulation.qpos, runs[0][0].qpos) for simulation, _ in runs)
    print(f"1 thread: {one:.2f} s; 2 threads: {two:.2f} s; {one / two:.2f} times as fast. Identical results: {same}.")


def length(data: Path) -> None:
    """On the steady part of a generated walk, since no recording is long enough."""
    skeleton = SKELETONS["smpl22"]
    walk = resample(Motion(skeleton.names, skeleton.select(step_and_swing(steps=66)), FPS))
    for frames in (100, 1000):
        reference = reference_of(replace(walk, positions=walk.positions[50 : 50 + frames]))
        simulation, seconds = timed(optimise, reference, SETTINGS)
        scores, peak = measure(reference, simulation, SETTINGS), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        cost = f"{simulation.steps:,} steps, {seconds:.1f} CPU-s, {peak / 1024:.0f} MB at most"
        print(f"{frames} frames: {cost}, CD {scores['cd_mm']:.1f} mm.")


def paper(data: Path) -> None:
    """One window with 10 of the 200 iterations."""
    settings, walk = PhysicsSettings(preset="paper", iterations=10), resample(mocap(data, "S9_Walking_1"))
    reference = reference_of(replace(walk, positions=walk.positions[: PAPER.horizon_frames + 1]), settings)
    simulation, seconds = timed(optimise, reference, settings)
    each, scores = seconds / (settings.iterations * PAPER.population), measure(reference, simulation, settings)
    print(f"paper: {1000 * each:.1f} CPU-ms a candidate, {AUTHORS_CPU_S / each:.0f} times less than the authors' code.")
    print(f"It took {seconds:.0f} CPU-s, and reached CD {scores['cd_mm']:.0f} mm and PSD {scores['psd']} of 26.")


def main() -> None:
    parts = {part.__name__: part for part in (length, share, paper, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
