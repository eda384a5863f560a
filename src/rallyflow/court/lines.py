"""The thin bright lines of a picture: their pixels by Steger's ridge detector, and the straight ones by Hough's."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

COARSE = 3
"""The downsampling factor of a second search for court lines, which finds the wide ones close to a camera."""
MIN_CURVATURE = 1.2
"""The least curvature of a ridge (a thin bright line), in grey levels per pixel squared. A flatter one is noise."""
SIDE = 2.5
"""Pixels from the middle of a thin bright line to where the ground beside it is sampled."""
MIN_SIDE_RATIO = 0.35
"""The least ratio of the smaller to the larger fall in brightness on a line's two sides. At an edge only one falls."""
MIN_STRAIGHTNESS = 0.9
"""The least straightness of a chain of line pixels: the length of the mean unit vector of twice their angles."""
MIN_STROKE = 12
"""The shortest chain of line pixels that is kept, in pixels. Crowds, trees and most lettering have shorter ones."""
STRONG_CONTRAST = 12.0
"""The contrast in grey levels from which a ridge pixel has a whole Hough vote."""
ANGLES = 360
"""The number of angle bins of the Hough transform, in half a turn."""
VOTE_SPREAD = np.arange(-6, 7)
"""The angle bins around its own direction in which a ridge pixel votes."""
BIN = 2.0
"""The width in pixels of the Hough transform's distance bins, and as far as a line's pixel may lie from it."""
MAX_TURN = np.radians(12)
"""The largest angle in radians between a ridge pixel's direction and its line's."""
MAX_LINES = 40
"""The most straight lines that are taken from a picture. A court has nine; the rest allow for fences and roofs."""
MIN_VOTES = 12.0
"""The fewest Hough votes that make a line."""
GAP = 5
"""The length in pixels under which a gap in a detected line's paint is closed."""


