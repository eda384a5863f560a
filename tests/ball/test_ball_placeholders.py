"""Tracks that say "no ball" in their own way, count time in frames, or run past the limit."""

import json
import tracemalloc

import numpy as np
import pytest

from rallyflow.ball.files import read_ball_labels, read_detections, read_track
from rallyflow.errors import InputError
from rallyflow.events.reading import read_events
from rallyflow.motion.reading import read_motion

FRAME = 25, 1280, 720


def saved(tmp_path, text, name="ball.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize("none", ["0,0", "-1,-1", "-1.0000,-1.0000", "-999,-999", ","])
def test_a_placeholder_is_no_ball(tmp_path, none):
    path = saved(tmp_path, f"frame,x,y\n0,{none}\n1,0,50\n2,{none}\n3,40,40\n")
    assert read_track(path, *FRAME).detected.tolist() == [False, True, False, True]
    assert read_detections(path, *FRAME).frame.tolist() == [1, 3]
    assert np.isnan(read_ball_labels(path).xy[:, 0]).tolist() == [True, False, True, False]


def test_a_placeholder_in_a_fixture_is_no_ball(tmp_path):
    path = saved(tmp_path, json.dumps({"kalman_centers": [[0, 0], [5, 9], [-1, -1]]}), "replay.json")
    assert read_track(path, *FRAME).detected.tolist() == [False, True, False]


@pytest.mark.filterwarnings("ignore:.*shares of the frame")
def test_tracknet_v2s_own_file(data):
    track = read_track(data / "reported" / "track_ball_minus1.csv", *FRAME)
    assert (track.detected.sum(), len(track)) == (210, 258)


def test_a_time_in_frames_is_the_frame(tmp_path):
    events = read_events(saved(tmp_path, "time,label\n(frames),\n50,hit\n"), 25)
    assert [(event.frame, event.time) for event in events.events] == [(50, 2.0)]


@pytest.mark.parametrize("header", ["start,label", "time,label,frame"])
def test_another_time_in_frames_is_refused(tmp_path, header):
    with pytest.raises(InputError, match=r"row 2: \w+ is in frames"):
        read_events(saved(tmp_path, f"{header}\n[frames],\n50,hit\n"), 25)


@pytest.mark.parametrize("read", [read_track, read_detections])
def test_two_rows_that_span_13_hours_are_refused(tmp_path, read):
    with pytest.raises(InputError, match=r"13\.0 hours"):
        read(saved(tmp_path, f"frame,x,y\n0,1,2\n{13 * 3600 * 25},3,4\n"), *FRAME)


def test_13_hours_of_motion_are_refused_by_the_header(tmp_path):
    np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.float32, (13 * 3600 * 50, 17, 3))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"13\.0 hours"):
        read_motion(tmp_path / "long.npy", fps=50)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e7
