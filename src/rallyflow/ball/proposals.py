"""Region proposals: the few small spots of a frame that moved most like a ball, and the patches around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.ball.triplets import Neighbour, Triplet, halve

PATCH = 32
"""Pixels along a patch's side."""
COARSE_SHARE = 8
"""One proposal in this many is sought at each of the reductions 2 and 4, for a near ball or a long blur."""
DARKER_WEIGHT = 0.5
"""The weight of a fall in blue beside a rise in grey. A ball is darker than the sky, or a line, only in blue."""
SURROUND = (11, 11)
"""Pixels of the box around a spot whose motion is subtracted from the spot's own, which gives its contrast."""
SURROUND_WEIGHT = 1.2
"""Over 1, so that the middle of a large moving thing has no contrast."""
MIN_CONTRAST = 2
"""Grey levels. Anything fainter is coding noise."""
PEAK_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)
"""A proposal has the most contrast of these pixels around it."""
MIN_PEAK_DISTANCE = 3
"""Pixels of the motion map. Nearer peaks are one flat peak."""
ACTIVITY_BOX = (11, 11)
"""In units of 8 working pixels. Contrast is divided by the motion in it, so that a lone ball outranks limbs."""
ACTIVITY_FLOOR = 2.0
"""Grey levels that are added to that motion, so that noise in an empty place does not rank first."""
YELLOW_WEIGHT = 0.3
"""How much it counts in a spot's rank that it turned yellow."""
YELLOW_LEVELS = 8
"""Grey levels of yellow beyond which more counts only by its logarithm."""
UNREST_WEIGHT = 0.3
"""How much it counts against a spot that its two neighbours differ there, as they do on a player.

With the yellow and the activity, this raises the share of training frames whose ball is among the first 8 proposals
from 52% to nearly 90%."""
UNREST_FLOOR = 4
"""Grey levels by which the neighbours differ through noise alone."""
MIN_WARP_PIXELS = 0.5
"""Working pixels of camera motion under which a neighbour is compared as it is."""


@dataclass(frozen=True)
class Proposals:
    """Places in a frame at which to cut patches."""

    position: np.ndarray
    """(proposals, 2) working pixels, in whole multiples of the reduction, so that cutting blurs nothing."""
    reduction: np.ndarray
    """(proposals,) working pixels to a pixel of the patch: 1, 2 or 4."""

    @classmethod
    def near(cls, position: np.ndarray, reduction: np.ndarray) -> "Proposals":
        """The proposals that are nearest to any positions."""
        return cls(reduction[:, None] * np.round(position / reduction[:, None]), reduction)

    def __len__(self) -> int:
        return len(self.position)

    def __add__(self, other: "Proposals") -> "Proposals":
        return Proposals(np.concatenate([self.position, other.position]), np.append(self.reduction, other.reduction))


