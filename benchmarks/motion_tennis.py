"""The lifter on the motion capture of tennis players it never saw, filmed by a simulated camera at court level."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.lifting.one_view import lift_view
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import Declared
from rallyflow.motion.views import MIN_CONFIDENCE, Views
from rallyflow.skeletons.joints import CORE_JOINTS
from rallyflow.training.lifter.detector_noise import DetectorNoise
from rallyflow.training.lifter.recordings import VALIDATION, read_mocap

FRAMES = 100
NOISES = {"none": 0, "ours": 1, "twice ours": 2}


def film(truth: Motion, errors: np.ndarray, confidence: np.ndarray, rng: np.random.Generator) -> tuple[Views, Camera]:
    """From any side, 5 to 10 m away and 1.4 to 3 m high. `errors` are metres at the player."""
    centre, bearing = truth.joint("pelvis").mean(axis=0), rng.uniform(0, 2 * np.pi)
    place = centre[:2] + rng.uniform(5, 10) * np.array([np.cos(bearing), np.sin(bearing)])
    camera = Camera.looking_at([*place, rng.uniform(1.4, 3)], centre, focal=0.8)
    pixels = camera.project(truth.positions) + errors * camera.pixels_per_metre(truth.positions)[..., None]
    pixels[confidence < MIN_CONFIDENCE] = np.nan
    return Views(Path("simulated"), CORE_JOINTS, pixels[None], confidence[None], None, FPS), camera


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    takes = [take for take in read_mocap(parser.parse_args().data / "lifting/tennis.npz") if take.person in VALIDATION]
    warnings.simplefilter("ignore", RallyflowWarning)
    rng, rows = np.random.default_rng(0), []
    noise = DetectorNoise(rng)
    for take in takes:
        for start in range(0, len(take.joints) - FRAMES + 1, 2 * FRAMES):
            truth = Motion(CORE_JOINTS, take.joints[start : start + FRAMES], FPS)
            (errors,), (confidence,) = noise.draw(1, FRAMES)
            seed = rng.integers(2**32)
            for name, share in NOISES.items():
                filmed = film(truth, share * errors, confidence ** bool(share), np.random.default_rng(seed))
                rows.append({"noise": name, "player": take.person} | pose_errors(lift_view(*filmed, Declared()), truth))
    table = pd.DataFrame(rows)
    print(f"{len(table) // len(NOISES)} stretches of {FRAMES / FPS:g} s")
    print(table.groupby("noise", sort=False).mean(numeric_only=True).round(1), end="\n\n")
    print(table[table.noise == "ours"].groupby("player").mean(numeric_only=True).round(1))


if __name__ == "__main__":
    main()
