import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.events.clock import Clock
from rallyflow.events.event import Event, Events
from rallyflow.events.files import place, read_events
from rallyflow.events.formats import parse_events
from rallyflow.events.writing import write_events

TRACKNET = "file name,visibility,x-coordinate,y-coordinate,status\n"
SAME_EVENTS = {
    "benchmark.json": '{"fps": 25, "events": [{"frame": 10, "label": "B", "tag": null}, {"frame": 35, "label": "H"}]}',
    "prediction.json": '{"fps": 25, "events": [{"frame": 35, "label": "HIT"}, {"frame": 10, "label": "BOUNCE"}]}',
    "lists.json": '{"fps": 25, "bounces": [{"frame": 10}], "shots": [{"frame": 35}]}',
    "spot.json": '[{"video": "a", "fps": 25, "events": [{"frame": 10, "label": "far_court_bounce"},'
    ' {"frame": 35, "label": "near_court_swing"}]}]',
    "faster.json": '{"fps": 50, "events": [{"frame": 20, "label": "B"}, {"frame": 70, "label": "H"}]}',
    "Label.csv": TRACKNET + "0009.jpg,1,5,5,0\n0010.jpg,1,5,6,2\n0011.jpg,,,,\n0035.jpg,1,7,8,1\n",
    "frames.csv": "frame,label\n10,B\n35,H\n",
    "times.csv": "\ufeffMy rally;\r\n;\r\nTime;Label\r\n0,4;Bounce\r\n;\r\n0:01,4; hit\r\n",
}


def written(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize("name", SAME_EVENTS)
def test_every_format_gives_the_same_events(tmp_path, name):
    events = read_events(written(tmp_path, name, SAME_EVENTS[name]), fps=25).events
    assert [(event.frame, event.time, event.label) for event in events] == [(10, 0.4, "B"), (35, 1.4, "H")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "frame,label\n10,B\n12,net\n", "row 3: the label is 'net'"),
        ("a.csv", "frame,label\n,B\n", "row 2: has neither frame nor time"),
        ("a.csv", "frame,label\n-3,B\n", "row 2: frame is '-3'"),
        ("a.csv", "when,what\n1,B\n", "label, and frame or time"),
        ("a.json", '{"events": [\n{"frame": 1,}]}', "line 2: is not valid JSON"),
        ("a.csv", "clip,frame,label\na,1,B\nb,2,B\n", "holds 2 clips"),
        ("a.csv", "clip,frame,label\na,1,B\n,5,H\nb,2,B\n", "row 3: names no clip"),
        ("a.json", '{"fps": 0, "events": []}', "fps is '0'"),
        ("a.json", '{"frames": []}', "holds no events"),
        ("a.json", '{"format_version": 2, "events": []}', "later rallyflow"),
        ("a.json", '[{"video": "a", "events": []}, {"video": "b", "events": []}]', "holds 2 clips"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_events(written(tmp_path, name, content), fps=25)


def test_a_clip_is_picked_by_name_from_real_spot_labels(data):
    [path] = (data / "spot").glob("*.json")
    clip = json.loads(path.read_text())[3]
    marks = parse_events(path, [clip["video"]]).marks
    assert [mark.frame for mark in marks] == [event["frame"] for event in clip["events"]]
    assert [mark.label == "B" for mark in marks] == ["bounce" in event["label"] for event in clip["events"]]
    assert [mark.tag == "serve" for mark in marks] == ["serve" in event["label"] for event in clip["events"]]


def test_a_clip_is_picked_from_a_spreadsheet_of_several(tmp_path):
    path = written(tmp_path, "a.csv", "Video,frame,label\na.mp4,1,B\nb.mp4,2,H\na.mp4,3,H\n")
    assert [mark.frame for mark in parse_events(path, ["first", "a"]).marks] == [1, 3]


def test_a_file_that_names_only_another_clip_is_pointed_out(tmp_path):
    with pytest.warns(RallyflowWarning, match="its events are of 'a'"):
        assert len(parse_events(written(tmp_path, "a.csv", "clip,frame,label\na,1,B\n"), ["b"]).marks) == 1


def test_times_follow_the_timestamps_where_the_rate_drops(tmp_path):
    stamps = np.r_[np.arange(30) / 30, 1 + np.arange(24) / 24]
    file = parse_events(written(tmp_path, "a.csv", "frame,time,label\n42,,B\n,1.75,H\n"))
    assert [(event.frame, event.time) for event in place(file, Clock(27, stamps)).events] == [(42, 1.5), (48, 1.75)]


def test_a_corrected_frame_wins_over_its_stale_time(tmp_path):
    file = parse_events(written(tmp_path, "a.csv", "frame,time,label\n50,0.4,B\n"))
    with pytest.warns(RallyflowWarning, match="The frame was used"):
        assert place(file, Clock(25)).events[0].time == 2


@given(st.dictionaries(st.integers(0, 10**6), st.sampled_from("BH")), st.sampled_from([25, 30000 / 1001, 120]))
def test_our_own_file_reads_back_whole(tmp_path_factory, labels, fps):
    events = tuple(
        Event(frame, frame / fps, label, 1.5, 2.5, "near", 0.9, {"turn": 3.0, "reach": None})
        for frame, label in sorted(labels.items())
    )
    path = tmp_path_factory.mktemp("events") / "events.json"
    write_events(Events(fps, events), path)
    assert read_events(path) == Events(fps, events)
