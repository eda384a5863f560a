import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.evaluation.bootstrap import difference_interval, difference_p_value, f1_interval
from rallyflow.evaluation.counts import Counts

clips = st.lists(st.builds(Counts, st.integers(1, 30), st.integers(0, 30), st.integers(0, 30)), min_size=4, max_size=8)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_few_clips_give_no_interval(number):
    counts = [Counts(5, 1, 1), Counts(4, 0, 0), Counts(3, 2, 0)][:number]
    assert f1_interval(counts, seed=0) == difference_interval(counts, counts, seed=0) == (None, None)


@pytest.mark.parametrize(("number", "p_value"), [(2, 1 / 2), (5, 1 / 16), (6, 1 / 32), (40, 1 / 10_000)])
def test_winning_every_clip_is_as_likely_as_a_run_of_coins(number, p_value):
    assert difference_p_value([Counts(9, 1, 1)] * number, [Counts(5, 5, 5)] * number, seed=0) == p_value


def test_equal_systems_are_told_apart_no_more_often_than_stated():
    found = np.random.default_rng(0).binomial(20, 0.8, (1000, 2, 6))
    trials = ([[Counts(tp, 2, 20 - tp) for tp in system] for system in trial] for trial in found.tolist())
    assert 0 < np.mean([difference_p_value(*trial, seed=0) <= 0.05 for trial in trials]) <= 0.05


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
