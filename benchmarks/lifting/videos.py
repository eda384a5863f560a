"""The near player in the first seconds of real videos: how the fit keeps to the picture, and how it simulates."""

from functools import cache

import numpy as np

from benchmarks.cells import range_of
from benchmarks.motions import scores_of
from benchmarks.registry import Folders, Rows, table
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.follow import follow_court
from rallyflow.geometry.vectors import length
from rallyflow.motion.lifting.fit import fit_motion
from rallyflow.motion.lifting.keypoint_rays import KeypointRays
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.monocular import lift_near_player, sight_near_player
from rallyflow.motion.motion import Motion
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.skeletons.joints import CORE_JOINTS, LIMB_JOINTS
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline

SECONDS = 4.0
"""The seconds of each video that are scored. Twice as many are posed; the fit's settings were chosen on the rest."""
VIDEOS = (
    *(f"footage/{name}.mp4" for name in ("court_amateur_clay", "court_indoor_serve_360p", "padel_court_level")),
    *("tracknet/video/game9_Clip2/video.mp4", "footage/tv_hard_melbourne.mp4", "footage/tv_indoor_paris.mp4"),
)
LIMBS = [CORE_JOINTS.index(name) for name in LIMB_JOINTS]
WRISTS = [CORE_JOINTS.index(f"{side}_wrist") for side in ("left", "right")]
SURE = 0.5
"""The confidence above which the pose model says that it sees a joint."""


@table(cpu_minutes=1)
def videos(folders: Folders) -> Rows:
    """The near players of real videos, against their own keypoints."""
    pixels, slower = zip(*(_measure(*_filmed(folders, name)) for name in VIDEOS), strict=True)
    cd = [scores_of(motion)["cd_mm"] for motion in near_players(folders)]
    yield "reprojection error, px", "wrist's peak speed under the keypoints', %", "median CD, mm"
    yield range_of(pixels, ".0f"), range_of(slower, ".0f"), f"{np.median(cd):.0f}"


def near_players(folders: Folders) -> list[Motion]:
    """The near player's motion in the first seconds of each of the videos."""
    filmed = (_filmed(folders, name) for name in VIDEOS)
    return [lift_near_player(poses, timeline, end=SECONDS, cameras=cameras) for poses, timeline, cameras in filmed]


@cache
def _filmed(folders: Folders, name: str) -> tuple[PlayerPoses, Timeline, CourtCameras]:
    """The poses, the timeline and the cameras of the first seconds of a video in the public data."""
    (weights := folders.work / "weights").mkdir(exist_ok=True)
    fetch_weights(weights)
    video = open_video(folders.data / name, 0, 2 * SECONDS)
    timeline = measure_timeline(video)
    cameras = follow_court(video, timeline)
    return estimate_poses(video, timeline, weights, PlayerSettings(), cameras=cameras), timeline, cameras


def _measure(poses: PlayerPoses, timeline: Timeline, cameras: CourtCameras) -> tuple[float, float]:
    """The near player's reprojection error in pixels, and the percentage of the wrists' peak speed that is lost."""
    rays, lifted, standing, is_on_court, _ = sight_near_player(poses, timeline, 0, SECONDS, cameras)
    joints = fit_motion(rays, lifted, standing, FPS, balanced=True).positions
    rays = rays.rows(slice(len(joints)))
    focal = np.nanmedian(cameras.focal) if is_on_court else max(timeline.width, timeline.height)
    angles = rays.misses(joints) / length(joints - rays.origins[:, None])
    return (
        focal * angles[:, LIMBS][rays.confidence[:, LIMBS] > SURE].mean(),
        100 * (1 - _peak_wrist_speed(joints) / _peak_wrist_speed(_on_rays(joints, rays))),
    )


def _on_rays(joints: np.ndarray, rays: KeypointRays) -> np.ndarray:
    """Each keypoint put at its fitted joint's distance from the camera. A wrist that is not seen is NaN."""
    seen = rays.origins[:, None] + rays.directions * length(joints - rays.origins[:, None], keepdims=True)
    seen[:, WRISTS] = np.where(rays.confidence[:, WRISTS, None] > SURE, seen[:, WRISTS], np.nan)
    return seen


def _peak_wrist_speed(joints: np.ndarray) -> float:
    """The wrists' top speed about the pelvis in m/s. It spans two frames, as a detector's slips are fastest in one."""
    wrists = joints[:, WRISTS] - joints[:, :1]
    return float(np.fmax.reduce(length(wrists[2:] - wrists[:-2]).ravel())) * FPS / 2
