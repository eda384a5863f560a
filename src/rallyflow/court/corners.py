"""The four corners of the court, as a user types them."""

import re

from rallyflow.errors import warn

Point = tuple[float, float]
Corners = tuple[Point, Point, Point, Point]
"""Pixels of the doubles court's corners: near left, near right, far right, far left."""
MAX_SHARE = 2.0
"""The value under which typed court corners must all lie to be refused as shares of the picture, not pixels."""


def parse_corners(text: str) -> Corners:
    """Parse the court's corners from text: the two of one baseline and then the two of the other, each either way."""
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if len(numbers) != 8:
        raise ValueError(
            f"holds {len(numbers)} numbers. Give x and y in pixels of both corners of one baseline and then "
            "of the other, such as: 210,610 1070,610 860,190 420,190"
        )
    if max(map(abs, numbers)) < MAX_SHARE:
        raise ValueError("these are shares of the picture. Multiply them by its width and height, to give pixels")
    points = list(zip(numbers[::2], numbers[1::2], strict=True))
    far, near = sorted((points[:2], points[2:]), key=lambda baseline: sum(y for _, y in baseline))
    for first in (near, near[::-1]):
        for second in (far, far[::-1]):
            corners = (first[0], first[1], second[0], second[1])
            turns = (_turn(corners[i - 2], corners[i - 1], corners[i]) for i in range(4))
            if all(turn < 0 for turn in turns):
                return corners
    raise ValueError("these corners enclose no court. Give the two of one baseline, then the two of the other")


def check_corners(corners: Corners) -> Corners:
    """Return the court's corners, with a warning if the first two may be those of a sideline and not a baseline."""
    (left, left_y), (right, right_y) = corners[:2]
    if abs(right_y - left_y) > abs(right - left):
        warn("The first two corners of the court were taken as a baseline, seen from the side. Check their order.")
    return corners


def _turn(a: Point, b: Point, c: Point) -> float:
    """The cross product that tells which way a path turns at `b`: negative for left on a screen, with y down."""
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])
