"""`start` and `end` choose among a clip's events, and make none."""

import json
import re

import pytest

from rallyflow import api
from rallyflow.ball.files import read_detections, read_track

SYSTEMS = ("rallyarb_plus", "rallyarb")


@pytest.fixture(scope="module")
def span(sample):
    """From just before the serve's bounce to just after the next hit, so that both lack a flight."""
    bounce, hit = (event.time for event in sample.events.events[1:3])
    return {"start": round(bounce - 0.04, 2), "end": round(hit + 0.08, 2)}


@pytest.fixture(scope="module")
def done(new_study, sample, span):
    study = new_study()
    sources = {"video": sample.video, "track": sample.track}
    rows = [{"clip": f"{kind}_whole", kind: path} for kind, path in sources.items()]
    study.sheet("clips", *rows, *({"clip": kind, kind: path} | span for kind, path in sources.items()))
    study.config(events={"poses": False})
    names = [f"{kind}{suffix}" for kind in sources for suffix in ("", "_whole")]
    study.run(
        *(f"results/clips/{name}/events/{system}.json" for name in names for system in SYSTEMS),
        "results/clips/video/detections.csv",
    )
    return study


def stored(study, clip, system):
    events = json.loads((study.path / f"results/clips/{clip}/events/{system}.json").read_text())["events"]
    return [(event["time"], event["label"]) for event in events]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("kind", ["video", "track"])
def test_a_span_has_the_whole_clip_s_events_within_it(done, sample, span, kind, system):
    within = [each for each in stored(done, f"{kind}_whole", system) if span["start"] <= each[0] < span["end"]]
    assert len(within) == 2 or system == "rallyarb"
    assert stored(done, kind, system) == within
    found = api.find_events(getattr(sample, kind), system=system, poses=False, **span).events
    assert [(pytest.approx(event.time), event.label) for event in found] == within


def test_the_tables_hold_the_span_alone(done, span):
    folder = done.path / "results/clips/video"
    track, detections = read_track(folder / "ball.csv"), read_detections(folder / "detections.csv")
    assert track.time[[0, -1]] == pytest.approx([span["start"], span["end"] - 1 / 25], abs=0.039)
    assert detections.time == pytest.approx(track.time)
    assert set(detections.frame) <= set(track.frames)


def test_a_clip_with_no_reviewed_event_is_not_scored(study, sample):
    study.write("points.json", json.dumps({"spans": [], "points": [{"time": 1, "winner_end": "far"}]}))
    study.write("later.json", json.dumps({"spans": [[3, 4]], "events": []}))
    rows = [
        {"clip": name, "track": sample.track, "annotations": f"{name}.json", "end": 2} for name in ("points", "later")
    ]
    study.config(events={"systems": ["rallyarb"]})
    study.sheet("clips", rows[0])
    output = "\n".join(study.rallyflow())
    assert "Report: " in output and "F1" not in output and "bootstrap" not in output
    assert study.table("evaluation/scores.csv") == []
    study.sheet("clips", *rows, {"clip": "marked", "track": sample.track, "annotations": sample.annotations})
    study.run("evaluation")
    assert {(row["group"], row["clips"]) for row in study.table("evaluation/confusions.csv")} == {
        ("all", "1"),
        ("marked", "1"),
    }


def test_a_class_with_nothing_annotated_or_found_is_shown_with_no_f1(study):
    study.write("hits.csv", "frame,label\n20,H\n70,H\n")
    study.sheet("clips", {"clip": "a", "fps": 25, "annotations": "hits.csv"})
    study.sheet("predictions", {"system": "exact", "clip": "a", "path": "hits.csv"})
    printed = study.rallyflow()
    assert "  exact: F1 unknown for bounces, 1.00 for hits" in printed and "no court" not in printed
    shown = re.findall(r"exact<td>all<td>(\w+)\s+<td><b>(.*?)</b>", (study.path / "results/report.html").read_text())
    assert set(shown) == {("bounce", "\N{EN DASH}"), ("hit", "1.000")}


def test_a_partly_annotated_clip_has_its_counts_and_no_f1_in_the_tables_or_the_report(study):
    for name, last in (("marked.csv", 150), ("found.csv", 1500)):
        study.write(name, "frame,label\n" + "".join(f"{frame},H\n" for frame in range(20, last, 50)))
    study.sheet("clips", {"clip": "a", "fps": 25, "annotations": "marked.csv"})
    systems = {"eager": "found.csv", "exact": "marked.csv"}
    study.sheet("predictions", *({"system": name, "clip": "a", "path": path} for name, path in systems.items()))
    assert "  eager: no F1, as a clip seems only partly annotated" in study.rallyflow()
    hits = [row for row in study.table("evaluation/scores.csv") if (row["group"], row["label"]) == ("all", "hit")]
    assert [(row["tp"], row["f1"] and float(row["f1"])) for row in hits] == [("3", ""), ("3", 1)]
    assert study.table("evaluation/differences.csv") == []
    assert not re.search(r'[">]nan\b', (study.path / "results/report.html").read_text())
