import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.events.clock import Clock
from rallyflow.events.entries import FREE_COLUMNS
from rallyflow.events.event import Event, Events
from rallyflow.events.formats import FREE_KEYS, parse_events
from rallyflow.events.reading import align, read_events
from rallyflow.events.writing import read_written_events, write_events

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
    "bare_list.json": '[{"Frame": "10", "type": "ball bounce"}, {"Frame": 35.0, "type": "FH"}]',
    "by_stroke.json": '{"Bounces": [{"time_ms": 400}], "forehands": [{"time": "0:01.4"}]}',
    "mixed.json": '{"events": [{"frame": 10, "label": "B"}], "hits": [{"frame": 35}]}',
    "twice.json": '{"events": [{"frame": 10, "label": "B"}, {"frame": 35, "label": "H"}], "shots": [{"frame": 35}]}',
    "tool.csv": "Code;Start time [ms];Notes\nBounce;400;deep\n2nd Service;1400;\n",
    "position.csv": "Name,Position\nBounce,00:00:00.400\nBackhand slice,00:00:01.400\n",
    "full_width.csv": "frame,label\n\uff11\uff10,\uff22\n35,\uff48\uff49\uff54\n",
    "units.csv": "Time,Label,X,Y\n[ms],,px,px\n400,B,NA,NA\n1400,H,#N/A,#N/A\n",
    "frame_and_ms.csv": "frame,time_ms,label\n10,400,B\n35,1400,H\n",
    "numbered.csv": "Frame No.,Event_Type\n10,B\n35,Smash\n",
}


def written(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path / name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAME_EVENTS)
def test_every_format_gives_the_same_events(tmp_path, name):
    events = read_events(written(tmp_path, name, SAME_EVENTS[name]), fps=25).events
    assert [(event.frame, event.time, event.label) for event in events] == [(10, 0.4, "B"), (35, 1.4, "H")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "frame,label\n10,B\n12,net\n", "row 3: the label is 'net'"),
        ("a.csv", "time,label\n(min),\n1,B\n", "row 2: has no label"),
        ("a.csv", 'frame,label,x,y\n1,B,"1,010",300\n', "row 2: x is '1,010'"),
        ("a.csv", "frame,label,x,y\n1,B,5,1e300\n", "row 2: y is 1e.300, which is in no picture"),
        ("a.csv", "frame,label\n,B\n", "row 2: has neither frame nor time"),
        ("a.csv", "frame,label\n-3,B\n", "row 2: frame is '-3'"),
        ("a.csv", "when,what\n1,B\n", "label, and frame or time"),
        ("a.json", '{"events": [\n{"frame": 1,}]}', "line 2: is not valid JSON"),
        ("a.csv", "clip,frame,label\na,1,B\nb,2,B\n", "holds 2 clips"),
        ("a.csv", "clip,frame,label\na,1,B\n,5,H\nb,2,B\n", "row 3: names no clip"),
        ("a.json", '{"fps": 0, "events": []}', "fps is '0'"),
        ("a.json", '{"fps": 1e7, "events": []}', "fps is '10000000.0'. Write a rate from 1 to 1000"),
        ("a.csv", "frame,label,fps\n1,B,1e7\n", "row 2: fps is '1e7'"),
        ("a.csv", "frame,label,fps\n1,B,25\n2,H,30\n", "row 3: fps is 30, and 25 before"),
        ("a.json", '{"events": [{"frame": 1e400, "label": "B"}]}', "1e400 is too large"),
        ("a.json", '{"events": [{"frame": 1e300, "label": "B"}]}', "entry 1 of events: frame is '1e.300'"),
        ("a.json", '{"events": [{"frame": true, "label": "B"}]}', "frame is 'True'"),
        ("a.csv", "frame,label\n1e400,B\n", "row 2: frame is '1e400'"),
        ("a.csv", "time,label\n1e308,B\n", "row 2: time is '1e308'"),
        ("a.csv", "Name,Position\nBounce,400\n", "in no stated unit"),
        ("a.csv", "label;time (ms)\nB;1.280\n", "no separator of thousands"),
        ("a.csv", "frame;label\n1.480;B\n2.120;H\n", "row 2: frame is '1.480'"),
        ("a.json", '{"events": [], "spans": [0, 5]}', "spans is not a list of pairs"),
        ("a.json", '{"events": [], "spans": [[0, 5], [9, 7]]}', "span 2: runs from 9 to 7 s"),
        ("a.json", '{"events": [], "span": [[0, 5]]}', "Did you mean 'spans'"),
        ("a.csv", "frame,label,tga\n1,B,dead\n", "Did you mean 'tag'"),
        ("a.csv", 'frame,label,tag\n1,B,dead\n9,B,""""\n', "row 3: the tag is a ditto mark"),
        ("a.json", '{"events": [{"frame": 1, "label": "B", "tag": null}, {"frame": 2, "tga": "dead"}]}', "mean 'tag'"),
        ("a.json", '{"fsp": 50, "events": []}', "Did you mean 'fps'"),
        ("a.json", '{"bounces": [], "hitts": [{"frame": 1}]}', "Did you mean 'hits'"),
        ("a.json", '{"bounces": [{"frame": 1, "label": "H"}]}', "in a list of bounces"),
        ("a.json", '{"bounces": [], "hits": {"first": {"frame": 1}}}', "hits is not a list"),
        ("a.json", '{"bounces": [10, 35]}', "entry 1 of bounces: is not an event"),
        ("a.json", '{"bounces": [{"frame": 1, "tag": {"dead": true}}]}', "the tag is a list or an object"),
        ("a.csv", 'notes,frame,label\n",10,B\n",35,H\n,50,B\n', 'row 2: .* Remove any "'),
        ("a.json", '{"fps": 25}', "holds no events"),
        ("a.json", '{"format_version": 2, "events": []}', "later rallyflow"),
        ("a.json", '[{"video": "a", "events": []}, {"video": "b", "events": []}]', "holds 2 clips"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_events(written(tmp_path, name, content), fps=25)


INPUTS = Path(__file__).parent / "inputs"
SAVED_OTHERWISE = ("hits_key.json", "windows_1252.csv", "unicode_text.txt", "workbook.xlsx", "strokes_and_ms.csv")


def events_of(name):
    return read_events(INPUTS / name, fps=25).events


def moments(events):
    return [(event.frame, event.label) for event in events]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAVED_OTHERWISE)
