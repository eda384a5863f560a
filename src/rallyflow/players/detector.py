"""Find the people in one picture, with a small network of our own that onnxruntime runs.

The network finds people of one range of heights. It reads a pyramid of the picture, and so finds all the larger ones.
"""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import expit

from rallyflow.geometry.boxes import centres, heights, overlap, share_inside
from rallyflow.inference import open_session

EXPORT = Path(__file__).parent / "network" / "people.onnx"
SEARCH_AREA = 960 * 540
"""The area in pixels to which any video is scaled to find people. A far player is some 20 pixels tall in it."""
HEIGHTS = (14.0, 110.0)
"""The least and the greatest height in pixels of the people whom the network finds."""
PYRAMID = (1, 3, 9)
"""The downsampling factors of the image pyramid's levels."""
STRIDE = 8
"""The side of one cell of the network's output, in pixels of its input."""
SIDE_MULTIPLE = 16
"""The sides of the network's input are multiples of this many pixels."""
OUTPUTS = 5
"""The network's outputs for a cell: the log odds that a person's middle is near, and their box from `encode_box`."""
USUAL_SIZE = np.array([16.0, 40.0])
"""The width and height in pixels of the anchor box, whose code is 0."""
MIN_SCORE = 0.3
"""The score from which a cell of the person detector proposes a box."""
TRUST = ((14, 30, 70, 110), (0.3, 1, 1, 0.1))
"""The weight of a box by its height in its pyramid level's pixels. A tall one may be only a part of somebody taller."""
MAX_PROPOSALS = 400
"""The most boxes that are merged into people, which bounds the time that a crowd takes."""
SAME_PERSON = 0.35
"""The intersection over union from which two boxes hold one person."""
PART = (0.7, 0.3)
"""A box is a part of another's person if this share of it lies inside, and it has over this share of their height."""


def search_size(width: int, height: int) -> tuple[int, int]:
    """The width and height at which a video's people are sought."""
    across, down = np.array([width, height]) * np.sqrt(SEARCH_AREA / (width * height))
    return _whole(across), _whole(down)


def detect_people(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (people, 4) boxes in an RGB picture of `search_size`, and their scores from 0 to 1."""
    size = np.array(image.shape[1::-1])
    levels = []
    for factor in PYRAMID:
        small = _whole(size[0] / factor), _whole(size[1] / factor)
        image = cv2.resize(cv2.blur(image, (3, 3)), small) if factor > 1 else image
        boxes, scores = _propose(image)
        levels.append((boxes * np.tile(size / small, 2), scores, scores * np.interp(heights(boxes), *TRUST)))
    return _merge(*(np.concatenate(each) for each in zip(*levels, strict=True)))


def is_one_person(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) whether one of two (..., 4) boxes holds the other's person, or a part. Somebody behind is smaller."""
    is_within = np.maximum(share_inside(first, second), share_inside(second, first)) > PART[0]
    return is_within & (np.abs(np.log(heights(first) / heights(second))) < -np.log(PART[1]))


def cell_centres(rows: int, columns: int) -> np.ndarray:
    """(rows, columns, 2) pixels of the middles of the output's cells."""
    return (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + 0.5) * STRIDE


def encode_box(box: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(cells, 4) a box as the cells at (cells, 2) pixels give it: the way to its middle, and the log of its size."""
    size = box[2:] - box[:2]
    return np.hstack([(centres(box) - cells) / (size[1] / 2), np.broadcast_to(np.log(size / USUAL_SIZE), cells.shape)])


def decode_boxes(codes: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(cells, 4) the boxes in pixels, decoded from the codes that `encode_box` gives."""
    halves = USUAL_SIZE * np.exp(codes[:, 2:]) / 2
    middles = cells + codes[:, :2] * halves[:, 1:]
    return np.hstack([middles - halves, middles + halves])


def _whole(pixels: float) -> int:
    return max(round(pixels / SIDE_MULTIPLE), 1) * SIDE_MULTIPLE


def _propose(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes and scores of the cells that see a person."""
    [[output]] = _network().run(None, {"pictures": image[None]})
    scores = expit(output[0])
    is_seen = scores >= MIN_SCORE
    return decode_boxes(output[1:, is_seen].T, cell_centres(*scores.shape)[is_seen]), scores[is_seen]


def _merge(boxes: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Non-maximum suppression, in which each person's box is the weighted mean of those that it suppresses."""
    left = np.argsort(-scores - weights, kind="stable")[:MAX_PROPOSALS]
    merged, best = [], []
    while len(left):
        is_same = overlap(boxes[left[0]], boxes[left]) >= SAME_PERSON
        votes = weights[left[is_same]] ** 2
        merged.append(votes @ boxes[left[is_same]] / votes.sum())
        best.append(scores[left[is_same]].max())
        left = left[~is_same]
    return _without_parts(np.reshape(merged, (-1, 4)), np.array(best))


def _without_parts(boxes: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The people, without the later of any two boxes that hold one person."""
    is_kept = ~np.tril(is_one_person(boxes[:, None], boxes), -1).any(axis=1)
    return boxes[is_kept], scores[is_kept]


@cache
def _network() -> Any:
    return open_session(EXPORT)
