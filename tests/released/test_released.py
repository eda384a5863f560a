"""What release b8a67a4 stored is still read, and every name that it promised still works."""

import csv
import inspect
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rallyflow import api
from rallyflow.cli import main
from rallyflow.sheets.rows import ClipRow, MotionRow, PredictionRow
from rallyflow.study.config import Config

HERE = Path(__file__).parent
STORED = HERE / "format-1" / "stored"
SURFACE = json.loads((HERE / "surface.json").read_text())
NEW_DEFAULTS = {"court.lines": "auto"}
"""Each has its step in the changelog."""


@pytest.fixture(scope="module")
def finished(new_study):
    """A copy of the stored study, run to its report."""
    study = new_study()
    shutil.copytree(HERE / "format-1", study.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    study.run("all", "animations")
    return study


@pytest.fixture(scope="module")
def results(finished):
    return finished.path / "results"


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def names_in(path):
    """A file's columns or keys."""
    if path.suffix == ".csv":
        return list(rows(path)[0])
    if path.suffix == ".json":
        return list(json.loads(path.read_text()))
    return list(np.load(path)) if path.suffix == ".npz" else []


def holds(new, old):
    """Whether a row or a JSON object has every key of an older one, with its value."""
    return old.items() <= new.items()


def test_the_stored_files_are_left_as_they_were(finished):
    for path in STORED.iterdir():
        assert (finished.path / "stored" / path.name).read_bytes() == path.read_bytes()


def test_a_stored_track_and_its_poses_survive(results):
    clip = results / "clips" / "from_track"
    assert all(holds(new, old) for new, old in zip(rows(clip / "ball.csv"), rows(STORED / "ball.csv"), strict=True))
    assert holds(json.loads((clip / "ball.json").read_text()), json.loads((STORED / "ball.json").read_text()))
    for key, stored in np.load(STORED / "poses.npz").items():
        np.testing.assert_array_equal(np.load(clip / "poses.npz")[key], stored)


def test_stored_detections_give_the_stored_track(results):
    def columns(path):
        return np.array([[float(row[name] or "nan") for name in ("frame", "time", "x", "y")] for row in rows(path)])

    track = columns(results / "clips" / "from_detections" / "ball.csv")
    stored = columns(STORED / "ball.csv")
    np.testing.assert_array_equal(track[:, :2], stored[:, :2])
    has_ball = np.isfinite(stored[:, 2])
    distance_px = np.linalg.norm(track[has_ball, 2:] - stored[has_ball, 2:], axis=1)
    assert (distance_px < 2).mean() > 0.95  # The tracker may improve.


def test_stored_events_survive_as_predictions_and_as_annotations(results):
    clip = results / "clips" / "from_track"
    stored = json.loads((STORED / "events.json").read_text())
    imported = json.loads((clip / "events" / "stored.json").read_text())
    assert imported["fps"] == stored["fps"]
    assert all(holds(new, old) for new, old in zip(imported["events"], stored["events"], strict=True))
    annotations = json.loads((STORED / "annotations.json").read_text())["events"]
    matches = rows(clip / "matches" / "stored.csv")
    assert [
        (int(row["annotated_frame"]), float(row["annotated_time"]), row["annotated_label"], row["annotated_tag"])
        for row in matches
    ] == [(event["frame"], event["time"], event["label"], event["tag"] or "") for event in annotations]
    scores = [row for row in rows(results / "evaluation" / "scores.csv") if row["system"] == "stored"]
    assert {(row["label"], row["tp"], row["fp"], row["fn"]) for row in scores} == {
        ("bounce", "6", "0", "0"),
        ("hit", "5", "0", "0"),
    }


@pytest.mark.parametrize(("motion", "name"), [("input", "input.npz"), ("simulated", "simulation.npz")])
def test_a_stored_motion_survives(results, motion, name):
    stored = np.load(STORED / name)
    read = np.load(results / "motions" / motion / "input.npz")
    assert read["fps"] == stored["fps"]
    order = [list(read["joints"]).index(joint) for joint in stored["joints"]]
    span = round(1.2 * float(stored["fps"]))
    np.testing.assert_allclose(read["positions"][:, order], stored["positions"][:span], atol=1e-9)


@pytest.mark.parametrize("name", SURFACE["outputs"])
def test_an_output_has_its_columns_or_keys(results, name):
    assert (results / name).stat().st_size
    assert set(SURFACE["outputs"][name]) <= set(names_in(results / name))


def test_a_decoded_event_has_its_keys(results):
    [stored, *_] = json.loads((STORED / "events.json").read_text())["events"]
    for system in ("rallyarb", "rallyarb_plus"):
        [event, *_] = json.loads((results / "clips/from_track/events" / f"{system}.json").read_text())["events"]
        assert stored.keys() <= event.keys()


def test_the_targets_and_the_outputs_can_be_asked_for(finished):
    outputs = [f"results/{name}" for name in SURFACE["outputs"]]
    assert not finished.run("--dry-run", "events", "evaluation", "plausibility", *outputs).jobs


def test_the_scores_of_a_ball_track_have_their_columns(study):
    study.write("Label.csv", "file name,visibility,x-coordinate,y-coordinate,status\n0014.jpg,1,620,448,2\n")
    study.sheet("clips", {"clip": "rally", "track": STORED / "ball.csv", "annotations": "Label.csv"})
    study.run("results/evaluation/ball_scores.csv")
    assert set(SURFACE["ball_scores"]) <= set(study.table("evaluation/ball_scores.csv")[0])


@pytest.mark.parametrize("name", SURFACE["api"])
def test_the_api_takes_the_released_arguments(name):
    def spelled(parameter):
        return "*" * (parameter.kind == parameter.KEYWORD_ONLY) + str(parameter.replace(annotation=parameter.empty))

    parameters = inspect.signature(getattr(api, name)).parameters.values()
    released = SURFACE["api"][name]
    positional = [parameter for parameter in released if not parameter.startswith("*")]
    assert [spelled(parameter) for parameter in parameters][: len(positional)] == positional
    assert set(released) <= set(map(spelled, parameters))
    added = [parameter for parameter in parameters if spelled(parameter) not in released]
    assert all(parameter.default is not parameter.empty for parameter in added)


def test_the_api_has_the_released_names_and_reads_stored_files():
    assert {*SURFACE["api"], "InputError", "RallyflowWarning", "SNAKEFILE"} <= set(api.__all__)
    assert issubclass(api.InputError, ValueError)
    assert issubclass(api.RallyflowWarning, UserWarning)
    assert api.SNAKEFILE.is_file()
    table = api.score_events(STORED / "annotations.json", STORED / "events.json")
    assert {"tp", "fp", "fn", "precision", "recall", "f1", "offset_s"} <= set(table.columns)
    assert table.loc[["bounce", "hit"], "tp"].tolist() == [6, 5]


def test_the_config_has_the_released_keys_and_defaults():
    defaults = {}
    for section, values in Config().model_dump(mode="json").items():
        is_section = isinstance(values, dict)
        defaults |= {f"{section}.{key}": value for key, value in values.items()} if is_section else {section: values}
    assert {key: defaults.get(key, "absent") for key in SURFACE["config"]} == SURFACE["config"] | NEW_DEFAULTS


@pytest.mark.parametrize(("sheet", "row"), [("clips", ClipRow), ("predictions", PredictionRow), ("motions", MotionRow)])
def test_a_sheet_has_the_released_columns(sheet, row):
    assert set(SURFACE["sheets"][sheet]) <= set(row.model_fields)


def test_the_released_commands_work(tmp_path):
    with pytest.raises(SystemExit) as stopped:
        main(["--version"])
    assert stopped.value.code == 0
    main(["init", str(tmp_path / "demo")])
    assert {path.name for path in (tmp_path / "demo" / "config").iterdir()} >= {"clips.tsv", "motions.tsv"}
    main(["init", str(tmp_path / "study"), str(STORED / "input.npz")])
    command = [sys.executable, "-c", "from rallyflow.cli import main; main()", "run", tmp_path / "study"]
    done = subprocess.run([*command, "plausibility", "--cores", "1", "--dry-run", "--keep-going"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "study" / "results" / "motions").exists()


def test_the_balls_training_command_takes_the_released_flags(tmp_path):
    files = ["--labelled", "a.mp4", "a.csv", "--labelled", "b.mp4", "b.csv", "--unlabelled", "c.mp4", "d.mp4"]
    numbers = ["--from-scratch", "--steps", "1", "--threads", "1", "--seed", "1"]
    command = [sys.executable, "-m", "rallyflow.cli", "train", "ball", "mine.npz", *files, *numbers]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1  # A flag that is not known gives 2.
    assert done.stderr.startswith("Error: a.mp4: ")
