import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.players.files import has_poses, import_poses, read_poses, read_written_poses, write_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")
GOOD = {"keypoints": np.zeros((3, 2, 17, 3)), "boxes": np.zeros((3, 2, 4))}


def listed(left, top, height):
    return {"box": [left, top, left + height / 2, top + height], "kps_xy": [[left, top]] * 17, "kps_conf": [0.9] * 17}


def fixture(tmp_path, frames):
    path = tmp_path / "track.json"
    path.write_text(json.dumps({"width": 1920, "height": 1080, "players_per_frame": frames}))
    return path


def saved(tmp_path, **arrays):
    np.savez(tmp_path / "mine.npz", **GOOD | arrays)
    return tmp_path / "mine.npz"


def timeline(time, first_frame=0):
    no_frame = np.zeros(len(time), bool)
    return Timeline(
        np.array(time), no_frame, no_frame, np.tile(np.eye(3), (len(time), 1, 1)), 25, 640, 360, first_frame
    )


@given(frames=st.integers(0, 5), slots=st.integers(1, 4), first=st.integers(0, 10**6), complete=st.booleans())
def test_poses_come_back_as_written(tmp_path_factory, frames, slots, first, complete):
    rng = np.random.default_rng(frames)
    keypoints, boxes, world = (rng.random((frames, slots, *tail), np.float32) for tail in ((17, 3), (4,), (33, 3)))
    keypoints[:1] = np.nan
    path = tmp_path_factory.getbasetemp() / "poses.npz"
    time = (first + np.arange(frames)) / 29.97
    poses = PlayerPoses(keypoints, boxes, first, world, time) if complete else PlayerPoses(keypoints, boxes, first)
    write_poses(poses, path)
    np.testing.assert_equal(vars(read_poses(path)), vars(poses))
    np.testing.assert_equal(vars(read_written_poses(path)), vars(poses) | {"world": None})
    boxes_alone = vars(poses) | {"world": None, "keypoints": np.full_like(keypoints, np.nan)}
    np.testing.assert_equal(vars(read_written_poses(path, keypoints=False)), boxes_alone)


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
        (GOOD | {"boxes": np.full((3, 2, 4), 1e300)}, "infinities"),
        (GOOD | {"boxes": np.full((3, 2, 4), None)}, "pickled"),
        (GOOD | {"first_frame": -1}, "'first_frame' is not one whole number"),
        (GOOD | {"first_frame": 2**64 - 1}, "'first_frame' is not one whole number"),
        (GOOD | {"version": 99}, "newer rallyflow"),
        ({"keypoints": np.zeros((3, 5, 17, 3)), "boxes": np.zeros((3, 5, 4))}, "has 5 players"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, arrays, cause):
    np.savez(tmp_path / "mine.npz", **arrays)
    with pytest.raises(InputError, match=f"mine.npz: .*{cause}"):
        read_poses(tmp_path / "mine.npz")


def test_a_file_of_the_first_release_has_no_times(tmp_path):
    assert read_poses(saved(tmp_path, version=1, first_frame=4, world=np.zeros((3, 2, 33, 3)))).time is None


def test_an_unused_array_is_reported_with_the_nearest_name(tmp_path):
    with pytest.warns(RallyflowWarning, match=r"^mine\.npz: the array 'firstframe' is not used.*'first_frame'"):
        assert read_poses(saved(tmp_path, firstframe=4)).first_frame == 0


@pytest.mark.parametrize("time", [[0, 1], [0, 2, 1], [0, 1, np.inf], ["a", "b", "c"], 0.5])
def test_times_that_cannot_be_the_frames_are_reported_and_left_out(tmp_path, time):
    with pytest.warns(RallyflowWarning, match="'time' is not used"):
        assert read_poses(saved(tmp_path, time=time)).time is None


@pytest.mark.parametrize(
    ("own", "video", "expected"),
    [
        ({}, None, None),
        ({"time": [0.4, 0.44, 0.5]}, None, [0.4, 0.44, 0.5]),
        ({}, timeline([0.36, 0.4, 0.44, 0.5, 0.6], 9), [0.4, 0.44, 0.5]),
        ({}, timeline([0.44, 0.5], 11), [np.nan, 0.44, 0.5]),
        ({"time": [0.4, 0.441, 0.501]}, timeline([0.44, 0.5], 11), [0.4, 0.44, 0.5]),
    ],
)
def test_imported_poses_take_the_videos_times(tmp_path, own, video, expected):
    write_poses(import_poses(saved(tmp_path, first_frame=10, **own), video), tmp_path / "poses.npz")
    np.testing.assert_equal(read_poses(tmp_path / "poses.npz").time, expected)


def test_imported_poses_with_other_times_than_the_videos_are_reported(tmp_path):
    with pytest.warns(RallyflowWarning, match=r"'time' is up to 0\.08 s from"):
        poses = import_poses(saved(tmp_path, time=[0, 0.08, 0.16]), timeline([0, 0.04, 0.08]))
    assert poses.time.tolist() == [0, 0.04, 0.08]


def test_imported_poses_that_miss_the_clip_are_reported(tmp_path):
    with pytest.warns(RallyflowWarning, match="none of the clip's frames, 50 to 51"):
        import_poses(saved(tmp_path), timeline([2, 2.04], 50))


def test_a_fixtures_players_keep_their_slots_in_any_order_with_copies_and_gaps(tmp_path):
    near, far = listed(900, 700, 300), listed(1000, 200, 90)
    path = fixture(tmp_path, [[near, far], [far, near], [far], None, [near, listed(905, 700, 300), far]])
    assert has_poses(path)
    expected = [[700, 200], [700, 200], [np.nan, 200], [np.nan, np.nan], [700, 200]]
    np.testing.assert_array_equal(read_poses(path).boxes[..., 1], expected)


def test_a_fixture_of_a_larger_copy_of_the_video_is_scaled_to_its_pixels(tmp_path):
    poses = import_poses(fixture(tmp_path, [[listed(900, 720, 300)]]), timeline([0]))
    assert poses.boxes[0, 0] == pytest.approx([300, 240, 350, 340])
    assert poses.keypoints[0, 0, 0] == pytest.approx([300, 240, 0.9])


def test_a_fixture_without_players_has_no_poses(tmp_path):
    assert not has_poses(fixture(tmp_path, [None, []]))


@pytest.mark.parametrize("box", [[1, 2, 3], [5, 5, 5, 9], [0, 0, 9, 1e300]])
def test_a_broken_fixture_names_the_frame(tmp_path, box):
    with pytest.raises(InputError, match=r"players_per_frame\[1\]"):
        read_poses(fixture(tmp_path, [[listed(0, 0, 100)], [{"box": box}]]))


def test_the_published_fixtures_have_the_near_player_below_the_far_one(data):
    paths = [path for path in (data / "tracks").glob("*.json") if has_poses(path)]
    assert len(paths) == 2
    for path in paths:
        feet = read_poses(path).boxes[..., 3]
        assert np.nanmin(feet[:, 0]) > np.nanmax(feet[:, 1])