def propose(triplet: Triplet, count: int) -> Proposals:
    """Up to `count` proposals, the likeliest of each reduction first. They are sought at half the working size."""
    images = [triplet.current.images[2], *map(_aligned, triplet.neighbours)]
    motion = {1: motion_map(*images)}
    motion[2] = halve(motion[1])
    motion[4] = halve(motion[2])
    activity = cv2.boxFilter(motion[4], cv2.CV_32F, ACTIVITY_BOX)
    coarse = count // COARSE_SHARE
    positions, reductions = [], []
    for reduction, quota in {1: count - 2 * coarse, 2: coarse, 4: coarse}.items():
        peaks, contrast = _peaks(motion[reduction])
        x, y = (reduction * peaks + reduction // 2).T
        rank = np.log(contrast / (activity[y // 4, x // 4] + ACTIVITY_FLOOR))
        rank += _colour_score(*(image[y, x] for image in images))
        best = _distinct(peaks[np.argsort(-rank, kind="stable")[: 2 * quota]])[:quota]
        positions.append(2 * reduction * (best + 0.5))
        reductions += [reduction] * len(best)
    return Proposals(np.concatenate(positions), np.array(reductions, int))


def motion_map(image: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Grey levels by which each pixel is brighter, or less blue, than in both other images."""
    scratch = cv2.max(first, second)  # Every step writes here, so that the work stays in the processor's cache.
    brighter = cv2.cvtColor(cv2.subtract(image, scratch, scratch), cv2.COLOR_RGB2GRAY)
    darker = cv2.extractChannel(cv2.subtract(cv2.min(first, second, scratch), image, scratch), 2)
    return cv2.addWeighted(brighter, 1, darker, DARKER_WEIGHT, 0, brighter)


def cut_patches(triplet: Triplet, proposals: Proposals) -> np.ndarray:
    """(proposals, 3 frames, PATCH, PATCH, RGB) bytes: the same piece of the scene in a frame and its neighbours."""
    patches = np.empty((len(proposals), 3, PATCH, PATCH, 3), np.uint8)
    reductions = proposals.reduction.tolist()
    for slot, source in enumerate([Neighbour(triplet.current, np.eye(2, 3)), *triplet.neighbours]):
        centres = proposals.position @ source.motion[:, :2].T + source.motion[:, 2]
        corners = (centres / proposals.reduction[:, None] - PATCH / 2).round(3)
        for row, (left, top) in enumerate(corners.tolist()):
            _cut(source.pyramid.images[reductions[row]], left, top, patches[row, slot])
    return patches


def _cut(image: np.ndarray, left: float, top: float, patch: np.ndarray) -> None:
    """Fill a patch from an image. On a still camera that is nearly always a plain copy, which is much quicker."""
    is_inside = 0 <= left <= image.shape[1] - PATCH and 0 <= top <= image.shape[0] - PATCH
    if is_inside and left.is_integer() and top.is_integer():
        patch[:] = image[int(top) : int(top) + PATCH, int(left) : int(left) + PATCH]
    else:
        cv2.getRectSubPix(image, (PATCH, PATCH), (left + (PATCH - 1) / 2, top + (PATCH - 1) / 2), patch)


def _aligned(neighbour: Neighbour) -> np.ndarray:
    """The neighbour's image at half the working size, with the camera's motion taken out."""
    image = neighbour.pyramid.images[2]
    height, width = image.shape[:2]
    linear = neighbour.motion[:, :2]
    corners = 2 * np.array([[0, width, 0, width], [0, 0, height, height]])
    if np.abs(linear @ corners + neighbour.motion[:, 2:] - corners).max() < MIN_WARP_PIXELS:
        return image
    centre = np.full(2, 0.5)  # Of the pixel that OpenCV calls (0, 0).
    warp = np.column_stack([linear, neighbour.motion[:, 2] / 2 + linear @ centre - centre])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _peaks(motion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column and row, as (peaks, 2), and the contrast of each local maximum."""
    centre = cv2.GaussianBlur(motion, (3, 3), 0)
    surround = cv2.blur(motion, SURROUND)
    contrast = cv2.addWeighted(centre, 1, surround, -SURROUND_WEIGHT, 0, centre)
    highest = cv2.dilate(contrast, PEAK_NEIGHBOURHOOD, surround)
    peaks = np.flatnonzero((contrast >= MIN_CONTRAST) & (contrast == highest))
    rows, columns = np.divmod(peaks, motion.shape[1])
    return np.column_stack([columns, rows]), contrast.ravel()[peaks]


def _colour_score(*colours: np.ndarray) -> np.ndarray:
    """From (spots, RGB) in the three frames: a ball is yellower than the background, which is the same both times."""
    current, first, second = np.array(colours, np.float32)
    green_less_blue = np.array([0, 1, -1], np.float32)
    yellower = np.minimum((current - first) @ green_less_blue, (current - second) @ green_less_blue)
    red, green, blue = np.abs(first - second).T
    unrest = np.maximum(np.maximum(red, green), blue)
    return YELLOW_WEIGHT * np.arcsinh(yellower / YELLOW_LEVELS) - UNREST_WEIGHT * np.log(unrest + UNREST_FLOOR)


def _distinct(peaks: np.ndarray) -> np.ndarray:
    """Without the peaks that lie right beside an earlier one."""
    x, y = peaks.T
    is_near = np.hypot(x[:, None] - x, y[:, None] - y) <= MIN_PEAK_DISTANCE
    return peaks[~np.tril(is_near, -1).any(axis=1)]
