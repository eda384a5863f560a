from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.video.pieces import Piece, join_timelines, pieces_of
from rallyflow.video.timeline import Timeline

FRAMES = 300


def timeline(cuts=()):
    """A steady pan and zoom, measured from each segment's first frame."""
    is_cut, step = np.isin(np.arange(FRAMES), cuts), np.array([[1.001, 0, 2], [0, 1.001, -1], [0, 0, 1]])
    since_cut = np.arange(FRAMES) - np.maximum.accumulate(np.arange(FRAMES) * is_cut)
    motion = np.array([np.linalg.matrix_power(step, count) for count in since_cut])
    return Timeline(np.arange(FRAMES) / 25, np.zeros(FRAMES, bool), is_cut, motion, 25, 640, 360)


def measured_alone(whole, piece):
    part = whole.between(*piece.seconds(0.0, None, FRAMES / 25))
    motion, is_first_segment = part.camera_motion.copy(), np.cumsum(part.is_cut) == 0
    motion[is_first_segment] = np.linalg.inv(motion[0]) @ motion[is_first_segment]
    return Timeline(part.time, part.is_copy, part.is_cut, motion, 25, 640, 360)


@given(st.integers(1, 6), st.lists(st.sampled_from([1, 49, 50, 51, 99, 100, 150, 299]), max_size=4))
def test_joined_pieces_are_the_whole_wherever_the_cuts_fall(count, cuts):
    whole = timeline(cuts)
    joined = join_timelines([measured_alone(whole, Piece(number, count)) for number in range(count)])
    assert (joined.time.tolist(), joined.cuts) == (whole.time.tolist(), whole.cuts)
    assert joined.camera_motion == pytest.approx(whole.camera_motion, abs=1e-6)


@given(st.integers(1, 40))
def test_the_pieces_hold_every_frame_once(count):
    parts = [Piece(number, count).rows(timeline()).frames for number in range(count)]
    assert np.concatenate(parts).tolist() == list(range(FRAMES))
    assert all(abs(len(one) - len(other)) <= 1 for one, other in pairwise(parts))


@pytest.mark.parametrize(("seconds", "count"), [(3, 1), (21, 2), (60, 4), (648, 11), (7200, 60)])
def test_more_work_makes_more_pieces(seconds, count):
    facts = {"fps": 60, "frames": 60 * seconds, "width": 1920, "height": 1080, "is_seekable": True}
    assert len(pieces_of(facts, 120)) == count
    assert len(pieces_of(facts | {"is_seekable": False}, 120)) == 1
