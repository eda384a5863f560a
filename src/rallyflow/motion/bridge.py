"""From a video's poses to a motion: the near player's 3D pose, placed on a floor.

The video has no calibration, so three things are assumed: the lens, that the player is balanced on average, and that
a foot is on the floor most of the time. A steady lean or a slow float therefore cannot be seen in such a motion.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from rallyflow.errors import InputError, warn
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.cameras import Camera
from rallyflow.motion.gaps import MAX_GAP
from rallyflow.motion.geometry import length, rotation_onto_z, unit
from rallyflow.motion.motion import Motion
from rallyflow.motion.placement import locate
from rallyflow.motion.skeletons import LIMB_JOINTS, SKELETONS
from rallyflow.motion.world import UP_AXES
from rallyflow.players.poses import COCO17, PlayerPoses
from rallyflow.video.reader import Video

NEAR = 0
FOCAL_LENGTH = 1.0
"""In lengths of the picture's longer side: a view of 53 degrees, between a phone's and a broadcast's."""
MIN_STRETCH = 1.0
"""Seconds."""
CUT_JUMP = 0.5
"""In box heights. A player who moves further between two frames is in another shot, or is someone else."""
FLOOR_WINDOW = 0.8
"""Seconds: a jump lasts under half of this, so the median height of the lower foot over it is the floor."""


def motion_from_video(video: Video, poses: PlayerPoses) -> Motion:
    """The near player's motion in the video's span, which may be shorter than that of the poses."""
    time = np.full(len(poses.boxes), np.nan)
    for frame in video.frames():
        if 0 <= frame.index - poses.first_frame < len(time):
            time[frame.index - poses.first_frame] = frame.time
    return motion_from_poses(poses, time, video.width, video.height)


def motion_from_poses(poses: PlayerPoses, time: np.ndarray, width: int, height: int) -> Motion:
    """The longest stretch in which the near player is seen. `time` is each row's in seconds, or NaN to leave it out."""
    if poses.world is None:
        raise InputError("the clip's poses are 2D only. Name its video in clips.tsv, and leave poses empty.")
    if len(time) != len(poses.world):
        raise InputError(f"the clip has {len(time)} frames but {len(poses.world)} poses. Give poses of the same span.")
    rows = _longest_stretch(poses, time)
    skeleton = SKELETONS["blazepose33"]
    fps = round(float(1 / np.diff(time[rows[0] : rows[-1] + 1]).mean()), 6)
    joints = _at_steady_rate(skeleton.select(poses.world[rows, NEAR].astype(float)), time[rows], fps)
    pixels = _at_steady_rate(poses.keypoints[rows, NEAR, :, :2], time[rows], fps)

    focal = np.full(2, FOCAL_LENGTH * max(width, height))
    camera = Camera(np.eye(3), np.zeros(3), focal, np.array([width, height]) / 2)
    rays = camera.rays(pixels[:, [COCO17.index(name) for name in LIMB_JOINTS]])
    joints = _turn_to_line_of_sight(joints, unit(rays.mean(axis=1)))
    shift, _ = locate(joints[:, [skeleton.names.index(name) for name in LIMB_JOINTS]], rays, fps)
    warn("This motion comes from one uncalibrated camera. Its scores show the pose model's noise more than the player.")
    return _on_floor(Motion(skeleton.names, (joints + shift[:, None]) @ UP_AXES["-y"].T, fps))


def _longest_stretch(poses: PlayerPoses, time: np.ndarray) -> np.ndarray:
    """The rows that have the player, with no cut or long gap between them."""
    assert poses.world is not None
    wanted = np.isfinite(time)
    present = np.isfinite(poses.world[:, NEAR]).all(axis=(1, 2)) & np.isfinite(poses.keypoints[:, NEAR]).all(
        axis=(1, 2)
    )
    rows = np.flatnonzero(wanted & present)
    boxes = poses.boxes[rows, NEAR]
    jumps = length(np.diff(boxes[:, :2] + boxes[:, 2:], axis=0)) / 2 > CUT_JUMP * (boxes[:-1, 3] - boxes[:-1, 1])
    stretch = max(np.split(rows, 1 + np.flatnonzero(jumps | (np.diff(time[rows]) > MAX_GAP))), key=len)
    if len(stretch) < 2 or np.ptp(time[stretch]) < MIN_STRETCH:
        raise InputError(
            f"the near player is never seen for {MIN_STRETCH:g} s on end. Set start and end to where they are."
        )
    if np.ptp(time[wanted]) - np.ptp(time[stretch]) > MAX_GAP:
        warn(
            f"Only {time[stretch[0]]:.1f} to {time[stretch[-1]]:.1f} s of the clip is used: the longest stretch in "
            "which the near player is seen without a break. Set start and end to choose another."
        )
    return stretch


def _at_steady_rate(values: np.ndarray, time: np.ndarray, fps: float) -> np.ndarray:
    steady = time[0] + np.arange(round((time[-1] - time[0]) * fps) + 1) / fps
    return np.apply_along_axis(lambda series: np.interp(steady, time, series), 0, values)


def _turn_to_line_of_sight(joints: np.ndarray, sights: np.ndarray) -> np.ndarray:
    """The pose model sees a crop, so its depth axis is the line of sight to the player, not the camera's axis."""
    return joints @ np.array([rotation_onto_z(sight) for sight in sights])


def _on_floor(motion: Motion) -> Motion:
    """Level the frame by the body's mean plumb line, then follow the lower foot's slow drift down to zero."""
    positions = motion.positions @ rotation_onto_z(plumb_line(motion).mean(axis=0)).T
    soles = [index for index, name in enumerate(motion.joints) if name.endswith(("_heel", "_toe"))]
    window = 2 * round(FLOOR_WINDOW * motion.fps / 2) + 1
    floor = median_filter(positions[:, soles, 2].min(axis=1), size=window, mode="mirror")
    positions[..., 2] -= gaussian_filter1d(floor, window / 8)[:, None]
    positions[..., :2] -= positions[0, motion.joints.index("pelvis"), :2]
    return replace(motion, positions=positions)
