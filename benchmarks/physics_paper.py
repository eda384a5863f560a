"""The published set-up, `preset: paper` with `body: paper`, on Human3.6M's motion capture, beside the paper's figures.

Each sequence takes about 40 CPU-minutes. Finished windows are kept in --cache, so a stopped run goes on where it was.
"""

import argparse
import time
from pathlib import Path

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.physics.metrics import com_error, measure
from rallyflow.physics.presets import cleaning_for, preset_of
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise

SEQUENCES = ("S9_Directions_1", "S11_Walking_1", "S9_Waiting_1")
"""Standing, and the two sequences whose results the authors released."""
AUTHORS_MARGIN = PhysicsSettings(hull_margin_m=0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="*", default=SEQUENCES)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/physics_paper"))
    parser.add_argument("--iterations", type=int, help="fewer than the paper's 200, for a cut-down run")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    settings = PhysicsSettings(preset="paper", body="paper", iterations=arguments.iterations)
    print("The paper's Table 1, for all 20 sequences: FS 0.0%, GP 1.08 mm, CD 33.7 mm, PSD 63.1.", flush=True)
    for name in arguments.sequences:
        started = time.process_time()
        source = read_motion(arguments.data / "h36m" / "mocap" / f"{name}.npy", fps=50)
        motion = clean_motion(source, cleaning_for(settings))
        reference = retarget(motion, find_ground(source), settings)
        simulation = optimise(reference, settings, threads=arguments.threads, checkpoints=arguments.cache / name)
        simulation.save(arguments.cache / f"{name}.npz")
        scores, lenient = (measure(reference, simulation, each, motion) for each in (settings, AUTHORS_MARGIN))
        print(
            f"{name}, {preset_of(settings).iterations} iterations: FS {scores['footskate_pct']:.1f}%, "
            f"GP {scores['penetration_mm']:.2f} mm, CD {scores['cd_mm']:.1f} mm "
            f"({1000 * com_error(reference, simulation)[0]:.1f} in frame 0), PSD {scores['psd']} "
            f"({lenient['psd']} with the authors' margin), fall at {scores['fall_s']} s, {scores['steps']:,} steps, "
            f"{(time.process_time() - started) / 60:.1f} CPU-min in this run.",
            flush=True,
        )


if __name__ == "__main__":
    main()
