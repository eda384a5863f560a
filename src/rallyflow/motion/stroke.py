"""Lift the player who hits one shot to a 3D motion around the ball contact, and project it back into the video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError
from rallyflow.geometry.boxes import heights
from rallyflow.geometry.vectors import length
from rallyflow.motion.monocular import Sighted, fit_player, nearest_cameras, sight_near_player
from rallyflow.motion.motion import Motion
from rallyflow.players.poses import NEAR, SECOND_NEAR, PlayerPoses
from rallyflow.shots.files import ShotRow
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.timeline import Timeline

BEFORE_S = 1.5
"""Seconds before the racket's contact with the ball at which a stroke's motion starts, to include a serve's toss."""
AFTER_S = 1.0
"""Seconds after the racket's contact with the ball at which a stroke's motion ends, past the follow-through."""
SWING_S = 0.25
"""Seconds around a ball contact in which wrist movement is compared, to tell the hitter from a doubles partner."""
WRISTS = [COCO17.index("left_wrist"), COCO17.index("right_wrist")]
MAX_LISTED = 8
"""The most shots that an error message suggests in place of one that was not found."""


@dataclass(frozen=True)
class Stroke:
    motion: Motion
    shot: ShotRow
    frames: Timeline
    """The timeline of the video frames that a stroke's 3D motion spans."""
    pixels: np.ndarray
    """(frames, joints, 2) the pixels at which the motion's joints lie in each frame of the video."""


def find_shot(shots: Sequence[ShotRow], rally: int, number: int) -> ShotRow:
    """The near player's shot with this `rally` and `shot` in shots.csv."""
    near = [shot for shot in shots if shot.end != "far"]
    for shot in near:
        if (shot.rally, shot.shot) == (rally, number):
            return shot
    is_far = any((shot.rally, shot.shot) == (rally, number) for shot in shots)
    cause = "is hit from the far end, where a player is too small to lift" if is_far else "is not in its shots.csv"
    nearest = sorted(near, key=lambda shot: abs(shot.rally - rally))[:MAX_LISTED]
    names = ", ".join(f"r{shot.rally}s{shot.shot}" for shot in sorted(nearest, key=lambda shot: shot.time))
    cure = (
        f"Name a shot of the near end, such as {names}" if near else "That has none of the near end: set start and end"
    )
    raise InputError(f"the clip's shot r{rally}s{number} {cause}. {cure}.")


def lift_stroke(shot: ShotRow, poses: PlayerPoses, timeline: Timeline, cameras: CourtCameras | None) -> Stroke:
    """Lift a shot's hitter to 3D, from `BEFORE_S` before the contact to `AFTER_S` after, while seen without a break."""
    slot = _hitter(poses, timeline.between(shot.time - SWING_S, shot.time + SWING_S))
    alone = replace(poses, keypoints=poses.keypoints[:, [slot]], boxes=poses.boxes[:, [slot]], world=None, person=None)
    sighted = sight_near_player(alone, timeline, shot.time - BEFORE_S, shot.time + AFTER_S, cameras, shot.frame)
    motion, origin = fit_player(sighted, timeline.fps)
    half_frame = 0.5 / timeline.fps
    frames = timeline.between(sighted.rays.start_s - half_frame, sighted.rays.end_s + half_frame)
    rows = ((frames.time - motion.start_s) * motion.fps).round().astype(int).clip(0, len(motion) - 1)
    return Stroke(motion, shot, frames, _project(motion.positions[rows] + origin, sighted, frames))


def _hitter(poses: PlayerPoses, swing: Timeline) -> int:
    """The pose slot of the near player who hit a shot: the one whose wrists travel furthest, in box heights."""
    rows = np.isin(poses.frames, swing.frames)

    def travel(slot: int) -> float:
        steps = length(np.diff(poses.keypoints[rows, slot][:, WRISTS, :2], axis=0)).sum(axis=1)
        return float(np.nansum(steps / heights(poses.boxes[rows, slot])[1:]))

    return max((slot for slot in (NEAR, SECOND_NEAR) if slot < poses.boxes.shape[1]), key=travel)


def _project(positions: np.ndarray, sighted: Sighted, frames: Timeline) -> np.ndarray:
    """(frames, joints, 2) a motion's joints projected into the video, by the cameras that saw the player."""
    pixels = []
    for pose, frame, other in zip(
        positions, frames.frames, nearest_cameras(frames.frames, sighted.cameras), strict=True
    ):
        pixels.append(
            cv2.perspectiveTransform(sighted.cameras[other].project(pose)[None], frames.motion(other, frame))[0]
        )
    return np.array(pixels)
