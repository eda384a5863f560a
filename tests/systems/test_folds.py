"""The spotter's rules, in the real workflow."""

import shutil
from dataclasses import replace

import pytest

from rallyflow.events.reading import read_events
from rallyflow.events.writing import write_events
from rallyflow.study.provenance import read_record

FOLD = "results/clips/a/events/spotter_loco.json"
SPOTTER = {"frame_size": 96, "steps": 2}


@pytest.fixture(scope="module")
def trained(new_study, toy_rally):
    """The fold of a has run."""
    study = new_study()
    for seed, name in enumerate("abc"):
        video, events = toy_rally(seed, frames=40)
        shutil.copy(video, study.path / f"{name}.mp4")
        write_events(events, study.path / f"{name}.json")
    study.sheet("clips", *({"clip": name, "video": f"{name}.mp4", "annotations": f"{name}.json"} for name in "abc"))
    study.config(events={"systems": ["spotter_loco"]}, spotter=SPOTTER)
    return study, study.run(FOLD)


@pytest.fixture
def again(trained, study):
    shutil.copytree(trained[0].path, study.path)
    return study


def test_a_fold_is_not_given_its_own_clip_s_labels(trained):
    study, run = trained
    assert {"train_spotter_fold a", "detect_spotter_loco a"} <= run.jobs
    given = read_record(study.path / "results/clips/a/spotter_loco.pt").recipe.inputs["annotations"]
    assert [identity.split()[0] for identity in given] == ["b.json", "c.json"]
    assert read_events(study.path / FOLD).fps == 25


def test_its_own_labels_and_the_threshold_do_not_retrain_a_fold(again):
    shutil.copy(again.path / "b.json", again.path / "a.json")
    again.config(events={"systems": ["spotter_loco"]}, spotter=SPOTTER | {"threshold": 0.3})
    assert again.run("--dry-run", FOLD).jobs == {"detect_spotter_loco a"}


def test_another_clip_s_labels_do(again):
    shutil.copy(again.path / "b.json", again.path / "c.json")
    assert again.run("--dry-run", FOLD).jobs == {"train_spotter_fold a", "detect_spotter_loco a"}


def test_nothing_outside_the_spans_is_learnt(again):
    for name in "bc":
        write_events(replace(read_events(again.path / f"{name}.json"), spans=((5, 6),)), again.path / f"{name}.json")
    assert "trained on none of this study's clips" in again.run("results/clips/a/spotter_loco.pt").output


def test_a_named_checkpoint_is_run_with_no_training(again):
    shutil.copy(again.path / "results/clips/a/spotter_loco.pt", again.path / "mine.pt")
    again.config(events={"systems": ["spotter"]}, spotter={"checkpoint": "mine.pt"})
    assert again.run("--dry-run", "results/clips/a/events/spotter.json").jobs == {"detect_spotter a"}
