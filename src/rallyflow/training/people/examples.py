"""The person detector's training patches: crops of labelled pictures, with people pasted in and degraded."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.boxes import centres, heights, share_inside
from rallyflow.players.detector import HEIGHTS, SEARCH_AREA
from rallyflow.training.people.pictures import Picture

SIDE = 128
"""The side of the person detector's training patch, in pixels."""
SURE_SCORE = 0.93
"""The least probability that DETR gives a box for it to be a person to learn. The loss leaves out the others."""
MIN_ASPECT = 0.8
"""The least ratio of height to width of a person's box. A flatter one is a spectator's head and shoulders."""
MIN_IN_PATCH = 0.5
"""The least share of a person's box that a training patch must hold for them to be a target in it."""
TOO_TALL = 1.3 * HEIGHTS[1]
"""The height in pixels from which a person in a training patch is background: a coarser pyramid level finds them."""
SHARES = {
    "on a person": 0.35,
    "more lines": 0.25,
    "a giant": 0.15,
    "rendered": 0.25,
    "recoloured": 0.5,
    "behind a net": 0.15,
    "blurred": 0.35,
    "jpeg": 0.5,
}
"""The probability of each random choice that is made in drawing a training patch."""
MAX_PASTED = 3
"""The most cut-out people who are pasted into one training patch."""
SCALES = (0.13, 1.5)
"""The range of a training background's scale, relative to that at which the person detector reads a whole frame."""
MIP_LEVELS = 5


@dataclass(frozen=True)
class Example:
    image: np.ndarray
    """(SIDE, SIDE, 3) the training patch, as RGB bytes."""
    people: np.ndarray
    """(n, 4) the boxes of the people whom the detector must find."""
    doubtful: np.ndarray
    """(m, 4) the boxes of the people whom the detector may or may not find."""


