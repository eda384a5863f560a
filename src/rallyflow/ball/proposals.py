"""Region proposals: the few small spots of a frame that moved most like a ball, and the patches around them."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.ball.triplets import Triplet
from rallyflow.video.frame import patches_of

PATCH = 32
"""The side in pixels of the square patch that the ball's network scores."""
COARSE_SHARE = 8
"""One region proposal in this many is sought at each downsampling factor, 2 and 4, for a near ball or a long blur."""
BRIGHTER_WEIGHT = 255 / 219
"""Full-range grey levels in one level of a video's limited-range luma."""
DARKER_WEIGHT = 0.5
"""The motion map's weight for a fall in blue, beside a rise in grey. A ball is darker than the sky only in blue."""
SURROUND = (11, 11)
"""The size in pixels of the box around a moving spot whose motion is subtracted from the spot's, for its contrast."""
SURROUND_WEIGHT = 1.2
"""The weight of the surround in a moving spot's contrast: over 1, so that the middle of a large thing has none."""
MIN_CONTRAST = 2
"""The least contrast of a region proposal for the ball, in grey levels. Anything fainter is compression noise."""
PEAK_NEIGHBOURHOOD = np.ones((5, 5), np.uint8)
"""The neighbourhood of pixels in which a region proposal for the ball must have the highest contrast."""
MIN_PEAK_DISTANCE = 3
"""The least distance between two region proposals, in pixels of the motion map. Nearer peaks are one flat peak."""
ACTIVITY_BOX = (11, 11)
"""The box, in cells of 8 pixels at 720p, whose mean motion divides a spot's contrast, so a lone ball outranks limbs."""
ACTIVITY_FLOOR = 2.0
"""Grey levels that are added to the motion around a spot, so that noise in an empty place does not rank first."""
YELLOW_WEIGHT = 0.3
"""The weight, in ranking moving spots as possible balls, of a spot's having turned yellow."""
YELLOW_LEVELS = 8
"""Grey levels of added yellow beyond which a moving spot's rank as a ball grows only logarithmically."""
UNREST_WEIGHT = 0.3
"""The weight, against a spot's rank as a ball, of a change there between the two neighbouring frames, as on a player.

With the yellow and the activity, this raises the share of training frames whose ball is among the first 8 proposals
from 52% to nearly 90%."""
UNREST_FLOOR = 4
"""Grey levels by which the two neighbouring frames differ through noise alone."""
MIN_WARP_PIXELS = 0.5
"""Working pixels of camera motion under which a neighbouring frame is compared without warping."""


@dataclass(frozen=True)
class Proposals:
    """Region proposals: the places in a frame at which image patches are cut for the ball's network."""

    position: np.ndarray
    """(proposals, 2) the patches' centres in pixels at 720p: multiples of the downsampling factor, to avoid blur."""
    reduction: np.ndarray
    """(proposals,) each image patch's downsampling factor from the 720p frame: 1, 2 or 4."""

    @classmethod
    def near(cls, position: np.ndarray, reduction: np.ndarray) -> "Proposals":
        """The region proposals that are nearest to these positions, on the grid of their downsampling factor."""
        return cls(reduction[:, None] * np.round(position / reduction[:, None]), reduction)

    def __len__(self) -> int:
        return len(self.position)

    def __add__(self, other: "Proposals") -> "Proposals":
        return Proposals(np.concatenate([self.position, other.position]), np.append(self.reduction, other.reduction))