@dataclass(frozen=True)
class Ridges:
    """The ridge pixels of a picture: those along the middle of its thin bright lines."""

    pixels: np.ndarray
    """(n, 2) the ridge pixels' positions, to a fraction of a pixel."""
    angles: np.ndarray
    """(n,) the direction across the line at each ridge pixel, in radians from 0 to pi."""
    votes: np.ndarray
    """(n,) each ridge pixel's Hough vote: about the length of line that it stands for, and less where it is faint."""

    @classmethod
    def of(cls, grey: np.ndarray) -> Self:
        image = grey.astype(np.float32)
        small = cv2.resize(image, None, fx=1 / COARSE, fy=1 / COARSE, interpolation=cv2.INTER_AREA)
        pixels, angles, contrast = _crests(image, MIN_STROKE)
        wide, wide_angles, wide_contrast = _crests(small, 2 * MIN_STROKE // COARSE)
        wide = (wide + 0.5) * COARSE - 0.5
        thin = np.zeros(grey.shape, np.float32)
        thin[_cells(pixels, grey.shape)] = contrast
        is_new = cv2.dilate(thin, np.ones((5, 5), np.uint8))[_cells(wide, grey.shape)] < wide_contrast / 2
        votes = [np.minimum(each / STRONG_CONTRAST, 1) for each in (contrast, wide_contrast[is_new])]
        return cls(
            np.concatenate([pixels, wide[is_new]]),
            np.concatenate([angles, wide_angles[is_new]]),
            np.concatenate([votes[0], COARSE * votes[1]]),
        )

    def nearest(self, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Two maps of the picture: the distance in pixels to the nearest ridge pixel, and that pixel's angle."""
        cells = _cells(self.pixels, shape)
        empty, angles = np.ones(shape, np.uint8), np.zeros(shape, np.float32)
        empty[cells], angles[cells] = 0, self.angles
        distance, label = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
        return distance, angles[empty == 0][label - 1]


@dataclass(frozen=True)
class Lines:
    """A picture's straight lines, the strongest first. A place along one is `x sin - y cos` of its angle + `reach`."""

    equations: np.ndarray
    """(n, 3) each line's equation: its normal's cosine and sine, and minus its distance from the picture's origin."""
    painted: np.ndarray
    """(n, 2 reach) along each straight line of a picture, the running count of pixels at which it is painted."""
    reach: int


def straight_lines(ridges: Ridges, shape: tuple[int, ...]) -> Lines:
    """A picture's straight lines, by the Hough transform. Each takes its pixels away, so that none is found twice."""
    reach = int(np.hypot(shape[0], shape[1])) + 2
    columns = int(2 * reach / BIN) + 1
    rows = (np.rint(ridges.angles * ANGLES / np.pi).astype(int)[:, None] + VOTE_SPREAD) % ANGLES
    turns = np.arange(ANGLES) * np.pi / ANGLES
    x, y = np.ascontiguousarray(ridges.pixels.T)
    distances = x[:, None] * np.cos(turns)[rows] + y[:, None] * np.sin(turns)[rows]
    cells = rows * columns + np.rint((distances + reach) / BIN).astype(int)
    tally = np.bincount(cells.ravel(), ridges.votes.repeat(len(VOTE_SPREAD)), ANGLES * columns).astype(np.float32)
    free = np.ones(len(x), bool)
    equations, painted = [], []
    for _ in range(MAX_LINES):
        peak = int(tally.argmax())
        if tally[peak] < MIN_VOTES:
            break
        angle = turns[peak // columns]
        alike = np.flatnonzero(np.abs(np.abs(ridges.angles - angle) - np.pi / 2) > np.pi / 2 - MAX_TURN)
        voters = members = alike[free[alike] & (cells[alike] == peak).any(axis=1)]
        for _ in range(3):
            sin, minus_cos, *middle = cv2.fitLine(ridges.pixels[members], cv2.DIST_L2, 0, 0.01, 0.01).ravel()
            equation = np.array([-minus_cos, sin, minus_cos * middle[0] - sin * middle[1]])
            on_line = alike[np.abs(x[alike] * equation[0] + y[alike] * equation[1] + equation[2]) < BIN]
            members = on_line if len(on_line) > 1 else members
        taken = np.union1d(voters, members[free[members]])
        np.subtract.at(tally, cells[taken].ravel(), ridges.votes[taken].repeat(len(VOTE_SPREAD)).astype(np.float32))
        free[taken] = False
        is_painted = np.zeros((1, 2 * reach), np.uint8)
        is_painted[0, np.rint(x[members] * equation[1] - y[members] * equation[0]).astype(int) + reach] = 1
        equations.append(equation)
        painted.append(cv2.morphologyEx(is_painted, cv2.MORPH_CLOSE, np.ones((1, GAP), np.uint8)).cumsum(dtype=int))
    return Lines(np.reshape(equations, (-1, 3)), np.reshape(painted, (-1, 2 * reach)), reach)


def _crests(image: np.ndarray, min_stroke: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pixels, angles and contrasts of a picture's bright lines that are up to about four pixels wide."""
    smooth = cv2.GaussianBlur(image, (5, 5), 0.9)
    xx, yy, xy = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=0.25) for order in ((2, 0), (0, 2), (1, 1)))
    cos2, sin2 = yy - xx, -2 * xy
    curvature = (cv2.magnitude(cos2, sin2) - xx - yy) / 2
    margin = int(SIDE) + 2
    rows, columns = np.nonzero(curvature[margin:-margin, margin:-margin] > MIN_CURVATURE)
    at = (rows + margin) * image.shape[1] + columns + margin
    angles = np.arctan2(cv2.blur(sin2, (3, 3)).take(at), cv2.blur(cos2, (3, 3)).take(at)) / 2
    cos, sin = np.cos(angles), np.sin(angles)

    def across(distance: float) -> np.ndarray:
        return (np.rint(distance * sin) * image.shape[1] + np.rint(distance * cos)).astype(int)

    step, side = across(1), across(SIDE)
    before, crest, after = (curvature.take(at + offset) for offset in (-step, 0, step))
    sides = np.stack([smooth.take(at - side), smooth.take(at + side)])
    drops = smooth.take(at) - sides
    # Smoothing all but hides a thin line between two colours, such as a far baseline, in the step between them.
    sharp_drops = np.maximum.reduce([image.take(at + offset) for offset in (-step, 0, step)]) - sides
    is_ridge = sharp_drops.min(axis=0) > MIN_SIDE_RATIO * sharp_drops.max(axis=0)
    kept = np.flatnonzero((crest >= before) & (crest > after) & is_ridge)
    kept = kept[_in_strokes(at[kept], angles[kept] % np.pi, image.shape, min_stroke)]
    shift = (after - before)[kept] / (2 * (2 * crest - before - after)[kept])
    pixels = np.column_stack([columns[kept] + shift * np.rint(cos[kept]), rows[kept] + shift * np.rint(sin[kept])])
    return (pixels + margin).astype(np.float32), angles[kept] % np.pi, drops.mean(axis=0)[kept]


def _in_strokes(at: np.ndarray, angles: np.ndarray, shape: tuple[int, ...], min_stroke: int) -> np.ndarray:
    """(n,) whether ridge pixels, at these rising flat indices, join up with enough others of their direction."""
    index = np.full(shape[0] * shape[1], -1, np.int32)
    index[at] = np.arange(len(at))
    neighbours = index[at[:, None] + (1, shape[1] - 1, shape[1], shape[1] + 1)]
    turn = np.abs(np.abs(angles[:, None] - angles[neighbours]) - np.pi / 2)
    first, which = np.nonzero((neighbours >= 0) & (turn > np.pi / 2 - MAX_TURN))
    links = coo_array((np.ones(len(first), bool), (first, neighbours[first, which])), shape=(len(at), len(at)))
    stroke = connected_components(links, directed=False)[1]
    agreement = np.hypot(np.bincount(stroke, np.cos(2 * angles)), np.bincount(stroke, np.sin(2 * angles)))
    return ((agreement >= min_stroke) & (agreement > MIN_STRAIGHTNESS * np.bincount(stroke)))[stroke]


def _cells(pixels: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.rint(pixels).astype(int).clip(0, (shape[1] - 1, shape[0] - 1)).T
    return y, x
