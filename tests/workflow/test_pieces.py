"""A clip that is cut into pieces gives what it gives as one, and a killed call keeps the pieces that it finished."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pytest

from rallyflow.players.files import read_poses
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.sound import SAMPLE_RATE
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import write_video

FPS, SECONDS, KNOCK = 25, 8, 5.0
ROW = {"clip": "a", "start": 0.4}
FOLDER = "results/clips/a"
TARGETS = (f"{FOLDER}/overlay.mp4", f"{FOLDER}/events/rallyarb_plus.json")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A rally under a slow pan, with one knock in its sound."""
    film = Film(simulate_rally(1, 6), broadcast_camera(640, 360))
    frames = ((at, np.roll(image, round(4 * at), axis=1)) for at, image in film.frames(FPS, end=SECONDS))
    samples = np.random.default_rng(0).normal(0, 0.001, (2, SECONDS * SAMPLE_RATE)).astype(np.float32)
    samples[:, round(KNOCK * SAMPLE_RATE) :][:, :480] *= 200
    write_video(path := tmp_path_factory.mktemp("pieces") / "rally.mp4", frames, FPS, 18, iter([(0.0, samples)]))
    return path


@pytest.fixture(scope="module")
def whole(new_study, video):
    study = new_study()
    study.sheet("clips", ROW | {"video": video})
    assert {job for job in study.run(*TARGETS).jobs if job.startswith("detect_ball")} == {"detect_ball a 0"}
    return study.path / FOLDER


@pytest.fixture(scope="module")
def killed_and_resumed(new_study, video):
    """The study, the ball's pieces that were there at the kill, and the jobs of the call after it."""
    study = new_study()
    study.sheet("clips", ROW | {"video": video})
    study.config(video={"piece_s": 3})
    command = study.command(*TARGETS, "--cores", "1")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as call:
        while call.poll() is None and len(list(study.path.glob("logs/detect_ball/a/*.log"))) < 2:
            time.sleep(0.05)
        os.killpg(call.pid, signal.SIGKILL)
    finished = {path.parent.name for path in study.path.glob(f"{FOLDER}/pieces/*/detections.npz")}
    return study, finished, study.run(*TARGETS).jobs


@pytest.fixture(scope="module")
def joined(killed_and_resumed):
    return killed_and_resumed[0].path / FOLDER


def test_only_unfinished_pieces_are_redone(killed_and_resumed):
    _, finished, jobs = killed_and_resumed
    assert len(finished) == 1
    assert {job.split()[-1] for job in jobs if job.startswith("detect_ball")} == {"0", "1", "2"} - finished


def test_the_timeline_has_no_seams(whole, joined):
    one, other = (Timeline.load(folder / "timeline.npz") for folder in (whole, joined))
    assert (other.frames.tolist(), other.cuts, other.copies) == (one.frames.tolist(), one.cuts, one.copies)
    assert other.time == pytest.approx(one.time)
    pan = other.motion(*other.frames[[0, -1]]) @ (320, 180, 1) - (320, 180, 1)
    assert pan == pytest.approx((30, 0, 0), abs=2)


def test_the_events_are_the_same_within_a_frame(whole, joined):
    one, other = (
        json.loads((folder / "events/rallyarb_plus.json").read_text())["events"] for folder in (whole, joined)
    )
    assert len(one) >= 8
    assert [(e["label"], e["frame"]) for e in other] == [(e["label"], pytest.approx(e["frame"], abs=1)) for e in one]


def test_people_keep_their_slots_and_names_across_the_seams(whole, joined):
    one, other = (read_poses(folder / "poses.npz") for folder in (whole, joined))
    assert other.frames.tolist() == one.frames.tolist()
    assert other.coverage == pytest.approx(one.coverage, abs=0.1)
    assert np.nanpercentile(np.abs(other.boxes - one.boxes), 90) < 6
    assert [set(slot[slot >= 0]) for slot in other.person.T] == [set(slot[slot >= 0]) for slot in one.person.T]


def test_the_overlay_has_every_frame_and_the_sound_in_step(whole, joined):
    for folder in (whole, joined):
        with av.open(str(folder / "overlay.mp4")) as overlay:
            times = [frame.time for frame in overlay.decode(video=0)]
        assert times == pytest.approx(np.arange(SECONDS * FPS - 10) / FPS, abs=1e-3)
        onsets = detect_onsets(open_video(folder / "overlay.mp4"))
        assert onsets.time[onsets.strength.argmax()] == pytest.approx(KNOCK - ROW["start"], abs=0.015)


def test_a_long_run_says_what_it_will_cost_before_it_starts(study, tmp_path):
    frames = ((n / 100, np.zeros((64, 96, 3), np.uint8)) for n in range(20_000))
    write_video(tmp_path / "long.mp4", frames, 100)
    study.sheet("clips", *({"clip": clip, "video": tmp_path / "long.mp4"} for clip in "abcd"))
    command = [Path(sys.executable).with_name("rallyflow"), "run", study.path, "--cores", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as call:
        first_line = call.stderr.readline()
        os.killpg(call.pid, signal.SIGKILL)
    assert re.match(r"This needs about \d+ min on one core\.", first_line)


@pytest.mark.parametrize(("target", "setting"), [("all", False), ("overlay", False), ("all", True)])
def test_a_video_is_encoded_only_by_a_target_or_a_setting(study, video, target, setting):
    study.sheet("clips", ROW | {"video": video})
    study.config(video={"overlay": True} if setting else {})
    encoding = {job for job in study.run("--dry-run", target).jobs if job.startswith(("draw_overlay", "encode_"))}
    assert encoding == ({"draw_overlay a 0"} if setting or target == "overlay" else set())
