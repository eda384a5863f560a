"""Chapters and slow motion, from the sheet to the results."""

import json
from pathlib import Path

import numpy as np
import pytest

from rallyflow.cli import main
from rallyflow.sheets.reading import read_sheets
from rallyflow.study.footage import share_of_play
from rallyflow.video.play import Play
from rallyflow.video.timeline import Timeline


@pytest.fixture
def card(tmp_path, encode):
    """A GoPro's folder: a recording of three chapters and another of one, each of 10 frames and with its small twin."""
    (folder := tmp_path / "100GOPRO").mkdir()
    video = encode(tmp_path / "a.mp4", ((n / 25, np.full((64, 96, 3), 9 * n, np.uint8)) for n in range(10)))
    for name in ("010042", "020042", "030042", "010043"):
        for path in (folder / f"GX{name}.MP4", folder / f"GL{name}.LRV"):
            path.write_bytes(video.read_bytes())
    return folder


@pytest.mark.parametrize("is_globbed", [False, True])
def test_a_gopros_folder_gives_one_clip_for_each_recording(card, study, is_globbed):
    main(["init", str(study.path), *map(str, sorted(card.iterdir()) if is_globbed else [card])])
    main(["add", str(study.path), str(card)])
    clips = read_sheets(study.path).clips
    assert {name: [Path(each).stem for each in row.later_chapters] for name, row in clips.items()} == {
        "GX010042": ["GX020042", "GX030042"],
        "GX010043": [],
    }


def test_slow_motion_and_chapters_reach_the_timeline_and_a_brought_track(card, study):
    study.write("ball.csv", "frame,time,x,y\n" + "".join(f"{n},{n / 25},{4 * n},30\n" for n in range(20)))
    slow = {"track": "ball.csv", "slow_motion": 4, "width": 96, "height": 64}
    rows = {"clip": "a", "video": card / "GX010042.MP4"} | slow, {"clip": "alone"} | slow
    study.sheet("clips", *rows, {"clip": "listed", "video": card / "GX030042.MP4"})
    assert "Warning" not in study.run("results/clips/a/ball.csv", "results/clips/alone/ball.csv").output
    assert Timeline.load(study.path / "results/clips/a/timeline.npz").time == pytest.approx(np.arange(20) / 100)
    for clip in ("a", "alone"):
        assert [float(row["time"]) for row in study.table(f"clips/{clip}/ball.csv")] == pytest.approx(
            np.arange(20) / 100
        )
        assert json.loads((study.path / f"results/clips/{clip}/ball.json").read_text())["fps"] == pytest.approx(100)


def test_annotations_of_slow_motion_may_state_the_rate_at_which_it_plays(card, study):
    for name, fps in (("played.json", 25), ("filmed.json", 100)):
        study.write(name, json.dumps({"fps": fps, "events": [{"frame": 7, "label": "H"}]}))
    files = {"annotations": "played.json", "annotations2": "filmed.json"}
    study.sheet("clips", {"clip": "a", "video": card / "GX010043.MP4", "slow_motion": 4} | files)
    study.run("results/clips/a/agreement.csv")
    assert [row["verdict"] for row in study.table("clips/a/agreement.csv")] == ["correct"]


def test_a_forecast_expects_dead_time_in_a_match_and_then_goes_by_what_was_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (share_of_play("a", 20), share_of_play("a", 7200)) == (1, pytest.approx(0.4, abs=0.01))
    (folder := tmp_path / "results/clips/a").mkdir(parents=True)
    Play(np.array([[0, 300], [1000, 1420]])).save(folder / "play.csv")
    assert share_of_play("a", 7200) == pytest.approx(0.1)