def test_files_as_spreadsheets_and_video_tools_save_them_hold_the_six_events(name):
    assert moments(events_of(name)) == moments(events_of("clean.json"))


def test_accents_strokes_and_tags_are_kept():
    assert events_of("windows_1252.csv")[0].player == "joueur côté fenêtre"
    assert [event.stroke for event in events_of("strokes_and_ms.csv")[::2]] == ["forehand", "backhand", "volley"]
    assert [event.tag for event in events_of("tags_column.csv")] == ["dead", *[None] * 6]


def test_positions_with_three_decimals_or_marked_thousands_are_read(tmp_path):
    path = written(tmp_path, "a.csv", "frame;label;x;y\n1;B;640,125;300\n2;H;1,125;300,5\n3;B;1.010,5;300\n")
    assert [event.x for event in read_events(path, fps=25).events] == [640.125, 1.125, 1010.5]


@pytest.mark.parametrize("sign", ",.")
def test_frames_with_separated_thousands_are_read(tmp_path, sign):
    path = written(tmp_path, "a.csv", f"frame;label\n980;B\n1{sign}040;H\n12{sign}000;B\n")
    assert [event.frame for event in read_events(path, fps=25).events] == [980, 1040, 12000]


def test_ditto_marks_are_refused_with_their_row():
    with pytest.raises(InputError, match=r'ditto_marks.csv, row 3: .* Remove any "'):
        events_of("ditto_marks.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "frame,label,ignore,notes\n1,B,yes,deep\n", "^a.csv: the column 'ignore' is not used.$"),
        ("a.csv", "frame,timestamp,label\n1,1714730400,B\n", "The frames were used"),
        ("a.json", '{"bounces": [{"frame": 1}], "contacts": [{"frame": 5}]}', "the key 'contacts' is not used"),
        ("a.json", '{"bounces": [{"frame": 1, "dead": true}]}', "the key 'dead' is not used"),
        ("a.json", '{"frame_offset": 30, "bounces": [{"frame": 1}]}', "the key 'frame_offset' is not used"),
        ("a.json", '{"events": [{"frame": 1, "label": "B"}], "bounces": [{"frame": 5}]}', "'bounces' differs"),
    ],
)
def test_what_is_not_used_is_reported(tmp_path, name, content, message):
    with pytest.warns(RallyflowWarning, match=message):
        assert moments(read_events(written(tmp_path, name, content), fps=25).events) == [(1, "B")]


