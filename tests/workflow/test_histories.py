"""A few of the random histories of benchmarks/workflow_histories.py."""

import runpy
from pathlib import Path

import pytest

check = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "workflow_histories.py"))["check"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("histories")


@pytest.mark.parametrize("seed", range(1012, 1016))
def test_after_any_history_one_call_gives_a_fresh_runs_results(seed, folder):
    steps, faults = check(seed, folder)
    assert faults == [], steps
