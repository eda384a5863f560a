"""From a video's poses to a motion: the near player's 3D pose, placed on a floor.

The video has no calibration, so three things are assumed: the lens, that the player is balanced on average, and that
a foot is on the floor most of the time. A steady lean or a slow float therefore cannot be seen in such a motion.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from rallyflow.errors import warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import rotation_onto_z, unit
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.motion import Motion
from rallyflow.motion.placement import locate
from rallyflow.motion.sighting import sight_near_player
from rallyflow.motion.skeletons import LIMB_JOINTS, SKELETONS
from rallyflow.motion.world import UP_AXES
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO17
from rallyflow.video.reader import Video

FOCAL_LENGTH = 1.0
"""In lengths of the picture's longer side: a view of 53 degrees, between a phone's and a broadcast's."""
FLOOR_WINDOW = 0.8
"""Seconds: a jump lasts under half of this, so the median height of the lower foot over it is the floor."""
LIFT_SMOOTHING = 0.04
"""Seconds: lifting a foot out of the floor must not shake the whole body."""


def motion_from_video(video: Video, poses: PlayerPoses) -> Motion:
    """The near player's longest unbroken stretch in the video's span."""
    seen = sight_near_player(video, poses)
    warn("This motion comes from one uncalibrated camera. Its scores show the pose model's noise more than the player.")
    skeleton = SKELETONS["blazepose33"]
    joints = _at_steady_rate(skeleton.select(seen.world), seen.time, video.fps)
    pixels = _at_steady_rate(seen.pixels[:, [COCO17.index(name) for name in LIMB_JOINTS]], seen.time, video.fps)

    size = np.array([video.width, video.height])
    rays = Camera(np.eye(3), np.zeros(3), np.full(2, FOCAL_LENGTH * size.max()), size / 2).rays(pixels)
    joints = _turn_to_line_of_sight(joints, unit(rays.mean(axis=1)))
    shift, _ = locate(joints[:, [skeleton.names.index(name) for name in LIMB_JOINTS]], rays, video.fps)
    return _on_floor(Motion(skeleton.names, (joints + shift[:, None]) @ UP_AXES["-y"].T, video.fps))


def _at_steady_rate(values: np.ndarray, time: np.ndarray, fps: float) -> np.ndarray:
    steady = time[0] + np.arange(round((time[-1] - time[0]) * fps) + 1) / fps
    return np.apply_along_axis(lambda series: np.interp(steady, time, series), 0, values)


def _turn_to_line_of_sight(joints: np.ndarray, sights: np.ndarray) -> np.ndarray:
    """The pose model sees a crop, so its depth axis is the line of sight to the player, not the camera's axis."""
    return joints @ np.array([rotation_onto_z(sight) for sight in sights])


def _on_floor(motion: Motion) -> Motion:
    """Level the frame by the body's mean plumb line, take out the lower foot's drift, and lift it out of the floor."""
    positions = motion.positions @ rotation_onto_z(plumb_line(motion).mean(axis=0)).T
    soles = [index for index, name in enumerate(motion.joints) if name.endswith(("_heel", "_toe"))]
    window = 2 * round(FLOOR_WINDOW * motion.fps / 2) + 1
    lowest = positions[:, soles, 2].min(axis=1)
    drift = gaussian_filter1d(median_filter(lowest, size=window, mode="mirror"), window / 8)
    sinking = gaussian_filter1d(np.minimum(lowest - drift, 0), LIFT_SMOOTHING * motion.fps, mode="nearest")
    positions[..., 2] -= (drift + sinking)[:, None]
    positions[..., :2] -= positions[0, motion.joints.index("pelvis"), :2]
    return replace(motion, positions=positions)
