"""A few of the benchmarks' random histories of a study."""

import pytest

from benchmarks.workflow.reliability import check


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("histories")


@pytest.mark.parametrize("seed", range(1012, 1016))
def test_after_any_history_one_call_gives_a_fresh_runs_results(seed, folder):
    steps, faults = check(seed, folder)
    assert faults == [], steps
