"""Find the few small spots of a frame that moved most like a ball."""

import cv2
import numpy as np

from rallyflow.ball.patches import Spots
from rallyflow.ball.views import Triple, View, halve

COARSE_SHARE = 8
"""One proposal in this many is sought at each of the reductions 2 and 4, for a near ball or a long blur."""
DARKER = 0.5
"""The weight of a fall in blue beside a rise in grey. A ball is darker than the sky, or a line, only in blue."""
SURROUND, SURROUND_WEIGHT = 11, 1.2
"""A spot's contrast is how far it exceeds the weighted motion in a box this wide."""
MIN_CONTRAST = 2
"""Grey levels. Anything fainter is coding noise."""
BUSTLE, QUIET = 11, 2.0
"""Contrast is divided by the motion in a box this many times 8 pixels wide, plus this many grey levels, so that a
faint lone ball outranks a player's limbs."""
YELLOW_WEIGHT, RESTLESS_WEIGHT = 0.3, 0.3
"""How much it counts that a spot turned yellow, and that the other views disagree there. With the bustle, they raise
the share of training frames whose ball is among the first 8 proposals from 52% to nearly 90%."""
STILL = 0.25
"""Pixels of camera motion under which an image is compared as it is."""


def propose(triple: Triple, count: int) -> Spots:
    """Up to `count` spots, the likeliest of each reduction first."""
    view, *others = triple
    images = [view.images[2], *(_aligned(other, view) for other in others)]
    motions = {1: motion_map(*images)}
    motions[2] = halve(motions[1])
    motions[4] = halve(motions[2])
    bustle = cv2.boxFilter(motions[4], cv2.CV_32F, (BUSTLE, BUSTLE))
    coarse = count // COARSE_SHARE
    positions = []
    for reduction, quota in {1: count - 2 * coarse, 2: coarse, 4: coarse}.items():
        rows, columns, contrast = _peaks(motions[reduction])
        y, x = reduction * rows + reduction // 2, reduction * columns + reduction // 2
        rank = np.log(contrast / (bustle[y // 4, x // 4] + QUIET)) + _likeness(*(image[y, x] for image in images))
        best = np.argsort(-rank, kind="stable")[: 2 * quota]
        positions.append(reduction * _apart(2 * (columns[best] + 1j * rows[best]) + 1 + 1j)[:quota])
    return Spots(np.concatenate(positions), np.repeat([1, 2, 4], [len(found) for found in positions]))


def motion_map(image: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How much each pixel is brighter, or darker, than in both other images."""
    brighter = cv2.cvtColor(cv2.subtract(image, cv2.max(first, second)), cv2.COLOR_RGB2GRAY)
    darker = cv2.extractChannel(cv2.subtract(cv2.min(first, second), image), 2)
    return cv2.addWeighted(brighter, 1, darker, DARKER, 0)


def _peaks(motion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and contrast of each local maximum."""
    surround = cv2.blur(motion, (SURROUND, SURROUND))
    contrast = cv2.addWeighted(cv2.GaussianBlur(motion, (3, 3), 0), 1, surround, -SURROUND_WEIGHT, 0)
    peaks = np.flatnonzero((contrast >= MIN_CONTRAST) & (contrast == cv2.dilate(contrast, np.ones((5, 5)))))
    return *np.divmod(peaks, motion.shape[1]), contrast.ravel()[peaks]


def _likeness(*colours: np.ndarray) -> np.ndarray:
    """From a spot's RGB in the three views: a ball is yellower than the background, which is the same both times."""
    here, first, second = np.array(colours, np.float32)
    green_less_blue = np.array([0, 1, -1], np.float32)
    yellower = np.minimum((here - first) @ green_less_blue, (here - second) @ green_less_blue)
    return YELLOW_WEIGHT * np.arcsinh(yellower / 8) - RESTLESS_WEIGHT * np.log(np.abs(first - second).max(axis=1) + 4)


def _apart(position: np.ndarray) -> np.ndarray:
    """Without the points that lie right beside an earlier one, as the pixels of a flat peak do."""
    return position[~np.tril(np.abs(position[:, None] - position) <= 6, -1).any(axis=1)]


def _aligned(other: View, view: View) -> np.ndarray:
    image, motion = other.images[2], view.motion_to(other, 2)
    height, width = image.shape[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if np.abs(motion @ corners - corners[:2]).max() < STILL:
        return image
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, motion, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
