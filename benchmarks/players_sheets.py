"""Contact sheets of the players: a few whole frames, then each slot's crops at even steps through the clip."""

import cv2
import numpy as np

from rallyflow.geometry.boxes import centres, heights
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.reader import Video

COLOURS = ((0, 255, 255), (255, 255, 0), (255, 0, 255), (255, 128, 0))
BONES = ((5, 6), (5, 7), (7, 9), (6, 8), (8, 10), (5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16))
TILE, COLUMNS, SCENES = 100, 16, 4
READABLE = 0.2


def contact_sheet(video: Video, poses: PlayerPoses, rows: int = 2) -> np.ndarray:
    """RGB. Where a player is absent, the tile shows the nearest place where they were posed, with a red bar."""
    tile_rows = np.linspace(0, len(poses.boxes) - 1, rows * COLUMNS).round()
    scene_rows = np.linspace(0, len(poses.boxes) - 1, SCENES).round()
    scenes, tiles = [], [[] for _ in poses.coverage]
    for row, frame in enumerate(video.frames()):
        if row in scene_rows:
            scenes.append(_scene(frame.rgb(), poses.boxes[row]))
        for _ in range(np.count_nonzero(tile_rows == row)):
            image = frame.rgb()
            for slot, strip in enumerate(tiles):
                strip.append(_tile(image, poses, row, slot))
    strips = [np.hstack(strip[start : start + COLUMNS]) for strip in tiles for start in range(0, len(strip), COLUMNS)]
    return np.vstack([np.hstack(scenes), *strips])


def _scene(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    width = TILE * COLUMNS // SCENES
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
    for bone in map(list, BONES):
        if (joints[bone, 2] >= READABLE).all():
            start, end = (joints[bone, :2] * scale + shift).round().astype(int)
            cv2.line(tile, start, end, (0, 255, 0) if bone[0] % 2 and bone[1] % 2 else COLOURS[slot], 1, cv2.LINE_AA)
    if row not in posed:
        tile[-6:] = 255, 0, 0
    cv2.putText(tile, str(row), (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    return tile
