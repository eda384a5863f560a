import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.ball.files import read_ball_labels, read_detections, read_track, write_detections, write_track
from rallyflow.ball.scoring import score_track
from rallyflow.ball.track import BallLabels, BallTrack, Detections
from rallyflow.errors import InputError, RallyflowWarning

FACTS = {"fps": 25, "width": 1280, "height": 720}
NAN = np.nan


@pytest.fixture
def table(tmp_path):
    def write(text, name="ball.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def make_track(points, first_frame=0):
    xy = np.array([point or (NAN, NAN) for point in points], float)
    time = (first_frame + np.arange(len(xy))) / 29.97
    return BallTrack(time, xy, np.isfinite(xy[:, 0]), 29.97, 1280, 720, first_frame, (first_frame,))


@given(st.lists(st.none() | st.tuples(st.floats(2, 1280), st.floats(0, 720)), min_size=1), st.integers(0, 10**6))
def test_a_track_reads_back(tmp_path_factory, points, first_frame):
    """A track that never leaves the picture's first pixel is read as shares of the frame."""
    path, track = tmp_path_factory.mktemp("track") / "ball.csv", make_track(points, first_frame)
    write_track(track, path)
    read = read_track(path)
    assert (read.fps, read.width, read.first_frame, read.cuts) == (29.97, 1280, first_frame, track.cuts)
    np.testing.assert_allclose(read.xy, track.xy, atol=0.0051)
    np.testing.assert_allclose(read.time, track.time, atol=1e-6)
    assert (read.detected == track.detected).all()


def test_a_written_track_is_read_in_little_memory_and_as_any_other_table_is(tmp_path):
    path, xy = tmp_path / "ball.csv", np.random.default_rng(0).uniform(-20, 720, (20_000, 2))
    write_track(make_track([tuple(point) if point[0] < 500 else None for point in xy], 7), path)
    tracemalloc.start()
    track, peak = read_track(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * len(track)
    path.write_text(path.read_text().replace(",", ";"))
    np.testing.assert_equal(vars(track), vars(read_track(path)))


@pytest.mark.parametrize("streak", [None, np.array([[1.5, -2.0], [0.0, 3.0]])])
def test_detections_read_back(tmp_path, streak):
    xy, score, time = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([0.5, 0.25]), np.array([0.4, 0.44, 0.5])
    found = Detections(np.array([10, 12]), xy, score, time, 25, 1280, 720, 10, (12,), (11,), streak)
    write_detections(found, tmp_path / "detections.csv")
    np.testing.assert_equal(vars(read_detections(tmp_path / "detections.csv")), vars(found))


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n3,10.5,20\n5,12,22\n",
        "\ufeffRally 1;;\n\nFrame;X;Y\r\n3;10,5;20\r\n4;;\r\n5;12;22\r\n;;\r\n",
        "file name,visibility,x-coordinate,y-coordinate\n0003.jpg,1,10.5,20\n0004.jpg,0,0,0\n0005.jpg,2,12,22\n",
    ],
    ids=["a frame left out", "spreadsheet", "TrackNet"],
)
def test_tables_as_people_save_them(table, text):
    track = read_track(table(text), **FACTS)
    np.testing.assert_equal(track.xy, [[10.5, 20], [NAN, NAN], [12, 22]])
    assert track.time == pytest.approx([0.12, 0.16, 0.2])


@pytest.mark.parametrize(
    "rows",
    ["999;998;1.125\n1,000;1,210;15.5", "999;998;1,125\n1.000;1.210;15,5", "999;998.0;1.125\n1,000;1,210.0;15.5"],
)
def test_thousands_are_told_from_decimals_by_the_whole_column(table, rows):
    track = read_track(table(f"frame;x;y\n{rows}\n"), **FACTS)
    assert (track.frames.tolist(), track.xy.tolist()) == ([999, 1000], [[998, 1.125], [1210, 15.5]])


def test_a_row_with_no_time_gets_one_from_its_frame(table):
    track = read_track(table("frame,time,x,y\n0,,,\n1,5.1,5,5\n2,,,\n3,5.3,5,5\n4,,,\n"), **FACTS)
    assert track.time == pytest.approx([5.0, 5.1, 5.2, 5.3, 5.4])


