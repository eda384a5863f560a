import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.players.poses import correct_flips
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, COCO_IN_BLAZEPOSE, LEGS, MIRRORED

FRAMES = 50
FPS = 25


def body(turns=0.0):
    """(frames, 33, 3): left joints at one side, right joints at the other, turning so often about the vertical."""
    joints = np.arange(33)
    upright = np.column_stack([0.3 * np.sign(MIRRORED - joints), np.minimum(joints, MIRRORED) / 20, np.full(33, 0.1)])
    angles = np.linspace(0, 2 * np.pi * turns, FRAMES)[:, None]
    return upright @ Rotation.from_euler("y", angles).as_matrix()


def corrected(world):
    keypoints = np.concatenate([100 * world[:, COCO_IN_BLAZEPOSE, :2], np.ones((FRAMES, 17, 1))], axis=2)
    world = world.copy()
    correct_flips(keypoints, world, np.tile([0.0, 0, 60, 170], (FRAMES, 1)), np.arange(FRAMES) / FPS)
    np.testing.assert_allclose(keypoints[..., :2], 100 * world[:, COCO_IN_BLAZEPOSE, :2])
    return world


@given(st.integers(0, FRAMES - 5), st.integers(1, 5))
def test_a_brief_view_from_the_wrong_side_is_turned_round(start, length):
    read = body()
    read[start : start + length] = read[start : start + length, MIRRORED] * (1, 1, -1)
    np.testing.assert_allclose(corrected(read), body())


@given(st.integers(0, FRAMES - 3))
def test_legs_that_trade_places_are_put_back(start):
    read = body()
    read[start : start + 3, LEGS] = read[start : start + 3, MIRRORED[LEGS]]
    np.testing.assert_allclose(corrected(read), body())


def test_blazeposes_joints_are_in_its_published_order():
    assert len(BLAZEPOSE33) == 33
    assert COCO_IN_BLAZEPOSE == [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
    assert MIRRORED[:11].tolist() == [0, 4, 5, 6, 1, 2, 3, 8, 7, 10, 9]
    assert MIRRORED[MIRRORED].tolist() == list(range(33))


def test_a_real_turn_and_a_gap_are_left_alone():
    read = body(turns=2)
    read[20:25] = np.nan
    np.testing.assert_array_equal(corrected(read), read)
