"""Long work is never done twice, whatever befalls its row or its results."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

LONG = ("find_court", "detect_", "estimate_poses", "simulate")
CLIP = {"clip": "a", "video": "rally.mp4", "end": 2.4}
TARGETS = ("events", "plausibility")


@pytest.fixture(scope="module")
def motion(sample):
    return sample.motion | {"motion": "m", "path": "motion.npy", "end": 0.6}


@pytest.fixture(scope="module")
def original(new_study, sample, motion):
    study = new_study()
    shutil.copy(sample.video, study.path)
    shutil.copy(sample.motion["path"], study.path)
    np.save(study.path / "batch.npy", np.stack([np.load(sample.motion["path"])[at:][:30] for at in (20, 40)]))
    study.sheet("clips", CLIP)
    study.sheet("motions", motion, motion | {"motion": "batch", "path": "batch.npy"})
    study.config(
        events={"systems": ["rallyarb_plus"]}, video={"piece_s": 2, "overlay": False}, physics=sample.brief_search
    )
    assert len(long_work(study.run(*TARGETS))) == 10
    return study


@pytest.fixture
def done(original, tmp_path):
    return replace(original, path=shutil.copytree(original.path, tmp_path / "study"))


def long_work(run):
    return {task for task in run.made if task.startswith(LONG)}


def content(study, name):
    return (study.path / "results" / name).read_bytes()


def test_after_renaming_a_clip_a_motion_and_their_files(done, original, motion):
    (done.path / "rally.mp4").rename(done.path / "final.mp4")
    (done.path / "motion.npy").rename(done.path / "swing.npy")
    done.sheet("clips", CLIP | {"clip": "b", "video": "final.mp4"})
    done.sheet("motions", motion | {"motion": "n", "path": "swing.npy"})
    assert long_work(done.run(*TARGETS)) == set()
    assert content(done, "clips/b/poses.npz") == content(original, "clips/a/poses.npz")
    assert content(done, "motions/n/metrics.json") == content(original, "motions/m/metrics.json")


def test_a_typed_zero_and_deleted_downloads_rerun_nothing(done, motion):
    done.sheet("clips", CLIP | {"start": 0})
    done.sheet("motions", motion | {"start": 0}, motion | {"motion": "batch", "path": "batch.npy"})
    shutil.rmtree(done.path / ".rallyflow")
    assert done.run(*TARGETS).jobs == set()


def test_rows_that_are_refused_for_one_call_keep_their_results(done):
    files = {path: path.read_bytes() for path in (done.path / "rally.mp4", done.path / "batch.npy")}
    for path in files:
        path.write_bytes(files[path][:300])
    assert "Not done: config/clips.tsv, row 2 (a)" in done.run("--keep-going", fails=True).output
    assert "(a)" in done.run("results/clips/a/ball.csv", "--keep-going", fails=True).output
    assert [row["motion"] for row in done.table("plausibility/scores.csv")] == ["m"]
    assert content(done, "clips/a/pieces/1/poses.npz")
    assert content(done, "motions/batch_1/simulation.npz")
    for path in files:
        path.write_bytes(files[path])
    assert long_work(done.run(*TARGETS)) == set()


def test_after_a_one_off_setting_the_old_simulations_come_back_and_then_the_new(done, original):
    assert len(long_work(done.run("plausibility", "--config", "seed=1"))) == 3
    one_off = content(done, "motions/m/simulation.npz")
    assert long_work(done.run("plausibility")) == set()
    assert content(done, "motions/m/simulation.npz") == content(original, "motions/m/simulation.npz") != one_off
    assert long_work(done.run("plausibility", "--config", "seed=1")) == set()
    assert content(done, "motions/m/simulation.npz") == one_off