def test_a_replay_fixture_marks_coasted_points(table):
    text = '{"fps": 50, "width": 64, "height": 64, "kalman_centers": [[1, 2], null, [3, 4]], "kalman_is_real": %s}'
    assert read_track(table(text % "[true, true, false]", "a.json")).detected.tolist() == [True, False, False]
    with pytest.raises(InputError, match="differ in length"):
        read_track(table(text % "[true]", "a.json"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,x,y\n", "holds no frames"),
        ("a,b\n1,2\n", "no header row"),
        ("frame,x,y\n1,5,5\n1,6,6\n", "row 3.*detections column"),
        ("frame,x,y\n0,5,\n", "row 2.*only one of x and y"),
        ("frame,x,y\n-1,5,5\n", "row 2.*no frame number"),
        ("frame,x,y\n99999999999,5,5\n", "row 2.*no frame number"),
        ("frame,x,y\n0,5 px,5\n", "row 2.*not a number"),
        ("frame,time,x,y\n0,0,5,5\n1,40,6,6\n", "must be in seconds"),
        ("frame,x,y,detected\n0,5,5,maybe\n", "row 2.*true or false"),
        ("frame,x,y\n1.000,5,5\n2.000,5,5\n", "row 2.*no separator"),
        ("frame,time,x,y\n0,1,5,5\n1,,5,5\n2,1,5,5\n", "row 4.*no later"),
        ("frame,x,y\n1e400,5,5\n", "row 2.*not a number"),
        ("frame,x,y\n0,1e300,5\n", "row 2.*far outside any frame"),
        ("frame,time,x,y\n0,1700000000,5,5\n", "row 2.*from the video's start"),
        ("frame,time,x,y\n0,0,5,5\n1,1e-7,6,6\n", r"1e\+07 fps is outside"),
        ("frame,time,x,y,detected\n1,0.1,5.0,5.0,true\n1,0.2,,,false\n", "row 3.*detections column"),
        ("frame,time,x,y,detected\n1,0.1,5.0,5.0,true\n2,0.1,,,false\n", "row 3.*no later"),
        ("frame,time,x,y,detected\n99999999,0.1,5.0,5.0,true\n", "row 2.*no frame number"),
        ("frame,x,y,detectd\n0,5,5,false\n", "Did you mean 'detected'"),
    ],
)
def test_a_bad_track_names_the_row_and_the_cause(table, text, cause):
    with pytest.raises(InputError, match=cause):
        read_track(table(text), **FACTS)


BAD_JSON = {
    "a frame of 1e400": ('{"format": 1, "cuts": [1e400], %s}', "too large"),
    "1e7 fps": ('{"format": 1, "fps": 1e7, %s}', "fps: .*less than or equal to 1000"),
    "truncated": ('{"form%.0s', "not valid JSON"),
    "zeroed": ("\0" * 99 + "%.0s", "not text"),
    "nested deep": ("[" * 50_000 + "%.0s", "nested too deeply"),
    "nested deep in a key": ('{"format": 1, "cuts": ' + "[" * 5000 + "]" * 5000 + ", %s}", "nested too deeply"),
    "a mistyped key": ('{"format": 1, "cut": [3], %s}', "Did you mean 'cuts'"),
}


@pytest.mark.parametrize("fault", BAD_JSON)
@pytest.mark.parametrize("read", [read_track, read_detections])
def test_a_bad_sidecar_is_refused(table, read, fault):
    text, cause = BAD_JSON[fault]
    table(text % '"width": 1280', "ball.json")
    with pytest.raises(InputError, match=rf"ball\.json.*{cause}"):
        read(table("frame,x,y\n0,5,5\n"), **FACTS)


@pytest.mark.parametrize("fault", BAD_JSON)
def test_a_bad_replay_fixture_is_refused(table, fault):
    text, cause = BAD_JSON[fault]
    with pytest.raises(InputError, match=rf"replay\.json.*{cause}"):
        read_track(table(text % '"kalman_centers": [[5, 5]]', "replay.json"), **FACTS)


