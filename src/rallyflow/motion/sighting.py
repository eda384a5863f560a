"""The stretch of a video in which the near player is seen whole, as a camera that stood still would see it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import MAX_GAP
from rallyflow.players.poses import SLOTS, PlayerPoses
from rallyflow.skeletons.keypoints import COCO17
from rallyflow.video.camera_motion import camera_motion, find_corners
from rallyflow.video.reader import Video

NEAR = SLOTS.index("near")
ANKLES = [COCO17.index("left_ankle"), COCO17.index("right_ankle")]
MIN_STRETCH = 1.0
"""Seconds."""
CUT_JUMP = 0.5
"""In box heights. A player who moves further between two frames is in another shot, or is someone else."""
FLOW_SIDE = 320
"""Pixels: the longer side of the pictures in which the camera is followed."""


@dataclass(frozen=True)
class Sighting:
    """One row for each frame that has the player."""

    time: np.ndarray
    """(rows,) seconds."""
    pixels: np.ndarray
    """(rows, 17, 2): COCO's keypoints in the picture of the first row."""
    world: np.ndarray
    """(rows, 33, 3): as in `PlayerPoses`."""


def sight_near_player(video: Video, poses: PlayerPoses) -> Sighting:
    """The longest stretch of the video's span, which need not be that of the poses."""
    if poses.world is None:
        raise InputError("the clip's poses are 2D only. Leave poses empty in clips.tsv, so that they are estimated.")
    time = np.full(len(poses.world), np.nan)
    for frame in video.frames():
        if 0 <= frame.index - poses.first_frame < len(time):
            time[frame.index - poses.first_frame] = frame.time
    pixels, world = poses.keypoints[:, NEAR, :, :2].astype(float), poses.world[:, NEAR].astype(float)
    feet_shown = ((pixels[:, ANKLES] >= 0) & (pixels[:, ANKLES] < (video.width, video.height))).all(axis=(1, 2))
    whole = feet_shown & np.isfinite(pixels).all(axis=(1, 2)) & np.isfinite(world).all(axis=(1, 2))
    rows = _longest_stretch(whole, time, poses.boxes[:, NEAR])

    to_first = dict(_follow_camera(replace(video, start=time[rows[0]], end=time[rows[-1]] + MAX_GAP)))
    steadied = [cv2.transform(pixels[row, None], to_first[poses.first_frame + row])[0] for row in rows]
    return Sighting(time[rows], np.array(steadied), world[rows])


def _longest_stretch(whole: np.ndarray, time: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The rows that have the player and a time, with no cut or long gap between them."""
    rows = np.flatnonzero(whole & np.isfinite(time))
    centres, heights = (boxes[rows, :2] + boxes[rows, 2:]) / 2, boxes[rows, 3] - boxes[rows, 1]
    breaks = (length(np.diff(centres, axis=0)) > CUT_JUMP * heights[:-1]) | (np.diff(time[rows]) > MAX_GAP)
    stretch = max(np.split(rows, 1 + np.flatnonzero(breaks)), key=len)
    if len(stretch) < 2 or np.ptp(time[stretch]) < MIN_STRETCH:
        raise InputError(
            f"the near player is never seen, feet included, for {MIN_STRETCH:g} s on end. "
            "Set start and end to where they are."
        )
    if np.nanmax(time) - np.nanmin(time) - np.ptp(time[stretch]) > MAX_GAP:
        warn(
            f"Only {time[stretch[0]]:.1f} to {time[stretch[-1]]:.1f} s of the clip is used: the longest stretch in "
            "which the near player is seen without a break. Set start and end to choose another."
        )
    return stretch


def _follow_camera(video: Video) -> Iterator[tuple[int, np.ndarray]]:
    """Each frame's number, and the 2x3 map from its pixels to the first frame's."""
    shrink = min(1.0, FLOW_SIDE / max(video.width, video.height))
    size = round(shrink * video.width), round(shrink * video.height)
    to_first, previous = np.eye(3), None
    for frame in video.frames():
        grey = cv2.cvtColor(frame.rgb(size), cv2.COLOR_RGB2GRAY)
        if previous is not None:
            step = camera_motion(grey, previous, find_corners(grey))
            step[:2, 2] /= shrink
            to_first = to_first @ step
        previous = grey
        yield frame.index, to_first[:2]
