"""How noisy monocular 3D pose is: the near player in the first seconds of real videos, beside motion capture."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import clean_motion, resample
from rallyflow.motion.monocular import lift_near_player
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import read_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.skeletons.joints import LIMB_JOINTS, SIDES
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video

SECONDS = 4.0
VIDEOS = {
    "court_amateur_clay": "footage/court_amateur_clay.mp4",
    "court_indoor_serve_360p": "footage/court_indoor_serve_360p.mp4",
    "padel_court_level": "footage/padel_court_level.mp4",
    "game9_Clip2": "tracknet/video/game9_Clip2/video.mp4",
    "tv_hard_melbourne": "footage/tv_hard_melbourne.mp4",
    "tv_indoor_paris": "footage/tv_indoor_paris.mp4",
}


def lift(path: Path, saved: Path | None) -> Motion:
    video = open_video(path)
    timeline = measure_timeline(video)
    if saved:
        return lift_near_player(read_poses(saved), timeline, end=SECONDS)
    with tempfile.TemporaryDirectory() as weights:
        fetch_weights(Path(weights))
        poses = estimate_poses(video, timeline, Path(weights), PlayerSettings())
    return lift_near_player(poses, timeline, end=SECONDS)


def noise(motion: Motion) -> dict[str, float]:
    """Two things that a real body has none of: legs that change their length, and a joint's jitter at 25 fps."""
    legs = [length(motion.joint(f"{s}_knee") - motion.joint(f"{s}_{end}")) for s in SIDES for end in ("hip", "ankle")]
    joints = np.stack([resample(motion).joint(name) for name in LIMB_JOINTS], axis=1)
    # Independent noise comes out of a third difference larger by the root of 1 + 9 + 9 + 1.
    jitter = length(np.diff(joints, 3, axis=0)).mean() / np.sqrt(20)
    return {"bone_sd_mm": 1000 * np.std(legs, axis=1).mean(), "jitter_mm": 1000 * jitter}


def score(motion: Motion, seed: int) -> dict:
    settings = PhysicsSettings()
    reference = retarget(clean_motion(motion, CleaningSettings()), settings)
    metrics = measure(reference, optimise(reference, settings, seed), settings)
    return noise(motion) | {key: metrics[key] for key in ("seed", "frames", "footskate_pct", "cd_mm", "psd", "fall_s")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--poses", type=Path, help="a folder with each video's poses as NAME.npz, to save the time")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    motions = {name: lift(args.data / path, args.poses and args.poses / f"{name}.npz") for name, path in VIDEOS.items()}
    motions["mocap: walk"] = read_motion(args.data / "h36m/mocap/S9_Walking_1.npy", fps=50)
    motions["mocap: HumanML3D"] = read_motion(args.data / "motion_files/humanml3d_012314.npy", fps=20, end=SECONDS)
    rows = [{"motion": name} | score(motion, seed) for name, motion in motions.items() for seed in range(args.seeds)]
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
