"""Boxes around whatever moves against the background in a key frame, the camera's own movement taken out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rallyflow.geometry.boxes import centres, heights

WORKING_AREA = 960 * 540
"""Pixels. A far player is still some 20 tall."""
CHANGE_LEVELS = 7, 20
"""A colour channel must change by this much, of 255, in a clean picture and at most in a noisy one."""
MIN_HEIGHT = 9
"""Working pixels. The pose model reads nobody smaller."""
JOINING_GAP = 0.2
"""Pieces nearer to each other than this share of the larger one's height belong to one body,"""
JOINING_SHARE = 0.08
"""unless one has under this share of the other's area: that is a speck, the ball or the far player."""
MAX_PIECES = 120
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class View:
    """A key frame at the working size, and where the camera was pointing."""

    image: np.ndarray
    to_scene: np.ndarray
    """(3, 3): from these pixels to those of the shot's first view."""

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest colour around each pixel: comparing with these forgives a pixel of misalignment."""
        return cv2.erode(self.image, _NEIGHBOURS), cv2.dilate(self.image, _NEIGHBOURS)


def foreground(view: View, others: Sequence[View]) -> np.ndarray:
    """1 where the view differs from most of the others, else 0."""
    height, width = view.image.shape[:2]
    votes = np.zeros((height, width), np.uint8)
    for other in others:
        to_other = (np.linalg.inv(other.to_scene) @ view.to_scene)[:2]
        low, high = other.bounds
        if np.abs((to_other - np.eye(2, 3)) @ [[0, width], [0, height], [1, 1]]).max() > 0.5:
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
            low = cv2.warpAffine(low, to_other, (width, height), flags=flags)
            high = cv2.warpAffine(high, to_other, (width, height), flags=flags, borderValue=(255, 255, 255))
        image = cv2.convertScaleAbs(view.image, alpha=_gain(view.image, low, high))
        change = cv2.max(cv2.subtract(image, high), cv2.subtract(low, image))
        level = min(CHANGE_LEVELS[0] + 2 * float(np.quantile(change[::16, ::16], 0.95)), CHANGE_LEVELS[1])
        votes += cv2.inRange(change, (0, 0, 0), (level,) * 3) == 0
    return (votes > len(others) / 2).view(np.uint8)


def find_movers(mask: np.ndarray) -> np.ndarray:
    """(movers, 4) boxes, those most like a player first: solid, upright, on their own and away from the sides."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))
    stats = cv2.connectedComponentsWithStats(closed)[2][1:]
    stats = stats[np.argsort(-stats[:, 4], kind="stable")[:MAX_PIECES]]
    stats = stats[stats[:, 4] >= 4]
    boxes = _join(np.column_stack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]).astype(float), stats[:, 4])
    boxes = boxes[heights(boxes) >= MIN_HEIGHT]
    return boxes[np.argsort([-_promise(mask, box) for box in boxes], kind="stable")]


def trunk_of(mask: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, float]:
    """A mover's hips, and its clockwise lean in radians. The lowest third is left out: it may be a shadow."""
    rows, columns = np.nonzero(_within(mask, box))
    thirds = [columns[3 * rows // heights(box) == third] for third in (0, 1)]
    if not all(map(len, thirds)):
        return centres(box), 0.0
    chest, hips = map(np.median, thirds)
    return np.array([box[0] + hips, centres(box)[1]]), float(np.arctan2(chest - hips, heights(box) / 3))


def _gain(image: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """What brings an image to the brightness of another's bounds. Phones change their exposure as they film."""
    here, low, high = (array[::16, ::16, 1] + 1.0 for array in (image, low, high))
    return float(np.median((low + high) / 2 / here))


def _centrality(x: np.ndarray | float, width: float) -> np.ndarray:
    """1 in the middle of the picture, where a camera is pointed at the play, falling towards 0 at its sides."""
    return np.exp(-(((np.asarray(x) / width - 0.5) / 0.36) ** 4))


def _within(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = np.maximum(box, 0).round().astype(int)
    return image[top:bottom, left:right]


def _join(pieces: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Join head, trunk and legs, which clothes of the background's colour leave apart. Large pieces come first."""
    joined, largest = np.empty((0, 4)), np.empty(0)
    for piece, area in zip(pieces, areas, strict=True):
        gaps = np.maximum(joined[:, :2] - piece[2:], piece[:2] - joined[:, 2:]) * (2, 1)
        near = (gaps.max(axis=1) < 2 + JOINING_GAP * heights(joined)) & (area > JOINING_SHARE * largest)
        if near.any():
            box = joined[near.argmax()]
            box[:2], box[2:] = np.minimum(box[:2], piece[:2]), np.maximum(box[2:], piece[2:])
        else:
            joined, largest = np.vstack([joined, piece]), np.append(largest, area)
    return joined


def _promise(mask: np.ndarray, box: np.ndarray) -> float:
    width, height = box[2:] - box[:2]
    inside = np.count_nonzero(_within(mask, box))
    around = np.count_nonzero(_within(mask, box + height * np.array([-1, -0.5, 1, 0.5])))
    solid = min(inside / (0.12 * height**2), 1)
    upright = min(1.5 * height / width, 1)
    size = min(height / (4 * MIN_HEIGHT), 1)
    return float(
        solid * upright * size * inside / max(int(around), 1) * (0.1 + _centrality(centres(box)[0], mask.shape[1]))
    )
