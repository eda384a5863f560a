"""Properties of the distances by which people are compared."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rallyflow.geometry.boxes import overlap
from rallyflow.players.clothes import colour_distance

clothes = arrays(float, (2, 3), elements=st.integers(0, 255))
boxes = arrays(float, (2, 2), elements=st.integers(1, 100)).map(lambda steps: steps.cumsum(axis=0).ravel())


@given(clothes, clothes, clothes)
def test_colour_distance_is_a_metric(first, second, third):
    assert colour_distance(first, first) == 0
    assert colour_distance(first, second) == colour_distance(second, first)
    assert colour_distance(first, third) <= colour_distance(first, second) + colour_distance(second, third) + 1e-9


def test_black_is_one_from_white():
    assert colour_distance(np.zeros((2, 3)), np.full((2, 3), 255)) == pytest.approx(1)


@given(boxes, boxes)
def test_overlap_is_the_share_of_pixels_in_both_boxes(first, second):
    masks = np.zeros((2, 200, 200), bool)
    for mask, box in zip(masks, (first, second), strict=True):
        left, top, right, bottom = box.astype(int)
        mask[top:bottom, left:right] = True
    assert overlap(first, second) == pytest.approx(masks.all(axis=0).sum() / masks.any(axis=0).sum())
