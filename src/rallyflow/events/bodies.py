"""The players as the decoders need them: wrists and boxes, row for row with the ball's track."""

from dataclasses import dataclass

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO17

SLOT_NAMES = ("near", "far", "near2", "far2")
WRISTS = [COCO17.index("left_wrist"), COCO17.index("right_wrist")]
MIN_WRIST_CONFIDENCE = 0.2
"""Below this a pose model is guessing."""


@dataclass(frozen=True)
class Bodies:
    """In pixels; NaN where a player is absent or a wrist is unreadable. With no poses there are no players."""

    wrists: np.ndarray
    """(frames, players, 2 wrists, 2)"""
    centres: np.ndarray
    """(frames, players, 2), of the boxes."""
    heights: np.ndarray
    """(frames, players), of the boxes."""

    def contact_distances(self, rows: np.ndarray, ball: np.ndarray) -> np.ndarray:
        """(players,) the least distance from the ball to a wrist over these rows, in box heights; NaN if unreadable."""
        apart = np.linalg.norm(self.wrists[rows] - ball[:, None, None], axis=3) / self.heights[rows, :, None]
        return np.fmin.reduce(apart, axis=(0, 2), initial=np.nan)


def align_bodies(track: BallTrack, poses: PlayerPoses | None) -> Bodies:
    players = 0 if poses is None else poses.boxes.shape[1]
    joints, boxes = np.full((len(track), players, 2, 3), np.nan), np.full((len(track), players, 4), np.nan)
    if poses is not None:
        rows = track.frames - poses.first_frame
        shared = (rows >= 0) & (rows < len(poses.boxes))
        joints[shared], boxes[shared] = (
            poses.keypoints[rows[shared, None], :, WRISTS].swapaxes(1, 2),
            poses.boxes[rows[shared]],
        )
    heights = boxes[..., 3] - boxes[..., 1]
    return Bodies(
        wrists=np.where(joints[..., 2:] >= MIN_WRIST_CONFIDENCE, joints[..., :2], np.nan),
        centres=(boxes[..., :2] + boxes[..., 2:]) / 2,
        heights=np.where(heights > 0, heights, np.nan),
    )
