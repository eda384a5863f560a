"""Candidate homographies of the court: each quadrilateral of a picture's lines, matched to each court rectangle.

This is Farin's search (2004), cut down to quadrilaterals with painted sides and to views that a camera can have.
"""

from itertools import combinations

import numpy as np

from rallyflow.court.lines import MAX_TURN, Lines, Ridges, straight_lines
from rallyflow.court.markings import ALLEY, CROSS_LINES, LINES, LONG_LINES, RESOLVED_PIXELS

MIN_SIDE = 6.0
"""The least length in pixels, inside the picture, of each side of a quadrilateral that may be part of the court."""
MIN_PAINTED = 0.35
"""The least share of each side of a candidate court rectangle that must be painted. Players and wear hide the rest."""
MAX_QUADRILATERALS = 300
"""The most quadrilaterals that are tried as a part of the court: those with the most paint on their sides."""
FOCALS = np.geomspace(0.3, 8, 20, dtype=np.float32)
"""The focal lengths tried for a candidate court, in the picture's longer sides: from action camera to broadcast."""
MAX_SKEW = 0.7
"""The largest skew of a candidate court: by how much its axes fail to be square and equal through a centred lens. A
picture that was cut from the side of a wider one has about 0.4. Where its own view is ruled out, a wrong one that
shares some lines wins."""
MAX_ROLL = 0.4
"""The sine of the largest angle by which a camera may roll to a side, or tip over backwards when it looks down."""
HEIGHTS_M = (0.15, 200.0)
"""The range of a camera's height in metres: from a phone on the ground to a drone."""
ROUNDS = ((5, 400), (32, 100))
"""For each round of scoring the court's homographies: the sample points on each line, and how many are kept."""
HIT_PIXELS = (1.5, 5.0)
"""Pixels from a bright line in the picture at which a projected court line's point scores in full, and not at all."""
MISS_COST = 0.5
"""The cost of a pixel of projected court line that is not found in the picture, where one that is found gains 1."""


def likely_homographies(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, 3, 3) candidate homographies from court metres to pixels, the likeliest first, and their scores."""
    ridges = Ridges.of(grey)
    quadrilaterals = _quadrilaterals(straight_lines(ridges, grey.shape), grey.shape)
    homographies, scores = _possible_views(quadrilaterals, grey.shape), np.empty(0)
    if len(homographies):
        distance, angle = ridges.nearest(grey.shape)
        closeness = ((HIT_PIXELS[1] - distance) / (HIT_PIXELS[1] - HIT_PIXELS[0])).clip(0, 1)
        for points, kept in ROUNDS:
            scores = _scores(homographies, closeness, angle, points)
            best = np.argsort(-scores)[:kept]
            homographies, scores = homographies[best], scores[best]
    return homographies, scores


def _quadrilaterals(lines: Lines, shape: tuple[int, ...]) -> np.ndarray:
    """(n, 4, 2) the corners of convex quadrilaterals with painted sides, anticlockwise on the screen."""
    cos, sin, offset = lines.equations.T[:, :, None]
    meetings = np.cross(lines.equations[:, None], lines.equations)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = meetings[..., :2] / meetings[..., 2:]
        borders_x = (np.array([0, shape[1]]) + offset * cos) / sin
        borders_y = -(np.array([0, shape[0]]) + offset * sin) / cos
        places = np.nan_to_num(crossings[..., 0] * sin - crossings[..., 1] * cos)
    enters = np.fmax(borders_x.min(axis=1), borders_y.min(axis=1))[:, None]
    leaves = np.fmin(borders_x.max(axis=1), borders_y.max(axis=1))[:, None]
    places = (places.clip(enters, leaves) + lines.reach).astype(int).clip(0, 2 * lines.reach - 1)
    painted = np.take_along_axis(lines.painted, places, axis=1)
    # Lengths and paint of the segments, indexed by a line and the two lines that cross it at their ends.
    lengths, paint = (np.abs(each[:, :, None] - each[:, None]) for each in (places, painted))
    meets = np.abs(meetings[..., 2]) > 1e-3
    is_side = (lengths >= MIN_SIDE) & (paint >= MIN_PAINTED * lengths) & meets[:, :, None] & meets[:, None]
    first, second = np.triu_indices(len(places), 1)
    spans = (is_side[first] & is_side[second])[:, first, second]
    one, other = np.nonzero(np.triu(spans & spans.T))
    a, c, b, d = first[one], second[one], first[other], second[other]
    corners = np.stack([crossings[a, b], crossings[b, c], crossings[c, d], crossings[d, a]], axis=1)
    sides = np.roll(corners, -1, axis=1) - corners
    turns = sides[..., 0] * np.roll(sides[..., 1], -1, axis=1) - sides[..., 1] * np.roll(sides[..., 0], -1, axis=1)
    corners = np.where(turns[:, :1, None] < 0, corners, corners[:, ::-1])
    painted_sides = sum(paint[side] ** 1.5 / lengths[side] for side in ((a, b, d), (c, b, d), (b, a, c), (d, a, c)))
    convex = np.flatnonzero((turns * turns[:, :1] > 0).all(axis=1))
    return corners[convex[np.argsort(-np.take(painted_sides, convex))[:MAX_QUADRILATERALS]]]


def _rectangles() -> np.ndarray:
    """(n, 3, 3) maps from metres to the unit square, for each of the court's painted rectangles, either way round."""

    def is_painted(low: float, high: float, reach: float) -> bool:
        return min(high, reach) - max(low, -reach) >= MIN_PAINTED * (high - low)

    maps = []
    for left, right in combinations(LONG_LINES, 2):
        for near, far in combinations(CROSS_LINES, 2):
            sides = [(near, far, LONG_LINES[x]) for x in (left, right)]
            sides += [(left, right, CROSS_LINES[y]) for y in (near, far)]
            if all(is_painted(*side) for side in sides):
                to_square = np.linalg.inv(np.array([[right - left, 0, left], [0, far - near, near], [0, 0, 1]]))
                maps += [to_square, [[0, -1, 1], [1, 0, 0], [0, 0, 1]] @ to_square]
    return np.array(maps)


