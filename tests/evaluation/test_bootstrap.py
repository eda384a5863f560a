import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.evaluation.bootstrap import difference_interval, f1_interval
from rallyflow.evaluation.counts import Counts

clips = st.lists(st.builds(Counts, st.integers(1, 30), st.integers(0, 30), st.integers(0, 30)), min_size=2, max_size=8)


def test_one_clip_gives_no_interval():
    assert f1_interval([Counts(5, 1, 1)], seed=0) == (None, None)


def test_two_clips_span_their_own_scores():
    assert f1_interval([Counts(1, 1, 1), Counts(4, 0, 0)], seed=0) == (0.5, 1.0)


def test_many_clips_give_the_binomial_interval():
    """Each clip is one event, found or confused, so F1 is a binomial share: 50 of 100 gives 0.40 to 0.60."""
    assert f1_interval([Counts(1, 0, 0), Counts(0, 1, 1)] * 50, seed=0) == pytest.approx((0.40, 0.60), abs=0.011)


@given(clips)
def test_the_interval_lies_between_the_worst_and_best_clip(counts):
    low, high = f1_interval(counts, seed=1)
    assert min(c.f1 for c in counts) - 1e-12 <= low <= high <= max(c.f1 for c in counts) + 1e-12


@given(clips)
def test_pairing_shows_a_small_steady_gain(counts):
    worse = [Counts(c.tp, c.fp + 1, c.fn) for c in counts]
    assert difference_interval(counts, worse, seed=1)[0] > 0
    assert difference_interval(counts, counts, seed=1) == (0, 0)
