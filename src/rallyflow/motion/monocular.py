"""Monocular 3D pose: the near player of a video as a motion, placed on a floor.

The video has no calibration, so three things are assumed: the lens, that the player is balanced on average, and that
a foot is on the floor most of the time. A steady lean or a slow float therefore cannot be seen in such a motion.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from rallyflow.errors import InputError, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.rotations import rotation_onto_z
from rallyflow.geometry.vectors import length
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.coordinates import UP_AXES
from rallyflow.motion.formats.recording import resample
from rallyflow.motion.gaps import MAX_GAP_S
from rallyflow.motion.motion import Motion
from rallyflow.motion.rays import fit_translation
from rallyflow.players.poses import SLOTS, PlayerPoses
from rallyflow.skeletons.joints import LIMB_JOINTS, is_sole
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.video.timeline import Timeline

NEAR = SLOTS.index("near")
ANKLES = [COCO17.index("left_ankle"), COCO17.index("right_ankle")]
MIN_STRETCH_S = 1.0
"""The shortest stretch that is taken: about one stroke, or two steps."""
MAX_JUMP = 0.5
"""In box heights. A box that moves further between two frames holds someone else."""
FLOOR_WINDOW_S = 0.8
"""A jump lasts under half of this, so the median height of the lower foot over it is the floor."""
LIFT_SMOOTHING_S = 0.04
"""Lifting a foot out of the floor must not shake the whole body."""


def lift_near_player(poses: PlayerPoses, timeline: Timeline, start: float = 0.0, end: float | None = None) -> Motion:
    """The near player's longest unbroken stretch between `start` and `end`, which are seconds of the video."""
    if poses.world is None:
        raise InputError("the clip's poses are 2D only. Leave poses empty in clips.tsv, so that they are estimated.")
    span = _span(timeline, start, end)
    frames = _longest_stretch(poses, poses.world, span)
    warn("This motion comes from one uncalibrated camera. Its scores show the pose model's noise more than the player.")

    rows = frames - poses.first_frame
    time = span.time[frames - span.first_frame]
    steady_time = time[0] + np.arange(round(np.ptp(time) * span.fps) + 1) / span.fps
    skeleton = SKELETONS["blazepose33"]
    joints = resample(skeleton.select(poses.world[rows, NEAR].astype(float)), time, steady_time)
    keypoints = poses.keypoints[rows, NEAR][:, [COCO17.index(name) for name in LIMB_JOINTS], :2]
    pixels = resample(_stabilise(keypoints.astype(float), frames, span), time, steady_time)

    rays = Camera.uncalibrated(span.width, span.height).rays(pixels)
    # The pose model sees a crop, so its depth axis is the line of sight to the player, not the camera's axis.
    joints = joints @ rotation_onto_z(rays.mean(axis=1))
    translation, _ = fit_translation(joints[:, [skeleton.names.index(name) for name in LIMB_JOINTS]], rays, span.fps)
    positions = (joints + translation[:, None]) @ UP_AXES["-y"].T
    return _put_on_floor(Motion(skeleton.names, positions, span.fps))


def _span(timeline: Timeline, start: float, end: float | None) -> Timeline:
    span = timeline.between(start, end)
    if not len(span):
        wanted = f"from {start:g} s on" if end is None else f"from {start:g} to {end:g} s"
        raise InputError(
            f"the motion is to be taken {wanted}, but its clip runs from {timeline.time[0]:.2f} to "
            f"{timeline.time[-1]:.2f} s. Set start and end within that, in the video's seconds."
        )
    return span


def _longest_stretch(poses: PlayerPoses, world: np.ndarray, span: Timeline) -> np.ndarray:
    """The numbers of the most frames that show the whole player, with no cut, jump or long gap between them."""
    keypoints = poses.keypoints[:, NEAR, :, :2]
    feet_shown = Camera.uncalibrated(span.width, span.height).sees(keypoints[:, ANKLES]).all(axis=1)
    posed = np.isfinite(keypoints).all(axis=(1, 2)) & np.isfinite(world[:, NEAR]).all(axis=(1, 2))
    frames = np.intersect1d(poses.first_frame + np.flatnonzero(feet_shown & posed), span.frames)

    boxes = poses.boxes[frames - poses.first_frame, NEAR]
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    heights = boxes[:, 3] - boxes[:, 1]
    jumps = length(np.diff(centres, axis=0)) > MAX_JUMP * heights[:-1]
    gaps = np.diff(span.time[frames - span.first_frame]) > MAX_GAP_S
    cuts = np.diff(np.searchsorted(span.cuts, frames, side="right")) > 0
    stretch = max(np.split(frames, 1 + np.flatnonzero(jumps | gaps | cuts)), key=len)

    time = span.time[stretch - span.first_frame]
    if len(time) < 2 or np.ptp(time) < MIN_STRETCH_S:
        raise InputError(
            f"the near player is never seen, feet included, for {MIN_STRETCH_S:g} s on end. "
            "Set start and end to where they are."
        )
    if np.ptp(span.time) - np.ptp(time) > MAX_GAP_S:
        warn(
            f"Only {time[0]:.1f} to {time[-1]:.1f} s of the clip is used: the longest stretch in "
            "which the near player is seen without a break. Set start and end to choose another."
        )
    return stretch


def _stabilise(pixels: np.ndarray, frames: np.ndarray, timeline: Timeline) -> np.ndarray:
    """(frames, joints, 2) pixels in the picture of the first of these frames, as if the camera had stood still."""
    moves = (timeline.motion(frame, frames[0]) for frame in frames)
    return np.vstack([cv2.perspectiveTransform(pose[None], move) for pose, move in zip(pixels, moves, strict=True)])


def _put_on_floor(motion: Motion) -> Motion:
    """Level the frame by the body's mean plumb line, take out the lower foot's drift, and lift it out of the floor."""
    positions = motion.positions @ rotation_onto_z(plumb_line(motion).mean(axis=0)).T
    soles = [index for index, name in enumerate(motion.joints) if is_sole(name)]
    window = 2 * round(FLOOR_WINDOW_S * motion.fps / 2) + 1
    lowest = positions[:, soles, 2].min(axis=1)
    drift = gaussian_filter1d(median_filter(lowest, size=window, mode="mirror"), window / 8)
    sinking = gaussian_filter1d(np.minimum(lowest - drift, 0), LIFT_SMOOTHING_S * motion.fps, mode="nearest")
    positions[..., 2] -= (drift + sinking)[:, None]
    positions[..., :2] -= positions[0, motion.joints.index("pelvis"), :2]
    return replace(motion, positions=positions)
