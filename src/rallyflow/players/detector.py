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
"""The least and the greatest height in pixels of the people whom the detector finds in one pyramid level."""
PYRAMID = (1, 3, 9)
"""The downsampling factors of the levels of the image pyramid in which people are detected."""
STRIDE = 8
"""The side of one cell of the person detector's output, in pixels of its input."""
SIDE_MULTIPLE = 16
"""The number of pixels of which the sides of the person detector's input are multiples."""
OUTPUTS = 5
"""The number of the person detector's outputs for a cell: the log odds that a person is near, and their box's four."""
USUAL_SIZE = np.array([16.0, 40.0])
"""The width and height in pixels of the person detector's anchor box, from which sizes are regressed."""
MIN_SCORE = 0.3
"""The score from which a cell of the person detector proposes a box."""
TRUST = ((14, 30, 70, 110), (0.3, 1, 1, 0.1))
"""A detected person's weight by their box's height in pixels, as points to interpolate. A tall box may be a part."""
MAX_PROPOSALS = 400
"""The most boxes that are merged into people, which bounds the time that a crowd takes."""
SAME_PERSON = 0.35
"""The intersection over union from which two boxes hold one person."""
PART = (0.7, 0.3)
"""The least share inside another, and the least ratio of heights, for a box to be part of the same person."""


def search_size(width: int, height: int) -> tuple[int, int]:
    """The width and height at which a video's people are sought."""
    across, down = np.array([width, height]) * np.sqrt(SEARCH_AREA / (width * height))
    return _whole(across), _whole(down)


def detect_people(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Detect the people in an RGB picture of `search_size`: their (people, 4) boxes, and their scores from 0 to 1."""
    size = np.array(image.shape[1::-1])
    levels = []
    for factor in PYRAMID:
        small = _whole(size[0] / factor), _whole(size[1] / factor)
        image = cv2.resize(cv2.blur(image, (3, 3)), small) if factor > 1 else image
        boxes, scores = _propose(image)
        levels.append((boxes * np.tile(size / small, 2), scores, scores * np.interp(heights(boxes), *TRUST)))
    return _merge(*(np.concatenate(each) for each in zip(*levels, strict=True)))


def is_one_person(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) whether two (..., 4) boxes hold the same person, one inside the other. Somebody behind is smaller."""
    is_within = np.maximum(share_inside(first, second), share_inside(second, first)) > PART[0]
    return is_within & (np.abs(np.log(heights(first) / heights(second))) < -np.log(PART[1]))


def cell_centres(rows: int, columns: int) -> np.ndarray:
    """(rows, columns, 2) the centres of the person detector's output cells, in pixels of its input."""
    return (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + 0.5) * STRIDE


def encode_box(box: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(cells, 4) a person's box as the detector's target at each cell: the offset to its centre, and its log size."""
    size = box[2:] - box[:2]
    return np.hstack([(centres(box) - cells) / (size[1] / 2), np.broadcast_to(np.log(size / USUAL_SIZE), cells.shape)])


def decode_boxes(codes: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(cells, 4) people's boxes in pixels, decoded from the detector's outputs; the inverse of `encode_box`."""
    halves = USUAL_SIZE * np.exp(codes[:, 2:]) / 2
    middles = cells + codes[:, :2] * halves[:, 1:]
    return np.hstack([middles - halves, middles + halves])


def _whole(pixels: float) -> int:
    return max(round(pixels / SIDE_MULTIPLE), 1) * SIDE_MULTIPLE


def _propose(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Run the person detector on one picture: the boxes and scores of the cells that see a person."""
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
    """Detected people's boxes and scores, without the later of any two boxes that hold one person."""
    is_kept = ~np.tril(is_one_person(boxes[:, None], boxes), -1).any(axis=1)
    return boxes[is_kept], scores[is_kept]


@cache
def _network() -> Any:
    return open_session(EXPORT)
