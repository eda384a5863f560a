"""The inputs of both event decoders: a ball track's segments between cuts, and the players' wrists in each frame."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.geometry.boxes import centres, heights
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17

MIN_DETECTIONS = 6
"""The fewest detections of the ball in a segment that can hold an event: a contact needs three on each side."""
PLAYER_NAMES = ("near", "far", "near2", "far2")
"""An event's `player`, for each slot of the poses. Even slots are on the near side of the net."""
WRIST_JOINTS = np.array([COCO17.index("left_wrist"), COCO17.index("right_wrist")])
MIN_WRIST_CONFIDENCE = 0.2
"""The least confidence of a wrist keypoint that is used. Below it a pose model is guessing."""


def split_at_cuts(track: BallTrack) -> list[BallTrack]:
    """A ball track's segments between cuts that show enough of the ball to hold a bounce or a hit."""
    cut_rows = sorted({cut - track.first_frame for cut in track.cuts if 0 < cut - track.first_frame < len(track)})
    return [
        replace(
            track,
            time=track.time[start:end],
            xy=track.xy[start:end],
            detected=track.detected[start:end],
            first_frame=track.first_frame + start,
            cuts=(),
        )
        for start, end in pairwise([0, *cut_rows, len(track)])
        if track.detected[start:end].sum() >= MIN_DETECTIONS
    ]


@dataclass(frozen=True)
class Wrists:
    """The players' wrists in pixels, row for row with a ball track.

    NaN where a player is absent or a wrist unreadable.
    """

    xy: np.ndarray
    """(frames, players, 2 wrists, 2) the wrists' positions, in pixels."""
    box_centres: np.ndarray
    """(frames, players, 2) the centres of the players' boxes, in pixels."""
    box_heights: np.ndarray
    """(frames, players) the heights of the players' boxes, in pixels."""

    @property
    def player_count(self) -> int:
        """The number of players' slots; 0 for a clip that has no poses."""
        return self.xy.shape[1]

    def distances_to(self, ball: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(players,) the least distance from a wrist to the ball over these rows, in box heights; NaN if unreadable.

        `ball` is (rows, 2) pixels.
        """
        pixels = np.linalg.norm(self.xy[rows] - ball[:, None, None], axis=3)
        return np.fmin.reduce(pixels / self.box_heights[rows, :, None], axis=(0, 2), initial=np.nan)


def align_wrists(track: BallTrack, poses: PlayerPoses | None) -> Wrists:
    """The players' wrists in each frame of a ball track. The poses may cover other frames than the track does."""
    player_count = 0 if poses is None else poses.boxes.shape[1]
    joints = np.full((len(track), player_count, len(WRIST_JOINTS), 3), np.nan)
    boxes = np.full((len(track), player_count, 4), np.nan)
    if poses is not None:
        pose_rows = track.frames - poses.first_frame
        has_pose = (pose_rows >= 0) & (pose_rows < len(poses.boxes))
        joints[has_pose] = poses.keypoints[np.ix_(pose_rows[has_pose], np.arange(player_count), WRIST_JOINTS)]
        boxes[has_pose] = poses.boxes[pose_rows[has_pose]]
    is_confident = joints[..., 2:] >= MIN_WRIST_CONFIDENCE
    box_heights = heights(boxes)
    return Wrists(
        xy=np.where(is_confident, joints[..., :2], np.nan),
        box_centres=centres(boxes),
        box_heights=np.where(box_heights > 0, box_heights, np.nan),
    )
