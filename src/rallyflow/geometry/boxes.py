"""Geometry of boxes given as left, top, right, bottom on the last axis."""

import numpy as np


def heights(boxes: np.ndarray) -> np.ndarray:
    """(...,) the heights of bounding boxes, in their coordinates' unit."""
    return boxes[..., 3] - boxes[..., 1]


def centres(boxes: np.ndarray) -> np.ndarray:
    """(..., 2) the x and y of the centres of bounding boxes."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def feet(boxes: np.ndarray) -> np.ndarray:
    """(..., 2) the middle of each box's lower edge, where a person meets the ground."""
    return np.stack([centres(boxes)[..., 0], boxes[..., 3]], axis=-1)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) the intersection over union of two sets of boxes, from 0 to 1, broadcast over the leading axes."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=-1) for boxes in (first, second)]
    return shared / np.maximum(areas[0] + areas[1] - shared, 1e-9)


def share_inside(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) the share of each first box's area that lies in the second, broadcast over the leading axes."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return sides.clip(0).prod(axis=-1) / np.maximum((first[..., 2:] - first[..., :2]).prod(axis=-1), 1e-9)
