import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.players.poses import PlayerPoses
from rallyflow.players.sides import mend_sides
from rallyflow.skeletons.keypoints import COCO_JOINTS, KNEES, MIRRORED

FRAMES, FPS = 50, 25


def body(turns=0.0):
    """(frames, 33, 3): left joints at one side, right joints at the other, turning so often about the vertical."""
    joints = np.arange(33)
    across, ahead, down = 0.3 * np.sign(MIRRORED - joints), 0.1, np.minimum(joints, MIRRORED) / 20
    angle = np.linspace(0, 2 * np.pi * turns, FRAMES)[:, None]
    flat = (across + 1j * ahead) * np.exp(1j * angle)
    return np.stack([flat.real, np.broadcast_to(down, flat.shape), flat.imag], axis=-1)


def mended(world):
    keypoints = np.concatenate([100 * world[:, COCO_JOINTS, :2], np.ones((FRAMES, 17, 1))], axis=2)
    poses = PlayerPoses(keypoints[:, None], np.tile([0.0, 0, 60, 170], (FRAMES, 1, 1)), world=world[:, None].copy())
    mend_sides(poses, FPS)
    np.testing.assert_allclose(poses.keypoints[:, 0, :, :2], 100 * poses.world[:, 0, COCO_JOINTS, :2])
    return poses.world[:, 0]


@given(st.integers(0, FRAMES - 5), st.integers(1, 5))
def test_a_brief_view_from_the_wrong_side_is_turned_round(start, length):
    read = body()
    read[start : start + length] = read[start : start + length, MIRRORED] * (1, 1, -1)
    np.testing.assert_allclose(mended(read), body())


@given(st.integers(0, FRAMES - 3))
def test_legs_that_trade_places_are_put_back(start):
    read = body()
    read[start : start + 3, KNEES[0] :] = read[start : start + 3, MIRRORED[KNEES[0] :]]
    np.testing.assert_allclose(mended(read), body())


def test_a_real_turn_and_a_gap_are_left_alone():
    read = body(turns=2)
    read[20:25] = np.nan
    np.testing.assert_array_equal(mended(read), read)
