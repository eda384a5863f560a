"""The CPU time of the searches, and how that of `fast` grows with the frames."""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rallyflow.motion.cleaning import clean_motion, resample
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.presets import PAPER, expected_cpu_seconds
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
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


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def fast(data: Path) -> None:
    for name in SEQUENCES:
        simulation, seconds = timed(optimise, reference_of(mocap(data, name)), SETTINGS)
        print(f"{name}: {seconds:.2f} CPU-s, {simulation.steps:,} steps.")
    print(f"With no early stop, 100 frames are expected to take {expected_cpu_seconds(100, SETTINGS):.0f} CPU-s.")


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
    parts = {part.__name__: part for part in (length, fast, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
