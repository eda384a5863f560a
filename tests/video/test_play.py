import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.video.play import Play
from rallyflow.video.timeline import Timeline

TIME = np.arange(1800) / 30
TIMELINE = Timeline(TIME, *np.zeros((2, 1800), bool), np.array([np.eye(3)] * 1800), 30, 640, 360)


def flying(*spans):
    return np.any([np.zeros(len(TIME), bool), *((start <= TIME) & (end >= TIME) for start, end in spans)], axis=0)


def test_a_short_loss_of_the_ball_is_play_and_a_pause_is_not():
    play = Play.around(TIME, flying((10, 12), (14, 17), (40, 56)))
    assert play.stretches == pytest.approx(np.array([[8.5, 18], [38.5, TIME[-1]]]), abs=0.04)


def test_with_no_ball_only_a_short_clip_is_play():
    assert not Play.around(TIME, flying()).covers(TIME).any()
    assert Play.around(TIME[:90], flying()[:90]).covers(TIME[:90]).all()


@given(st.lists(st.floats(0, 60), max_size=5))
def test_every_flight_lies_in_play_as_it_is_read_back(tmp_path_factory, starts):
    is_flying, path = flying(*((start, start + 0.5) for start in starts)), tmp_path_factory.mktemp("play") / "play.csv"
    Play.around(TIME, is_flying).save(path)
    play = Play.load(path)
    assert play.covers(TIME)[is_flying].all()
    frames = [frame for part in play.parts_of(TIMELINE) for frame in part.frames]
    assert frames == np.flatnonzero(play.covers(TIME)).tolist()