def test_the_manual_declares_every_free_column_and_key():
    manual = (Path(__file__).parents[2] / "config" / "README.md").read_text(encoding="utf-8")
    assert [name for name in (*FREE_COLUMNS, *FREE_KEYS) if f"`{name}`" not in manual] == []


@pytest.mark.filterwarnings("error")
def test_public_files_read_without_a_warning(data):
    patterns = ("benchmark/**/*events_gt*.json", "benchmark/**/*.pred.json", "court_level/*.json", "tracknet/**/*.csv")
    for pattern in patterns:
        assert sum(len(parse_events(path).entries) for path in data.glob(pattern)) > 100


@pytest.mark.filterwarnings("error")
def test_a_clip_is_picked_by_name_from_real_spot_labels(data):
    [path] = (data / "spot").glob("*.json")
    clip = json.loads(path.read_text())[3]
    entries = parse_events(path, [clip["video"]]).entries
    assert [entry.frame for entry in entries] == [event["frame"] for event in clip["events"]]
    assert [entry.label == "B" for entry in entries] == ["bounce" in event["label"] for event in clip["events"]]
    assert [entry.details["tag"] == "serve" for entry in entries] == [
        "serve" in event["label"] for event in clip["events"]
    ]


def test_a_clip_is_picked_from_a_spreadsheet_of_several(tmp_path):
    path = written(tmp_path, "a.csv", "Video,frame,label\na.mp4,1,B\nb.mp4,2,H\na.mp4,3,H\n")
    assert [entry.frame for entry in parse_events(path, ["first", "a"]).entries] == [1, 3]


def test_a_file_that_names_only_another_clip_is_pointed_out(tmp_path):
    with pytest.warns(RallyflowWarning, match="its events are of 'a'"):
        assert len(parse_events(written(tmp_path, "a.csv", "clip,frame,label\na,1,B\n"), ["b"]).entries) == 1


def test_times_follow_the_timestamps_where_the_rate_drops(tmp_path):
    stamps = np.r_[np.arange(30) / 30, 1 + np.arange(24) / 24]
    file = parse_events(written(tmp_path, "a.csv", "frame,time,label\n42,,B\n,1.75,H\n"))
    assert [(event.frame, event.time) for event in align(file, Clock(27, stamps)).events] == [(42, 1.5), (48, 1.75)]


def test_a_corrected_frame_wins_over_its_stale_time(tmp_path):
    file = parse_events(written(tmp_path, "a.csv", "frame,time,label\n50,0.4,B\n"))
    with pytest.warns(RallyflowWarning, match="The frame was used"):
        assert align(file, Clock(25)).events[0].time == 2


@given(st.dictionaries(st.integers(0, 10**6), st.sampled_from("BH")), st.sampled_from([25, 30000 / 1001, 120]))
def test_our_own_file_reads_back_whole(tmp_path_factory, labels, fps):
    events = tuple(
        Event(frame, frame / fps, label, 1.5, 2.5, "near", 0.9, {"turn": 3.0, "reach": None}, "far", "smash")
        for frame, label in sorted(labels.items())
    )
    path = tmp_path_factory.mktemp("events") / "events.json"
    write_events(Events(fps, events), path)
    assert read_events(path) == read_written_events(path) == Events(fps, events)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["B", "serve", "", "1:05", "\ud800"]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.just("a"), values),
    max_leaves=3,
)
keys = st.sampled_from(["frame", "time", "label", "x", "tag", "stroke", "evidence", "confidence", "fps", "video"])


@pytest.mark.filterwarnings("ignore")
@given(st.dictionaries(keys, json_values, max_size=2))
def test_any_json_event_is_refused_or_can_be_stored(tmp_path_factory, fields):
    folder = tmp_path_factory.mktemp("events")
    path = written(folder, "a.json", json.dumps({"events": [{"frame": 1, "label": "B"} | fields]}))
    with contextlib.suppress(InputError):
        write_events(align(parse_events(path), Clock(25)), folder / "stored.json")
