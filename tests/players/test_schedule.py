import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.players.poses import PlayerPoses
from rallyflow.players.schedule import Schedule, interpolate
from rallyflow.video.timeline import Timeline


def schedule(seconds, fps, in_play):
    """The ball is at (100, 100) within the pairs of seconds `in_play`."""
    time, none = np.arange(round(seconds * fps)) / fps, np.zeros(round(seconds * fps), bool)
    timeline = Timeline(time, none, none, np.tile(np.eye(3), (len(time), 1, 1)), fps, 1280, 720, first_frame=7)
    has_ball = np.any([none, *((time >= start) & (time <= end) for start, end in in_play)], axis=0)
    return Schedule(timeline, np.where(has_ball[:, None], (100.0, 100.0), np.nan))


def test_dead_time_is_left_out_but_for_three_seconds_on_each_side():
    parts = schedule(100, 25, [(20, 30), (38, 40), (70, 95)]).stretches()
    assert np.array([part.time[[0, -1]] for part in parts]) == pytest.approx(
        np.array([(0, 3), (17, 43), (67, 100)]), abs=0.05
    )
    assert parts[1].first_frame == 7 + 17 * 25


@given(st.lists(st.floats(0, 99), max_size=6))
def test_no_frame_with_a_ball_is_left_out_and_none_is_posed_twice(starts):
    planned = schedule(100, 10, [(start, start + 1) for start in starts])
    frames = np.concatenate([part.frames for part in planned.stretches()])
    assert (np.diff(frames) > 0).all()
    assert set(planned.timeline.frames[np.isfinite(planned.ball[:, 0])]) <= set(frames)


@pytest.mark.parametrize("fps", [24, 25, 30000 / 1001, 60])
def test_there_are_ten_ticks_a_second_and_with_no_ball_known_every_frame_is_one(fps):
    planned = schedule(10, fps, [])
    rows = range(len(planned.timeline))
    assert sum(map(planned.is_tick, rows)) == 100
    assert all(map(Schedule(planned.timeline).is_tick, rows))


def test_a_player_is_at_the_ball_only_near_its_turn_in_place_time_and_size():
    planned = Schedule(schedule(4, 50, []).timeline, 100.0 + abs(np.arange(200)[:, None] - 100) * (9, 3))
    assert [row for row in range(200) if planned.is_at_ball(row, np.array([100, 200]), 80)] == list(range(87, 114))
    assert not planned.is_at_ball(100, np.array([100, 240]), 80)
    assert not planned.is_at_ball(100, np.array([100, 200]), 1000)


def test_a_ball_that_flies_past_needs_no_more_poses():
    passing = Schedule(schedule(4, 50, []).timeline, 100.0 + (np.arange(200)[:, None] - 100) * (9, 3))
    assert not passing.is_at_ball(100, np.array([150, 100]), 80)


def test_skipped_rows_are_interpolated_by_time_and_beside_a_miss_are_like_the_nearer_row():
    poses = PlayerPoses.absent(np.array([0, 0.01, 0.04, 0.05, 0.08, 0.1, 0.2]), 1, 0)
    for array in (poses.keypoints, poses.boxes, poses.world):
        array[0], array[2] = 0, 8
    interpolate(poses, np.array([[True], [False], [True], [False], [False], [True], [False]]))
    for array in (poses.keypoints, poses.boxes, poses.world):
        np.testing.assert_allclose(array.reshape(7, -1)[:, -1], [0, 2, 8, 8, np.nan, np.nan, np.nan])