@pytest.mark.parametrize(
    ("text", "fps"), [('{"fps": 50}', 50), ('{"fps": 50, "events": []}', 25)], ids=["typed by hand", "annotations"]
)
def test_a_sidecar_is_told_from_annotations_of_the_same_name(table, text, fps):
    table(text, "ball.json")
    assert read_track(table("frame,x,y\n0,5,5\n"), **FACTS).fps == fps


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("rally.mp4", b"\0\0\0\x18ftypisom\0\0\0\0isommp42", "a video"),
        ("court.png", b"\x89PNG\r\n\x1a\n\0\0", "a picture"),
        ("ball.csv", b"<!DOCTYPE html><title>Sign in</title>", "a web page"),
        ("ball.npy", b"\x93NUMPY\x01\0", "a NumPy file"),
        ("ball.pkl", b"\x80\x04\0", "a Python pickle"),
    ],
)
@pytest.mark.parametrize("read", [read_track, read_detections, read_ball_labels])
def test_a_file_of_another_kind_is_named_as_what_it_is(tmp_path, read, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: is {kind}"):
        read(tmp_path / name)


def flight(scale):
    """A table of 40 positions over the middle of a frame whose width and height are `scale`."""
    xy = np.column_stack([0.3 + 0.005 * np.arange(40), 0.7 - 0.01 * np.arange(40)]) * scale
    return "frame,x,y\n" + "".join(f"{frame},{x:.4f},{y:.4f}\n" for frame, (x, y) in enumerate(xy))


@pytest.mark.parametrize("read", [read_track, read_detections])
def test_positions_from_0_to_1_are_scaled_to_a_known_size_and_else_refused(table, read):
    with pytest.warns(RallyflowWarning, match="0 to 1.*scaled to 1280x720"):
        scaled = read(table(flight(1)), **FACTS)
    np.testing.assert_allclose(scaled.xy, read(table(flight((1280, 720))), **FACTS).xy)
    with pytest.raises(InputError, match=r"0 to 1.*Set width and height"):
        read(table(flight(1)), fps=25)


def test_labels_from_0_to_1_are_refused(table):
    with pytest.raises(InputError, match="0 to 1"):
        read_ball_labels(table(flight(1)))


@pytest.mark.parametrize(("scale", "cause"), [(100, "one corner"), ((3840, 2160), "outside the 1280x720 frame")])
def test_positions_in_other_units_get_a_warning(table, scale, cause):
    with pytest.warns(RallyflowWarning, match=cause):
        read_track(table(flight(scale)), **FACTS)


@pytest.mark.parametrize(("read", "column"), [(read_track, "radius"), (read_detections, "conf")])
def test_a_column_or_key_that_is_not_used_is_reported_unless_it_is_free(table, read, column):
    table('{"format": 1, "tracker": "mine", "notes": "windy"}', "ball.json")
    with pytest.warns(RallyflowWarning) as caught:
        read(table(f"frame,x,y,{column},notes\n0,5,5,3,lob\n"), **FACTS)
    assert [str(warning.message) for warning in caught] == [
        f"ball.csv: the column '{column}' is not used.",
        "ball.json: the key 'tracker' is not used.",
    ]


def test_scores_in_percent_are_refused(table):
    with pytest.raises(InputError, match="from 0 to 1"):
        read_detections(table("frame,x,y,score\n0,5,5,87\n"), **FACTS)


def test_a_missing_rate_is_refused_and_a_missing_size_is_guessed_aloud(table):
    path = table("frame,x,y\n0,1500,900\n")
    with pytest.raises(InputError, match="Set fps"):
        read_track(path)
    with pytest.warns(RallyflowWarning, match="1920x1080 is assumed"):
        read_track(path, fps=25)


def test_a_blank_tracknet_row_is_unknown_and_visibility_0_is_no_ball(table):
    labels = read_ball_labels(
        table("file name,visibility,x-coordinate,y-coordinate\n0.jpg,1,5,6\n1.jpg,,,\n2.jpg,0,,\n")
    )
    np.testing.assert_equal(vars(labels), {"frames": [0, 2], "xy": [[5, 6], [NAN, NAN]]})


def test_scoring_counts_each_frame_once():
    track = make_track([(0, 4), (0, 7), (0, 0), None, None, (9, 9)])
    labels = BallLabels(np.arange(5), np.array([[0, 0], [0, 0], [NAN, NAN], [0, 0], [NAN, NAN]]))
    counts = [(row["tp"], row["fp"], row["fn"], row["f1"]) for row in score_track(track, labels)]
    assert counts == [(1, 2, 1, 0.4), (2, 1, 1, pytest.approx(2 / 3))]


def test_a_span_of_a_track_keeps_its_numbers_and_inner_cuts():
    span = replace(make_track([(1, 1)] * 10), cuts=(2, 5, 9)).between(2 / 29.97, 8 / 29.97)
    assert (span.frames.tolist(), span.cuts) == ([2, 3, 4, 5, 6, 7], (5,))