RECTANGLES = _rectangles()


def _possible_views(quadrilaterals: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(n, 3, 3) the homographies from court rectangles to image quadrilaterals that an upright camera can give."""
    corners = np.insert(quadrilaterals, 2, 1, axis=2).transpose(0, 2, 1)
    weights = np.linalg.solve(corners[:, :, [1, 3, 0]], corners[:, :, 2:3])
    from_square = (corners[:, :, [1, 3, 0]] * weights.transpose(0, 2, 1)) @ [[1, 0, 0], [0, 1, 0], [1, 1, -1]]
    homographies = (from_square[:, None] @ RECTANGLES).reshape(-1, 3, 3)
    lens = np.array([[max(shape), 0, shape[1] / 2], [0, max(shape), shape[0] / 2], [0, 0, 1]])
    poses = (np.linalg.inv(lens) @ homographies).astype(np.float32)
    x, y = poses[:, :, 0], poses[:, :, 1]
    xx, yy, xy = (
        np.vecdot(p[:, :2], q[:, :2])[:, None] + (p * q)[:, 2:] * FOCALS**2 for p, q in ((x, x), (y, y), (x, y))
    )
    skew = np.hypot(xx - yy, 2 * xy) / (xx + yy)
    poses[:, 2] *= FOCALS[skew.argmin(axis=1), None]
    up = np.cross(x, y)
    area = np.linalg.norm(up, axis=1)
    height = -np.vecdot(up, poses[:, :, 2]) / area**1.5
    is_upright = (np.abs(up[:, 0]) < MAX_ROLL * area) & (up[:, 1] < MAX_ROLL * area)
    return homographies[(skew.min(axis=1) < MAX_SKEW) & is_upright & (height > HEIGHTS_M[0]) & (height < HEIGHTS_M[1])]


def _scores(homographies: np.ndarray, closeness: np.ndarray, angle: np.ndarray, points: int) -> np.ndarray:
    """(n,) each homography's score: the pixels of its court lines that lie on ridges, less a cost for the rest."""
    height, width = closeness.shape
    ends = (homographies.reshape(-1, 3) @ np.insert(LINES[..., :2], 2, 1, axis=2).reshape(-1, 3).T).astype(np.float32)
    start, end = ends.reshape(-1, 3, len(LINES), 2).transpose(3, 1, 0, 2)
    # Liang and Barsky's clipping to the picture, in homogeneous coordinates.
    before, after = (np.stack([x, y, (width - 1) * w - x, (height - 1) * w - y]) for x, y, w in (start, end))
    cuts = before / np.where(before == after, 1e-9, before - after)
    enters, leaves = np.where(before < 0, cuts, 0).max(axis=0), np.where(after < 0, cuts, 1).min(axis=0)
    view, line = np.nonzero((enters < leaves) & ~((before < 0) & (after < 0)).any(axis=0))
    start, end = start[:, view, line], end[:, view, line]
    first, last = (start + share[view, line] * (end - start) for share in (enters, leaves))
    equation = np.cross(start, end, axis=0)
    metres = np.linalg.norm(LINES[:, 1] - LINES[:, 0], axis=1)[line]
    spread = (ALLEY * np.abs(np.linalg.det(homographies))[view] * metres / np.hypot(*equation[:2])).astype(np.float32)
    first, last = (np.vstack([each[:2], spread]) / each[2] for each in (first, last))
    shares = (np.arange(points, dtype=np.float32)[:, None, None] + 0.5) / points
    x, y, alley = (first + shares * (last - first)).transpose(1, 0, 2)
    at = (y + 0.5).astype(np.int32) * width + (x + 0.5).astype(np.int32)
    turn = np.abs(angle.take(at, mode="clip") - np.arctan2(equation[1], equation[0]) % np.pi)
    hits = closeness.take(at, mode="clip") * (np.abs(turn - np.pi / 2) > np.pi / 2 - MAX_TURN)
    gains = (np.minimum(alley / RESOLVED_PIXELS, 1) * ((1 + MISS_COST) * hits - MISS_COST)).mean(axis=0)
    return np.bincount(view, gains * np.hypot(*(last - first)[:2]), len(homographies))
