import numpy as np
import pytest
from filterpy.kalman import KalmanFilter
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.ball import kalman
from rallyflow.ball.smoothing import smooth
from rallyflow.ball.track import capture_times
from rallyflow.ball.tracking import shown_rows
from rallyflow.ball.turns import find_turns

TICKS = np.arange(30.0)
NOISE = np.full(30, 0.7)


def flight(turn, change):
    """A parabola whose velocity changes at one moment."""
    return np.column_stack([9 * TICKS, 0.4 * TICKS**2]) + np.outer(np.maximum(TICKS - turn, 0), change)


turns = st.floats(10, 19)
changes = st.tuples(st.floats(-30, 30), st.floats(-40, -10))


@given(turns, changes)
def test_a_turn_is_timed_between_frames(turn, change):
    found = find_turns(TICKS, flight(turn, change), NOISE)
    assert len(found)
    assert found == pytest.approx(turn, abs=0.25)


@given(turns, changes)
def test_a_corner_is_not_rounded_off(turn, change):
    path = flight(turn, change)
    errors = np.linalg.norm(smooth(TICKS, path, NOISE) - path, axis=1)
    assert errors[np.abs(TICKS - turn) < 2].mean() < 0.6 * NOISE[0]


@given(turns, changes)
def test_a_corner_that_is_hidden_is_rebuilt(turn, change):
    path, hidden = flight(turn, change), np.abs(TICKS - turn) < 2
    rebuilt = smooth(TICKS, np.where(hidden[:, None], np.nan, path), NOISE)
    straight = np.column_stack([np.interp(TICKS, TICKS[~hidden], axis) for axis in path[~hidden].T])
    assert np.abs(rebuilt - path).max() < 0.15 * np.abs(straight - path).max()


@pytest.mark.parametrize("turn", [10, 13.7, 14.25, 16.5, 17.1, 19])
@pytest.mark.parametrize("change", [(0, -10), (3, -33), (20, -25), (-30, -40), (30, -10)])
def test_the_whole_path_stays_close_whether_its_corner_is_seen_or_hidden(turn, change):
    path = flight(turn, change)
    assert np.abs(smooth(TICKS, path, NOISE) - path).max() < 0.7
    detections = np.where(np.abs(TICKS - turn)[:, None] < 2, np.nan, path)
    assert np.abs(smooth(TICKS, detections, NOISE) - path).max() < 4


def test_free_flight_has_no_turn_and_loses_noise():
    path = flight(0, (0, 0))
    noisy = path + np.random.default_rng(0).normal(0, 0.7, path.shape)
    assert not len(find_turns(TICKS, noisy, NOISE))
    assert np.std(smooth(TICKS, noisy, NOISE) - path) < 0.7 * np.std(noisy - path)


@given(st.lists(st.tuples(st.floats(0.25, 5), st.floats(-50, 50)), min_size=1, max_size=5))
def test_a_tracklets_filter_agrees_with_filterpy(steps):
    noise = np.array([1.5])
    state = kalman.initial_states(0, np.zeros((1, 2)), noise)
    reference = KalmanFilter(dim_x=2, dim_z=1)
    reference.P, reference.H = np.diag([1.5, kalman.START_SPEED]) ** 2, np.eye(1, 2)
    for ticks, x in steps:
        drift = (kalman.ACCELERATION + kalman.SPEED_ACCELERATION * abs(reference.x[1, 0])) ** 2
        shape = np.array([[ticks**3 / 3, ticks**2 / 2], [ticks**2 / 2, ticks]])
        reference.predict(F=np.array([[1, ticks], [0, 1]]), Q=drift * shape)
        reference.update(x, R=1.5**2)
        state = kalman.predict_and_update(state, state["tick"][0] + ticks, np.array([[x, 0]]), noise)[0]
    assert [state["position"][0, 0], state["velocity"][0, 0]] == pytest.approx(reference.x.ravel(), abs=1e-6)
    assert state["velocity_variance"][0] == pytest.approx(reference.P[1, 1])


def test_padded_pictures_get_back_their_even_times():
    is_new = np.arange(60) % 6 != 3
    taken = capture_times(np.arange(60) / 30, is_new, 30)[is_new]
    assert np.diff(taken)[2:-2] == pytest.approx(1 / 25)


def test_a_copy_shows_its_original_but_a_freeze_shows_nothing():
    is_new = np.array([True, False, True] + [False] * 6)
    assert shown_rows(np.arange(9) / 30, is_new).tolist() == [0, 0, 2, 2, 2, 2, 2, 7, 8]
