"""What each part of the `fast` search earns, on ordinary motions and on hard ones. About 1 CPU-minute."""

import argparse
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from plausibility_data import real_motions

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.physics import presets
from rallyflow.physics.ilqr import Search, Trial
from rallyflow.physics.linearisation import Linearisation
from rallyflow.physics.metrics import com_error
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise

SETTINGS = PhysicsSettings()
MOTIONS = {
    "ordinary": ("h36m/S11_Walking_1", "tennis/jgacosta_serve", "athletic/cmu_06_15_basketball_jump_shot"),
    "hard": (
        "forces/sprint_JA1Gait35",
        *(f"athletic/cmu_05_{take}" for take in ("07_dance_jetes", "16_dance_leaps", "20_dance_daz")),
    ),
}
of_frames = Linearisation.of_frames


def no_search(self: Search, trial: Trial, damping: float) -> tuple[Trial, float]:
    return trial, damping


def blind_to_contacts(
    self: Linearisation, states: np.ndarray, controls: np.ndarray, contacts: np.ndarray
) -> np.ndarray:
    return of_frames(self, states, controls, 0 * contacts)


VARIANTS = {
    "the first guess": patch.object(Search, "improve", no_search),
    "one derivative a frame": patch.object(Linearisation, "of_frames", blind_to_contacts),
    "half of each window kept": patch.object(presets, "FAST", replace(presets.FAST, stride_frames=10)),
    "fast": nullcontext(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    motions, rows = real_motions(parser.parse_args().data), []
    for kind, names in MOTIONS.items():
        for motion in (motions[name] for name in names):
            reference = retarget(clean_motion(motion, presets.cleaning_for(SETTINGS)), find_ground(motion), SETTINGS)
            for variant, change in VARIANTS.items():
                started = time.process_time()
                with change:
                    simulation = optimise(reference, SETTINGS)
                error = 1000 * com_error(reference, simulation)
                scores = {"cd_mm": error.mean(), "peak_mm": error.max(), "strayed": error.max() > 100}
                costs = {"steps": simulation.steps, "cpu_s": time.process_time() - started}
                rows.append({"kind": kind, "variant": variant, "fell": any(simulation.fallen)} | scores | costs)
    print(pd.DataFrame(rows).groupby(["kind", "variant"], sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
