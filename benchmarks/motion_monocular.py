"""The near player in the first seconds of real videos: how the fit keeps to the picture, and how it simulates."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from plausibility_data import nudged

from rallyflow.court.cameras import CourtCameras
from rallyflow.court.follow import follow_court
from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.vectors import length
from rallyflow.motion.anatomy import stature
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.lifting.fit import fit_motion
from rallyflow.motion.lifting.keypoint_rays import KeypointRays
from rallyflow.motion.lifting.placing import at_stature
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.monocular import lift_near_player, sight_near_player
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import read_poses, write_poses
from rallyflow.players.poses import NEAR, PlayerPoses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.skeletons.joints import CORE_JOINTS, LIMB_JOINTS
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline

SECONDS = 4.0
"""Are scored. Twice as many are posed, and the fit's settings were chosen on the second half."""
VIDEOS = {
    "court_amateur_clay": "footage/court_amateur_clay.mp4",
    "court_indoor_serve_360p": "footage/court_indoor_serve_360p.mp4",
    "padel_court_level": "footage/padel_court_level.mp4",
    "game9_Clip2": "tracknet/video/game9_Clip2/video.mp4",
    "tv_hard_melbourne": "footage/tv_hard_melbourne.mp4",
    "tv_indoor_paris": "footage/tv_indoor_paris.mp4",
}
LIMBS = [CORE_JOINTS.index(name) for name in LIMB_JOINTS]
WRISTS = [CORE_JOINTS.index(f"{side}_wrist") for side in ("left", "right")]
SURE = 0.5
"""The confidence above which the pose model says that it sees a joint."""

Clip = tuple[PlayerPoses, Timeline, CourtCameras]


def watch(path: Path, folder: Path) -> Clip:
    """What a study would have found in the video. It is kept in `folder`."""
    poses, timeline, cameras = (folder / f"{name}.npz" for name in ("poses", "timeline", "cameras"))
    if not poses.exists():
        folder.mkdir(parents=True, exist_ok=True)
        fetch_weights(folder.parent)
        video = open_video(path, 0, 2 * SECONDS)
        measured = measure_timeline(video)
        court = follow_court(video, measured, None)
        measured.save(timeline)
        court.save(cameras)
        write_poses(estimate_poses(video, measured, folder.parent, PlayerSettings(), cameras=court), poses)
    return read_poses(poses), Timeline.load(timeline), CourtCameras.load(cameras)


def peak_wrist_speed(joints: np.ndarray) -> float:
    """Metres a second about the pelvis, over two frames: from one to the next, a detector's slips are the fastest."""
    wrists = joints[:, WRISTS] - joints[:, :1]
    return float(np.fmax.reduce(length(wrists[2:] - wrists[:-2]).ravel())) * FPS / 2


def faithfulness(poses: PlayerPoses, timeline: Timeline, cameras: CourtCameras) -> dict[str, float]:
    """Before and after the fit: the sure limb keypoints' mean reprojection error, and the wrists' peak speed.

    `seen` is that speed with each sure keypoint put at its fitted joint's distance.
    """
    rays, lifted, standing, is_on_court, _ = sight_near_player(poses, timeline, 0, SECONDS, cameras)
    after = fit_motion(rays, lifted, standing, FPS, balanced=True).positions
    before = (at_stature(lifted, standing.stature_m) + rays.origins[:, None])[: len(after)]
    rays = rays.rows(slice(len(after)))
    focal = np.nanmedian(cameras.focal) if is_on_court else max(timeline.width, timeline.height)
    seen = rays.origins[:, None] + rays.directions * length(after - rays.origins[:, None], keepdims=True)
    seen[:, WRISTS] = np.where(rays.confidence[:, WRISTS, None] > SURE, seen[:, WRISTS], np.nan)
    boxes = poses.boxes[: len(timeline.between(0, SECONDS)), NEAR]
    return {
        "court": is_on_court,
        "player_px": np.nanmedian(boxes[:, 3] - boxes[:, 1]),
        "before_px": focal * mean_angle(rays, before),
        "after_px": focal * mean_angle(rays, after),
        "seen_m_s": peak_wrist_speed(seen),
        "before_m_s": peak_wrist_speed(before),
        "after_m_s": peak_wrist_speed(after),
    }


def mean_angle(rays: KeypointRays, joints: np.ndarray) -> float:
    angles = rays.misses(joints) / length(joints - rays.origins[:, None])
    return float(angles[:, LIMBS][rays.confidence[:, LIMBS] > SURE].mean())


def score(motion: Motion) -> dict:
    settings, started = PhysicsSettings(), time.process_time()
    reference = retarget(clean_motion(motion, CleaningSettings()), find_ground(motion), settings)
    metrics = measure(reference, optimise(reference, settings), settings)
    return metrics | {"simulation_cpu_s": time.process_time() - started}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/monocular"), help="for poses and courts")
    parser.add_argument("--nudges", type=int, default=4)
    args = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    fits, runs = {}, []
    for name, path in VIDEOS.items():
        poses, timeline, cameras = watch(args.data / path, args.cache / name)
        started = time.process_time()
        motion = lift_near_player(poses, timeline, end=SECONDS, cameras=cameras)
        fits[name] = {"cpu_s": time.process_time() - started, "stature_m": stature(motion)}
        fits[name] |= faithfulness(poses, timeline, cameras)
        runs += [{"video": name, "nudge": seed} | score(nudged(motion, seed)) for seed in range(args.nudges)]
    print(pd.DataFrame.from_dict(fits, orient="index").round(2).to_string(), end="\n\n")
    if runs:
        table = pd.DataFrame(runs)[["video", "nudge", "frames", "cd_mm", "psd", "fell", "simulation_cpu_s"]]
        cd = table.groupby("video", sort=False).cd_mm
        table["range_pct"] = 100 * cd.transform(np.ptp) / cd.transform("mean")
        print(table.round(1).to_string(index=False))
        print(f"Median CD {table.cd_mm.median():.1f} mm, {table.fell.sum()} falls.")


if __name__ == "__main__":
    main()
