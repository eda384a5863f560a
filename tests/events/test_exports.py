"""What SwingVision and BORIS export. The tables here are made up, in the layouts that those programs write."""

import pytest

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.evaluation.match_files import Extent, compare
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.events.reading import align, read_events

pytestmark = pytest.mark.filterwarnings("error")

SHOTS = "Player,Shot,Type,Stroke,Spin,Result,Start Time,Video Time\n"
TABULAR = (
    "Observation id,Observation date,Source,Time offset (s),Media duration (s),FPS,Subject,Behavior,"
    "Behavioral category,Modifier #1,Modifier #2,Behavior type,Time,Media file name,Image index,Comment\n"
)
OLD_TABULAR = (
    "Observation id,one\n\nMedia file(s)\n\nPlayer #1,a.mp4\n\nTime offset (s),10.0\n\n"
    "independent variables\nvariable,value\n\nTime,Media file path,Total length,FPS,Subject,Behavior,"
    "Behavioral category,Modifier 1,Modifier 2,Comment,Status\n"
)
CODED = [
    ("Ana", "rally", "", "", "START", "10.000"),
    ("Ana", "serve", "None", "", "POINT", "10.400"),
    ("No focal subject", "bounce", "", "", "POINT", "11.200"),
    ("Bea", "hit", "backhand", "volley", "POINT", "11.600"),
    ("Ana", "rally", "", "", "STOP", "13.000"),
]


def written(tmp_path, text):
    (tmp_path / "export.csv").write_text(text)
    return tmp_path / "export.csv"


def listed(path, *names):
    events = align(parse_events(path, names), Clock(25)).events
    return [(event.frame, event.label, event.stroke, event.player, event.tag) for event in events]


def test_swingvisions_real_export(data):
    entries = parse_events(data / "reported/swingvision_shots.xlsx").entries
    assert len(entries) == 20 and {entry.label for entry in entries} == {"H"}
    assert (entries[0].time, entries[-1].time) == pytest.approx((32.43, 68.65))
    assert [(entry.details["stroke"], entry.details["player"]) for entry in entries[:2]] == [
        ("feed", "Player A"),
        ("forehand", "Player B"),
    ]


def test_swingvisions_serves_are_tagged_and_no_bounce_is_scored_against_its_hits(tmp_path):
    path = written(
        tmp_path, SHOTS + "Ana,1,first_serve,Serve,Kick,In,16:00:03,0.4\nBea,2,in_play,FH Volley,Flat,Net,16:00:04,1.6"
    )
    assert listed(path) == [(10, "H", "serve", "Ana", "serve"), (40, "H", "forehand volley", "Bea", None)]
    (tmp_path / "found.csv").write_text("frame,label\n10,H\n30,B\n40,H\n60,H")
    with pytest.warns(RallyflowWarning, match="bounces of this clip are not scored"):
        matches = compare(parse_events(path), parse_events(tmp_path / "found.csv"), Extent(Clock(25)), 0.15).matches
    assert [match.verdict(()) for match in matches] == ["correct", "correct", "spurious"]


@pytest.mark.parametrize(("first", "message"), [("", "SwingVision left Video Time empty"), ("1", "row 3: Video Time")])
def test_an_empty_video_time_is_said_and_the_time_of_day_is_not_taken(tmp_path, first, message):
    with pytest.raises(InputError, match=message):
        parse_events(written(tmp_path, SHOTS + f"Ana,1,,Serve,,In,00:00:03,{first}\nBea,2,,Forehand,,In,00:00:04,"))


def test_boris_aggregated_export_gives_the_events_of_the_plain_table(data):
    folder = data / "reported"
    assert read_events(folder / "boris_aggregated.tsv") == read_events(folder / "game9_clip2_events.csv", 25)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (TABULAR, "one,2025-01-01,player #1:a.mp4,10.0,60,25.000,{},{},,{},{},{},{},a.mp4,7,\n"),
        (OLD_TABULAR, "{5},C:\\clips\\a.mp4,60,25,{0},{1},,{2},{3},,{4}\n"),
    ],
)
def test_boris_tabular_export_less_its_offset_and_its_states(tmp_path, header, row):
    with pytest.warns(RallyflowWarning, match="'rally' are not used"):
        events = listed(written(tmp_path, header + "".join(row.format(*cells) for cells in CODED)))
    assert events == [
        (10, "H", "serve", "Ana", "serve"),
        (30, "B", None, None, None),
        (40, "H", "backhand volley", "Bea", None),
    ]


@pytest.mark.parametrize(("name", "frame"), [("a", 25), ("two", 50), ("b", 50)])
def test_of_several_observations_the_one_of_the_clip_or_its_video_is_taken(tmp_path, name, frame):
    row = "{},,,0,60,25,,hit,,,,POINT,{},C:\\clips\\{}.mp4,,\n".format
    assert [
        event[0] for event in listed(written(tmp_path, TABULAR + row("one", 1, "a") + row("two", 2, "b")), name)
    ] == [frame]


def test_an_ethogram_with_no_contact_is_refused(tmp_path):
    with pytest.raises(InputError, match="none of its point events is a bounce or a hit"):
        parse_events(written(tmp_path, TABULAR + "one,,,0,60,25,,grunt,,,,POINT,1,a.mp4,,\n"))
