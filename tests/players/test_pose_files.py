import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError
from rallyflow.players.files import has_poses, read_poses, write_poses
from rallyflow.players.poses import PlayerPoses

GOOD = {"keypoints": np.zeros((3, 2, 17, 3)), "boxes": np.zeros((3, 2, 4))}


def listed(left, top, height):
    return {"box": [left, top, left + height / 2, top + height], "kps_xy": [[left, top]] * 17, "kps_conf": [0.9] * 17}


def fixture(tmp_path, frames):
    path = tmp_path / "track.json"
    path.write_text(json.dumps({"height": 1080, "players_per_frame": frames}))
    return path


@given(frames=st.integers(0, 5), slots=st.integers(1, 4), first=st.integers(0, 10**6), solid=st.booleans())
def test_poses_come_back_as_written(tmp_path_factory, frames, slots, first, solid):
    rng = np.random.default_rng(frames)
    keypoints, boxes, world = (rng.random((frames, slots, *tail), np.float32) for tail in ((17, 3), (4,), (33, 3)))
    keypoints[:1] = np.nan
    path = tmp_path_factory.getbasetemp() / "poses.npz"
    write_poses(poses := PlayerPoses(keypoints, boxes, first, world if solid else None), path)
    np.testing.assert_equal(vars(read_poses(path)), vars(poses))


def test_coverage_is_the_share_of_frames_with_each_player():
    boxes = np.zeros((4, 2, 4))
    boxes[1:, 1] = np.nan
    assert PlayerPoses(np.zeros((4, 2, 17, 3)), boxes).coverage.tolist() == [1, 0.25]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"keypoints": GOOD["keypoints"]}, "has no array 'boxes'"),
        (GOOD | {"keypoints": np.zeros((3, 2, 17, 2))}, "'keypoints' has shape"),
        (GOOD | {"boxes": np.zeros((4, 2, 4))}, "'boxes' has shape"),
        (GOOD | {"boxes": np.full((3, 2, 4), np.inf)}, "infinities"),
        (GOOD | {"boxes": np.full((3, 2, 4), None)}, "pickled"),
        (GOOD | {"first_frame": -1}, "'first_frame' is not one whole number"),
        (GOOD | {"version": 99}, "newer rallyflow"),
        ({"keypoints": np.zeros((3, 5, 17, 3)), "boxes": np.zeros((3, 5, 4))}, "has 5 players"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, arrays, cause):
    np.savez(tmp_path / "mine.npz", **arrays)
    with pytest.raises(InputError, match=f"mine.npz: .*{cause}"):
        read_poses(tmp_path / "mine.npz")


def test_a_fixtures_players_keep_their_slots_in_any_order_with_copies_and_gaps(tmp_path):
    near, far = listed(900, 700, 300), listed(1000, 200, 90)
    path = fixture(tmp_path, [[near, far], [far, near], [far], None, [near, listed(905, 700, 300), far]])
    assert has_poses(path)
    expected = [[700, 200], [700, 200], [np.nan, 200], [np.nan, np.nan], [700, 200]]
    np.testing.assert_array_equal(read_poses(path).boxes[..., 1], expected)


def test_a_fixture_without_players_has_no_poses(tmp_path):
    assert not has_poses(fixture(tmp_path, [None, []]))


def test_a_broken_fixture_names_the_frame(tmp_path):
    with pytest.raises(InputError, match=r"players_per_frame\[1\]"):
        read_poses(fixture(tmp_path, [[listed(0, 0, 100)], [{"box": [1, 2, 3]}]]))


def test_the_published_fixtures_have_the_near_player_below_the_far_one(data):
    paths = [path for path in (data / "tracks").glob("*.json") if has_poses(path)]
    assert len(paths) == 2
    for path in paths:
        feet = read_poses(path).boxes[..., 3]
        assert np.nanmin(feet[:, 0]) > np.nanmax(feet[:, 1])
