import re

import numpy as np
import pytest


@pytest.fixture
def truncated(study, sample):
    study.path.mkdir()
    (study.path / "cut.mp4").write_bytes(sample.video.read_bytes()[: sample.video.stat().st_size // 2])
    study.config(events={"systems": ["rallyarb"]})
    return {"clip": "cut", "video": "cut.mp4"}


def test_every_bad_row_is_named_before_any_job(study, sample, truncated):
    study.write("late.csv", "frame,label\n9000,B\n")
    np.save(study.path / "flat.npy", np.zeros((50, 7)))
    good = {"clip": "good", "video": sample.video}
    study.sheet("clips", good, truncated, good | {"clip": "late", "annotations": "late.csv"})
    study.sheet("motions", {"motion": "flat", "path": "flat.npy", "fps": 25})
    run = study.run(fails=True)
    assert re.search(r"clips.tsv, row 3 \(cut\): .*cut.mp4: is truncated", run.output)
    assert "clips.tsv, row 4 (late): late.csv, row 2" in run.output
    assert "motions.tsv, row 2 (flat): flat.npy" in run.output
    assert '  File "' not in run.output
    assert run.jobs == set()
    assert study.run("results/clips/good/video.json", "--keep-going").jobs == {"probe_video good"}


def test_with_keep_going_the_other_clips_finish(study, sample, truncated):
    study.sheet("clips", truncated, {"clip": "good", "track": sample.track})
    run = study.run("--keep-going", "events", fails=True)
    assert run.output.count("Error in rule") == 1
    assert re.search(r"Not done: config/clips.tsv, row 2 \(cut\): .* is truncated", run.output)
    assert (study.path / "results/clips/good/events/rallyarb.json").exists()
    assert not (study.path / "results/clips/cut").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"events": {"systems": ["ralyarb"]}}, "Did you mean 'rallyarb'?"),
        ({"players": {"weights": "weights"}}, "is an HTML page"),
        ({"detection": {"weights": "weights/pose_landmark_full.tflite"}}, "pose_landmark_full.tflite: "),
    ],
)
def test_a_bad_system_or_bad_weights_stop_the_run(study, sample, config, message):
    study.write("weights/pose_landmark_full.tflite", "<html>Not found</html>")
    study.sheet("clips", {"clip": "a", "video": sample.video})
    study.config(**config)
    run = study.run(fails=True)
    assert message in run.output
    assert run.jobs == set()


def test_a_clip_with_no_ball_and_no_event_gives_valid_empty_results(study):
    study.write("track.csv", "frame,x,y\n" + "".join(f"{frame},,\n" for frame in range(50)))
    study.write("none.csv", "frame,label\n")
    size = {"fps": 25, "width": 640, "height": 360, "court": "100,300 540,300 420,100 220,100"}
    study.sheet("clips", {"clip": "empty", "track": "track.csv", "annotations": "none.csv"} | size)
    study.run()
    assert {(row["tp"], row["f1"], row["f1_low"]) for row in study.table("evaluation/scores.csv")} == {("0", "0.0", "")}
    assert study.table("clips/empty/rallies.csv") == []
    page = (study.path / "results" / "report.html").read_text()
    assert all(words in page for words in ("Too few clips", "holds no event", "0% of"))
