"""Motions go through each stage in batches, and each is still judged, kept and refused on its own."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

COUNT = 20
SABOTAGE = """
import rallyflow.physics.retarget as module
from rallyflow.errors import InputError

retarget = module.retarget

def refuse_the_shortest(motion, *arguments, **keywords):
    if len(motion.positions) < 10:
        raise InputError("is too short for this test.")
    return retarget(motion, *arguments, **keywords)

module.retarget = refuse_the_shortest
"""


@pytest.fixture(scope="module")
def rows(sample):
    return [sample.motion | {"motion": f"m{n}", "start": n / 10, "end": n / 10 + 0.5} for n in range(COUNT)]


@pytest.fixture(scope="module")
def original(new_study, sample, rows):
    study = new_study()
    study.sheet("motions", *rows)
    study.config(physics=sample.brief_search)
    study.first = study.run("plausibility", "--cores", "16")
    return study


@pytest.fixture
def done(original, tmp_path):
    return replace(original, path=shutil.copytree(original.path, tmp_path / "study"))


def test_every_motion_is_scored_in_fewer_jobs_than_two_each(original, rows):
    assert [row["motion"] for row in original.table("plausibility/scores.csv")] == [row["motion"] for row in rows]
    assert len(original.first.jobs) < 2 * COUNT


def test_a_dry_run_plans_batches_whose_inputs_are_not_made_yet(study, rows):
    study.sheet("motions", *rows)
    assert any(job.startswith("simulate_") for job in study.run("--dry-run").jobs)


def test_a_changed_row_alone_is_made_again_and_a_removed_one_leaves_nothing_to_do(done, original, rows):
    done.sheet("motions", rows[0] | {"end": 0.7}, *rows[2:])
    assert {task.split()[-1] for task in done.run("plausibility").made} == {"m0", "tabulate_motions"}
    assert done.table("plausibility/scores.csv")[1:] == original.table("plausibility/scores.csv")[2:]
    assert done.run("plausibility").jobs == set()


def test_shuffled_dates_hide_no_change_behind_a_job_that_snakemake_runs_for_its_own_reasons(done, sample, rows):
    dates = np.random.default_rng(0)
    for path in done.path.glob("results/**/*.*"):
        os.utime(path, (0, dates.uniform(0, 4e9)))
    assert done.run("plausibility").jobs == set()
    done.sheet("motions", *rows[1:])
    done.config(physics=sample.brief_search | {"hull_margin_m": 0.1})
    done.run("plausibility")
    assert {row["hull_margin_m"] for row in done.table("plausibility/scores.csv")} == {"0.1"}


def test_under_keep_going_a_motion_that_fails_in_its_batch_costs_the_others_nothing(done, rows, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys\nif 'retarget' in sys.orig_argv[1]:\n    exec({SABOTAGE!r})"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]))
    done.sheet("motions", rows[0] | {"end": 0.3}, rows[1] | {"end": 0.8}, *rows[2:])
    printed = done.rallyflow("plausibility", "--keep-going", fails=True)
    assert [line for line in printed if "Not done" in line] == [
        "Not done: config/motions.tsv, row 2 (m0): is too short for this test."
    ]
    scores = done.table("plausibility/scores.csv")
    assert [row["motion"] for row in scores] == [row["motion"] for row in rows[1:]]
    assert int(scores[0]["frames"]) > int(scores[1]["frames"])
    assert not (done.path / "results/motions/m0/metrics.json").exists()
