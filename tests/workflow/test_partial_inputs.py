"""Clips whose files each tell only a part of the story."""

import shutil

from rallyflow.study.study import sidecar_of

LATE = "frame,label\n90,H\n"


def test_plain_predictions_take_the_rate_of_the_annotations(study):
    study.write("truth.json", '{"fps": 60, "events": [{"frame": 90, "label": "H"}]}')
    study.write("found.csv", LATE)
    study.sheet("clips", {"clip": "a", "annotations": "truth.json"})
    study.sheet("predictions", {"system": "theirs", "clip": "a", "path": "found.csv"})
    study.run("events")
    rallies = [(row["system"], row["start"], row["shots"]) for row in study.table("clips/a/rallies.csv")]
    assert rallies == [("theirs", "1.5", "1"), ("annotations", "1.5", "1")]


def test_an_event_after_the_last_detection_is_a_miss(study, sample):
    study.write("short.csv", "frame,x,y\n" + "".join(f"{frame},{10 + 5 * frame},100\n" for frame in range(20)))
    study.write("late.csv", LATE)
    study.config(events={"systems": ["rallyarb_plus"], "poses": False})
    study.sheet(
        "clips",
        {"clip": "filmed", "video": sample.video, "track": "short.csv", "annotations": "late.csv"},
        {"clip": "detected", "detections": "short.csv", "fps": 25, "annotations": "late.csv"},
    )
    study.run("evaluation")
    assert study.table("evaluation/confusions.csv")[0]["missed"] == "2"


def test_only_its_own_sidecar_is_part_of_a_track(sample, tmp_path):
    track = str(shutil.copy(sample.track, tmp_path / "rally.csv"))
    shutil.copy(sample.annotations, tmp_path / "rally.json")
    assert sidecar_of(track) == []
    assert sidecar_of(str(sample.track)) == [str(sample.track.with_suffix(".json"))]