def propose(triplet: Triplet, count: int) -> Proposals:
    """Up to `count` region proposals for the ball, the likeliest of each scale first. They are sought at 360p."""
    lumas, blues = (
        [_aligned(getattr(view, name), motion) for view, motion in zip(triplet.views, triplet.motions, strict=True)]
        for name in ("luma", "blue")
    )
    motion = {1: _motion_map(lumas, blues)}
    motion[2] = _halve(motion[1])
    motion[4] = _halve(motion[2])
    activity = cv2.boxFilter(motion[4], cv2.CV_32F, ACTIVITY_BOX)
    coarse = count // COARSE_SHARE
    positions, reductions = [], []
    for reduction, quota in {1: count - 2 * coarse, 2: coarse, 4: coarse}.items():
        peaks, contrast = _peaks(motion[reduction])
        x, y = (reduction * peaks + reduction // 2).T
        rank = np.log(contrast / (activity[y // 4, x // 4] + ACTIVITY_FLOOR))
        rank += _colour_score(*(np.array([image[y, x] for image in images], np.float32) for images in (lumas, blues)))
        best = _distinct(peaks[np.argsort(-rank, kind="stable")[: 2 * quota]])[:quota]
        positions.append(2 * reduction * (best + 0.5))
        reductions += [reduction] * len(best)
    return Proposals(np.concatenate(positions), np.array(reductions, int))


def cut_patches(triplet: Triplet, proposals: Proposals) -> np.ndarray:
    """(proposals, 3 frames, PATCH, PATCH, RGB) bytes: the same piece of the scene in a frame and its neighbours."""
    patches = np.empty((len(proposals), 3, PATCH, PATCH, 3), np.uint8)
    centres = proposals.position @ triplet.motions[..., :2].mT + triplet.motions[:, None, :, 2]
    for reduction in set(proposals.reduction.tolist()):
        rows = np.flatnonzero(proposals.reduction == reduction)
        places = np.empty((3, len(rows), 2, 3))
        places[..., :2] = np.diag(reduction * triplet.pixel)
        places[..., 2] = (centres[:, rows] - reduction * PATCH / 2) * triplet.pixel
        patches[rows] = patches_of([view.frame for view in triplet.views], places, (PATCH, PATCH)).swapaxes(0, 1)
    return patches


def _motion_map(lumas: list[np.ndarray], blues: list[np.ndarray]) -> np.ndarray:
    """Grey levels by which each pixel of the first of three pictures is brighter, or less blue, than in the others."""
    brighter = cv2.subtract(lumas[0], cv2.max(lumas[1], lumas[2]))
    darker = cv2.subtract(cv2.min(blues[1], blues[2]), blues[0])
    return cv2.addWeighted(brighter, BRIGHTER_WEIGHT, darker, DARKER_WEIGHT, 0, brighter)


def _halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _aligned(image: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """A half-size picture warped to take out the camera's motion, which is given in pixels at 720p."""
    height, width = image.shape
    (a, b, right), (c, d, down) = motion.tolist()
    corners = ((x, y) for x in (0, 2 * width) for y in (0, 2 * height))
    if all(max(abs(a * x + b * y + right - x), abs(c * x + d * y + down - y)) < MIN_WARP_PIXELS for x, y in corners):
        return image
    centre = np.full(2, 0.5)  # The centre of the pixel that OpenCV calls (0, 0).
    warp = np.column_stack([motion[:, :2], motion[:, 2] / 2 + motion[:, :2] @ centre - centre])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _peaks(motion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The column and row, as (peaks, 2), and the contrast of each local maximum of a motion map."""
    centre = cv2.GaussianBlur(motion, (3, 3), 0)
    surround = cv2.blur(motion, SURROUND)
    contrast = cv2.addWeighted(centre, 1, surround, -SURROUND_WEIGHT, 0, centre)
    highest = cv2.dilate(contrast, PEAK_NEIGHBOURHOOD, surround)
    peaks = np.flatnonzero((contrast >= MIN_CONTRAST) & (contrast == highest))
    rows, columns = np.divmod(peaks, motion.shape[1])
    return np.column_stack([columns, rows]), contrast.ravel()[peaks]


def _colour_score(luma: np.ndarray, blue: np.ndarray) -> np.ndarray:
    """Each spot's colour score, from (3 frames, spots) luma and blue: a ball is yellower than a steady background."""
    yellow = BRIGHTER_WEIGHT * luma - blue
    yellower = yellow[0] - np.maximum(yellow[1], yellow[2])
    unrest = np.maximum(BRIGHTER_WEIGHT * np.abs(luma[1] - luma[2]), np.abs(blue[1] - blue[2]))
    return YELLOW_WEIGHT * np.arcsinh(yellower / YELLOW_LEVELS) - UNREST_WEIGHT * np.log(unrest + UNREST_FLOOR)


def _distinct(peaks: np.ndarray) -> np.ndarray:
    """The peaks of a motion map, without those within MIN_PEAK_DISTANCE of an earlier one."""
    x, y = peaks.T
    is_near = np.hypot(x[:, None] - x, y[:, None] - y) <= MIN_PEAK_DISTANCE
    return peaks[~np.tril(is_near, -1).any(axis=1)]
