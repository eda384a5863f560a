"""Corrections follow the video that they were made on, or the clip is refused and the file is named."""

import json
import shutil
from pathlib import Path

import pytest

from rallyflow.sheets.rows import ClipRow
from rallyflow.study.corrections import made_on
from rallyflow.study.loading import load_study
from rallyflow.study.provenance import STATE, Recipe, Record, Snapshot, file_digest

FILE = "annotations/a.json"
A = {"clip": "a", "video": "one.mp4"}


@pytest.fixture(autouse=True)
def folder(study, monkeypatch):
    for name in ("one.mp4", "two.mp4", "theirs.csv"):
        study.write(name, name)
    monkeypatch.chdir(study.path)
    correct(study, FILE, made_on=made_on(ClipRow(**A)))


def correct(study, name, **header):
    study.write(name, json.dumps({"fps": 25, **header, "spans": [[0, 1]], "events": []}))


def last_run(study, clip="a"):
    """Leave the records of a run of this clip with its own file."""
    inputs = {"video.json": ("video", "one.mp4"), "matches/ours.csv": ("annotations", FILE)}
    for result, (name, file) in inputs.items():
        study.write(path := f"results/clips/{clip}/{result}", "")
        Record(Recipe({}, {name: [Snapshot().identity(name, file)]}), "", []).write(Path(path))


def load(study, *rows):
    """Each clip's annotations, and the refusals."""
    study.sheet("clips", *rows)
    sheets = load_study({}).sheets
    return {name: row.annotations for name, row in sheets.clips.items()}, " ".join(sheets.refused)


def test_they_follow_a_renamed_clip_and_a_renamed_video(study):
    Path("one.mp4").rename("final.mp4")
    assert load(study, {"clip": "b", "video": "final.mp4"}) == ({"b": FILE}, "")


def test_they_follow_their_video_when_two_clips_swap_ids(study):
    assert load(study, A | {"video": "two.mp4"}, A | {"clip": "b"}) == ({"a": None, "b": FILE}, "")


def test_of_two_clips_of_one_video_only_that_with_their_span_takes_them(study):
    correct(study, FILE, made_on=made_on(ClipRow(**A, end=60)))
    rows = A | {"clip": "first", "end": 50}, A | {"clip": "second", "start": 60}
    assert load(study, *rows) == ({"first": FILE, "second": None}, "")


@pytest.mark.parametrize("cell", ["", FILE])
def test_a_reused_id_is_refused(study, cell):
    clips, refusal = load(study, A | {"video": "two.mp4", "annotations": cell})
    assert not clips
    assert f"{FILE} was made on another video or stretch (one.mp4)" in refusal


@pytest.mark.parametrize("clip", ["a", "renamed"])
def test_a_cell_that_names_another_file_is_refused(study, clip):
    _, refusal = load(study, A | {"clip": clip, "annotations": "theirs.csv"})
    assert f"the corrections in {FILE} do not count while the annotations cell names theirs.csv" in refusal


def test_a_corrected_copy_counts_in_place_of_its_original(study):
    correct(study, FILE, copied_from={"path": "theirs.csv", "digest": file_digest(Path("theirs.csv"))})
    assert load(study, A | {"annotations": "theirs.csv"}) == ({"a": FILE}, "")


def test_they_may_be_the_second_annotators(study):
    assert load(study, A | {"annotations": "theirs.csv", "annotations2": FILE}) == ({"a": "theirs.csv"}, "")


def test_they_follow_their_stretch_when_the_clips_of_one_video_are_renumbered(study):
    correct(study, FILE, made_on=made_on(ClipRow(**A, start=60)))
    assert load(study, A | {"end": 60}, A | {"clip": "b", "start": 60}) == ({"a": None, "b": FILE}, "")


def test_both_halves_of_a_clip_that_is_split_keep_them_also_after_an_edit(study):
    correct(study, FILE, made_on=made_on(ClipRow(**A, end=60), before=made_on(ClipRow(**A))))
    assert load(study, A | {"end": 60}, A | {"clip": "b", "start": 60}) == ({"a": FILE, "b": FILE}, "")


def test_the_results_that_tell_of_a_file_are_spared_while_it_belongs_to_no_clip(study):
    study.write(FILE, '{"events": []}')
    last_run(study)
    assert f"{FILE} belongs to no clip" in load(study, A | {"clip": "b"})[1]
    assert "clips/a" in load_study({}).sheets.refused_folders


def test_two_files_for_one_video_are_refused(study):
    shutil.copy(FILE, "annotations/old.json")
    assert f"{FILE} and annotations/old.json both hold" in load(study, A | {"clip": "b"})[1]


def test_those_of_a_removed_clip_get_a_warning(study):
    assert load(study, {"clip": "b", "video": "two.mp4"}) == ({"b": None}, "")
    assert f"{FILE} holds corrections of one.mp4" in load_study({}).warnings[0]


def test_a_drive_that_is_off_is_refused(study):
    shutil.rmtree("annotations")
    Path("annotations").symlink_to("/nowhere/annotations")
    assert f"{FILE} lies behind a link that leads nowhere" in load(study, A)[1]


def test_an_empty_mount_point_is_refused_and_deleted_files_are_not(study, monkeypatch):
    last_run(study)
    Path(FILE).unlink()
    assert load(study, A) == ({"a": None}, "")
    STATE.mkdir(parents=True)
    with monkeypatch.context() as mounted:
        mounted.setattr("rallyflow.study.corrections._is_on_other_drive", lambda: True)
        assert load(study, A) == ({"a": None}, "")
    assert f"the drive of {FILE} is not there" in load(study, A)[1]


def test_a_file_from_elsewhere_is_missed_only_if_it_has_counted(study):
    study.write(FILE, '{"events": []}')
    assert load(study, A | {"annotations": "theirs.csv"}) == ({"a": "theirs.csv"}, "")
    last_run(study)
    assert f"the corrections in {FILE} do not count" in load(study, A | {"annotations": "theirs.csv"})[1]


def test_a_file_that_states_no_video_goes_by_the_id_and_by_the_last_run(study):
    correct(study, FILE)
    assert load(study, A) == ({"a": FILE}, "")
    assert f"{FILE} belongs to no clip" in load(study, A | {"clip": "b"})[1]
    last_run(study)
    assert f"{FILE} was last used with another video" in load(study, A | {"video": "two.mp4"})[1]
    assert load(study, A | {"video": "two.mp4", "annotations": FILE}) == ({"a": FILE}, "")
