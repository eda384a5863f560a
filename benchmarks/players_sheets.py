"""Contact sheets of the players: a few whole frames, then each slot's crops at even steps through the clip."""

from itertools import pairwise

import cv2
import numpy as np

from rallyflow.geometry.boxes import centres, heights
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.reader import Video

COLOURS = ((0, 255, 255), (255, 255, 0), (255, 0, 255), (255, 128, 0))
CHAINS = (
    ("left_wrist", "left_elbow", "left_shoulder", "left_hip", "left_knee", "left_ankle"),
    ("right_wrist", "right_elbow", "right_shoulder", "right_hip", "right_knee", "right_ankle"),
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
)
BONES = [bone for chain in CHAINS for bone in pairwise(chain)]
LEFT_COLOUR = (0, 255, 0)
TILE = 100
"""Pixels of a crop's side."""
COLUMNS = 16
"""Crops in a row."""
OVERVIEWS = 4
"""Whole frames at the top."""
READABLE = 0.2
"""The confidence from which a joint is to be trusted."""


def contact_sheet(video: Video, poses: PlayerPoses, rows: int = 2) -> np.ndarray:
    """RGB. Where a player is absent, the tile shows the nearest place where they were posed, with a red bar."""
    tile_rows = np.linspace(0, len(poses.boxes) - 1, rows * COLUMNS).round()
    overview_rows = np.linspace(0, len(poses.boxes) - 1, OVERVIEWS).round()
    overviews, tiles = [], [[] for _ in poses.coverage]
    for row, frame in enumerate(video.frames()):
        if row in overview_rows:
            overviews.append(_overview(frame.rgb(), poses.boxes[row]))
        for _ in range(np.count_nonzero(tile_rows == row)):
            image = frame.rgb()
            for slot, strip in enumerate(tiles):
                strip.append(_tile(image, poses, row, slot))
    strips = [np.hstack(strip[start : start + COLUMNS]) for strip in tiles for start in range(0, len(strip), COLUMNS)]
    return np.vstack([np.hstack(overviews), *strips])


def _overview(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    width = TILE * COLUMNS // OVERVIEWS
    scale = width / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for box, colour in zip(boxes * scale, COLOURS, strict=False):
        if np.isfinite(box).all():
            cv2.rectangle(small, box[:2].astype(int), box[2:].astype(int), colour)
    return np.pad(small, ((0, 0), (0, width - small.shape[1]), (0, 0)))


def _tile(image: np.ndarray, poses: PlayerPoses, row: int, slot: int) -> np.ndarray:
    posed = np.flatnonzero(np.isfinite(poses.boxes[:, slot, 0]))
    if not len(posed):
        return np.zeros((TILE, TILE, 3), np.uint8)
    box = poses.boxes[posed[np.abs(posed - row).argmin()], slot]
    scale = TILE / ((1.25 if row in posed else 2.5) * max(heights(box), box[2] - box[0]))
    shift = TILE / 2 - scale * centres(box)
    tile = cv2.warpAffine(image, np.column_stack([scale * np.eye(2), shift]), (TILE, TILE))
    joints = poses.keypoints[row, slot]
    for names in BONES:
        bone = [COCO17.index(name) for name in names]
        if (joints[bone, 2] >= READABLE).all():
            start, end = (joints[bone, :2] * scale + shift).round().astype(int)
            is_left = all(name.startswith("left") for name in names)
            cv2.line(tile, start, end, LEFT_COLOUR if is_left else COLOURS[slot], 1, cv2.LINE_AA)
    if row not in posed:
        tile[-6:] = 255, 0, 0
    cv2.putText(tile, str(row), (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    return tile
