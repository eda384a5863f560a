"""A study whose `paper` search runs on MuJoCo Warp."""

import json
import re
import shutil

import numpy as np
import pytest

pytest.importorskip("mujoco_warp")

BY_WARP = {"preset": "paper", "iterations": 1, "population": 4, "simulator": "warp"}


def add_motions(study, sample, names):
    study.sheet("motions", *({"motion": name, **sample.motion, "end": 0.7 + n / 10} for n, name in enumerate(names)))


def searches(study, *arguments):
    """The GPUs that each job of the search would ask for."""
    said = study.run("--dry-run", "plausibility", *arguments).output
    return re.findall(r"^rule simulate(?:_\w+)?:.*?gpu=(\d)", said, re.MULTILINE | re.DOTALL)


def test_one_job_searches_in_step_and_the_table_never_mixes_simulators(study, sample):
    add_motions(study, sample, "ab")
    study.config(device="cpu", physics=BY_WARP)
    study.run("plausibility")
    assert [row["simulator"] for row in study.table("plausibility/scores.csv")] == ["warp", "warp"]
    assert [log.name for log in study.path.glob("logs/simulate*.log")] == ["simulate.log"]
    add_motions(study, sample, "abc")
    study.config(physics=BY_WARP | {"simulator": "mujoco"})
    study.run("plausibility")
    assert [row["simulator"] for row in study.table("plausibility/scores.csv")] == ["mujoco"] * 3


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="is about a machine with no GPU")
def test_auto_asks_for_a_gpu_where_one_gains_and_stays_with_what_made_the_results(study, sample):
    add_motions(study, sample, "abcd")
    study.config(physics={"preset": "paper"})
    assert (searches(study), searches(study, "--config", "device=cuda")) == (["0"] * 4, ["1"])
    study.write("results/motions/a/metrics.json", json.dumps({"preset": "paper", "seed": 0}))
    assert searches(study, "--config", "device=cuda", "seed=1") == ["1"]
    assert searches(study, "--config", "device=cuda") == ["0"] * 4
    np.savez(study.path / "results/motions/a/simulation.npz", simulator="warp")
    assert searches(study) == ["1"]
    assert "MuJoCo Warp finds no GPU" in study.run("plausibility", fails=True).output