class Examples:
    """Draws the person detector's training patches, from labelled pictures and RGBA cut-outs of people."""

    def __init__(
        self, sources: list[list[Picture]], real: list[np.ndarray], rendered: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self._real, self._rendered = ([_mipmap(each) for each in cutouts] for cutouts in (real or rendered, rendered))
        self._pictures = [(_mipmap(each.image), each.people) for source in sources for each in source]
        # The frames of one video are much alike, so together they count as the square root of their number.
        weights = np.concatenate([np.full(len(source), len(source) ** -0.5) for source in sources])
        self._shares = np.cumsum(weights) / weights.sum()

    def draw(self) -> Example:
        image, boxes, is_sure = self._scene()
        if self._chance("more lines"):
            self._draw_lines(image)
        # Most pasted people are small, as those are the hard ones.
        sizes = HEIGHTS[0] * (HEIGHTS[1] / HEIGHTS[0]) ** (self._rng.random(self._rng.integers(MAX_PASTED + 1)) ** 1.3)
        if self._chance("a giant"):
            sizes = np.append(self._log_uniform(1.05 * TOO_TALL, 3 * TOO_TALL), sizes[1:])
        for height in sizes:
            box = self._paste(image, height)
            is_sure = np.append(is_sure & (share_inside(boxes, box) < MIN_IN_PATCH), True)
            boxes = np.vstack([boxes, box])
        is_sure &= share_inside(boxes, np.array([0, 0, SIDE, SIDE])) >= MIN_IN_PATCH
        is_background = heights(boxes) > TOO_TALL
        boxes = boxes.clip(0, SIDE)
        is_sure &= (heights(boxes) >= HEIGHTS[0]) & (heights(boxes) <= HEIGHTS[1])
        return Example(self._degraded(image), boxes[is_sure & ~is_background], boxes[~is_sure & ~is_background])

    def _chance(self, name: str) -> bool:
        return self._rng.random() < SHARES[name]

    def _log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self._rng.random()

    def _scene(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A random patch of a labelled picture, its (n, 4) boxes, and whether each surely is a person."""
        rng = self._rng
        levels, people = self._pictures[self._shares.searchsorted(rng.random())]
        boxes, size = people[:, :4], np.array(levels[0].shape[1::-1])
        is_sure = (people[:, 4] >= SURE_SCORE) & (heights(boxes) >= MIN_ASPECT * (boxes[:, 2] - boxes[:, 0]))
        if self._chance("on a person") and is_sure.any():
            box = boxes[rng.choice(np.flatnonzero(is_sure))]
            scale = min(self._log_uniform(HEIGHTS[0], 2 * HEIGHTS[1]) / heights(box), 2)
            middle = centres(box) + rng.uniform(-0.4, 0.4, 2) * SIDE / scale
        else:
            scale, middle = self._log_uniform(*SCALES) * np.sqrt(SEARCH_AREA / size.prod()), rng.uniform(0, size)
        reach = np.minimum(SIDE / 2 / scale, size / 2)
        stretch = scale * np.array([rng.choice([-1, 1]) * self._log_uniform(0.85, 1.18), 1])
        shift = SIDE / 2 - stretch * middle.clip(reach, size - reach)
        corners = boxes.reshape(-1, 2, 2) * stretch + shift
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        is_in = (boxes[:, :2] < SIDE).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1)
        return _warp(levels, np.diag(stretch), shift, (SIDE, SIDE)), boxes[is_in], is_sure[is_in]

    def _paste(self, image: np.ndarray, height: float) -> np.ndarray:
        """Put a person of this height in pixels somewhere into the patch. Returns their (4,) box."""
        rng = self._rng
        cutouts = self._rendered if self._chance("rendered") else self._real
        levels = cutouts[rng.integers(len(cutouts))]
        size = np.array(levels[0].shape[1::-1])
        shape = (
            height / size[1] * np.array([[rng.choice([-1, 1]) * rng.uniform(0.8, 1.2), rng.normal(0, 0.08)], [0, 1]])
        )
        half = (np.abs(np.diag(shape)) * size + (abs(shape[0, 1]) * size[1] / 2, 0)) / 2
        middle = rng.uniform(0.05 * SIDE, 0.95 * SIDE, 2)
        middle[1] += rng.uniform(-0.5, 0.5) * max(height - SIDE, 0)
        first, last = (middle - half - 2).clip(0).astype(int), (middle + half + 3).clip(max=SIDE).astype(int)
        person = _warp(levels, shape, middle - first - shape @ size / 2, tuple(last - first)).astype(np.float32)
        behind = image[first[1] : last[1], first[0] : last[0]]
        colours = person[..., :3] * self._log_uniform(0.45, 1.3)
        if self._chance("recoloured"):
            colours = colours[..., rng.permutation(3)]
        opacity = person[..., 3:] * np.float32(rng.uniform(0.95, 1.6) / 255)
        behind[:] = behind + opacity.clip(max=1) * (colours.clip(max=255) - behind)
        if self._chance("behind a net"):
            self._draw_net(image, middle[1] + rng.uniform(-0.4, 0.4) * height, height)
        return np.concatenate([middle - half, middle + half])

    def _draw_lines(self, image: np.ndarray) -> None:
        """Draw random painted lines and posts into a patch, many of them upright and as long as a person is tall."""
        rng = self._rng
        colour = (rng.uniform(0, 255) + rng.normal(0, 25, 3)).clip(0, 255).tolist()
        for _ in range(rng.integers(1, 5)):
            middle, angle = rng.uniform(0, SIDE, 2), rng.normal(0, rng.choice([0.1, 2]))
            half = self._log_uniform(6, SIDE) * np.array([np.sin(angle), np.cos(angle)])
            ends = np.array([middle - half, middle + half]).astype(np.int32)
            cv2.polylines(image, [ends], False, colour, round(self._log_uniform(0.6, 4)), cv2.LINE_AA)

    def _draw_net(self, image: np.ndarray, top: float, person_height: float) -> None:
        rng = self._rng
        first, tape, last = np.ceil(top + person_height * np.array([0, 0.06, 0.9])).clip(0).astype(int)
        image[first:last] = image[first:last] * rng.uniform(0.5, 0.9) + rng.uniform(0, 25)
        image[first:tape] = rng.uniform(140, 250)

    def _degraded(self, image: np.ndarray) -> np.ndarray:
        """A training patch with random colours and contrast, and perhaps blurred and compressed."""
        rng = self._rng
        turn = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else rng.normal(0, 0.15)
        saturation, contrast = self._log_uniform(0.5, 1.3), self._log_uniform(0.5, 1.3)
        mix = saturation * Rotation.from_rotvec(np.full(3, turn / np.sqrt(3))).as_matrix() + (1 - saturation) / 3
        lift = rng.uniform(-10, 10, 3) + rng.uniform(0, 150) * (1 - contrast)
        image = cv2.transform(image, np.column_stack([contrast * mix, lift]))
        side = round(SIDE * rng.uniform(0.55, 1)) if self._chance("blurred") else SIDE
        image = cv2.resize(image, (side, side), interpolation=cv2.INTER_LINEAR)
        if self._chance("jpeg"):
            jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
            image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        return cv2.resize(image, (SIDE, SIDE))


def _mipmap(image: np.ndarray) -> list[np.ndarray]:
    """A picture's mipmap: the picture, and ever smaller halves of it."""
    levels = [image]
    while len(levels) < MIP_LEVELS and min(levels[-1].shape[:2]) > 8:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def _warp(levels: list[np.ndarray], shape: np.ndarray, shift: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Warp a picture from its mipmap by a (2, 2) matrix and a shift. Coordinates count from a pixel's corner."""
    level = int(np.clip(np.floor(0.3 - np.log2(shape[1, 1])), 0, len(levels) - 1))
    shape = shape * 2**level
    return cv2.warpAffine(levels[level], np.column_stack([shape, shift + shape.sum(axis=1) / 2 - 0.5]), size)
