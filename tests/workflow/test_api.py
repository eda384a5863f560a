import json
import subprocess
import sys

import pytest

from rallyflow import api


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


def test_events_are_found_in_a_video(sample):
    scores = api.score_events(sample.events, api.find_events(sample.video, poses=False, threads=1))
    assert scores["recall"].min() >= 0.5


def test_a_wrong_argument_is_an_input_error(sample):
    with pytest.raises(api.InputError, match="Did you mean 'rallyarb'"):
        api.find_events(sample.track, system="ralyarb")
    with pytest.raises(api.InputError, match="preset is 'slow'"):
        api.score_motion(**sample.motion, preset="slow")
