import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from rallyflow import api
from rallyflow.ball.files import read_track, write_track


def test_the_api_needs_no_snakemake():
    check = "import sys, rallyflow.api; sys.exit('snakemake' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_api_gives_what_the_workflow_gives(study, sample, tmp_path):
    motion = sample.motion | {"end": 0.6}
    study.sheet("clips", {"clip": "a", "track": sample.track, "annotations": sample.annotations})
    study.sheet("motions", {"motion": "m"} | motion)
    study.config(events={"systems": ["rallyarb_plus"]})
    study.run("evaluation", "results/motions/m/metrics.json")

    events = api.find_events(sample.track)
    api.save_events(events, tmp_path / "events.json")
    assert (tmp_path / "events.json").read_text() == (
        study.path / "results/clips/a/events/rallyarb_plus.json"
    ).read_text()
    scores = api.score_events(sample.annotations, events)
    assert scores["f1"].tolist() == [float(row["f1"]) for row in study.table("evaluation/scores.csv")[:2]]
    assert api.score_motion(**motion) == json.loads((study.path / "results/motions/m/metrics.json").read_text())


@pytest.mark.parametrize("piece_s", [120, 2], ids=["one piece", "two pieces"])
def test_the_api_finds_the_workflows_events_in_a_video(study, sample, tmp_path, monkeypatch, piece_s):
    study.sheet("clips", {"clip": "a", "video": sample.video, "start": 0.2})
    study.config(video={"piece_s": piece_s})
    study.run(stored := "results/clips/a/events/rallyarb_plus.json")
    monkeypatch.setattr(api, "VideoSettings", partial(api.VideoSettings, piece_s=piece_s))
    api.save_events(events := api.find_events(sample.video, start=0.2, threads=1), tmp_path / "events.json")
    assert (tmp_path / "events.json").read_text() == (study.path / stored).read_text()
    assert api.score_events(sample.events, events)["recall"].min() >= 0.5


def test_points_come_with_the_courts_warnings(sample, tmp_path):
    corners = np.array(sample.court.replace(",", " ").split(), float).reshape(4, 2)
    with pytest.warns(api.RallyflowWarning, match="typed corners put the court's lines"):
        api.find_points(sample.video, court=corners + 6, poses=False, end=1, threads=1)
    write_track(replace(read_track(sample.track), cuts=(50,)), path := tmp_path / "track.csv")
    with pytest.warns(api.RallyflowWarning, match="The track has cuts"):
        api.find_points(path, court=corners, threads=1)


def test_a_wrong_argument_is_an_input_error(sample):
    with pytest.raises(api.InputError, match="Did you mean 'rallyarb'"):
        api.find_events(sample.track, system="ralyarb")
    with pytest.raises(api.InputError, match="preset is 'slow'"):
        api.score_motion(**sample.motion, preset="slow")
