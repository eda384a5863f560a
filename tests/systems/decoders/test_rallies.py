import numpy as np
import pytest

from rallyflow.ball.track import BallTrack
from rallyflow.errors import RallyflowWarning
from rallyflow.events.event import Event, Events
from rallyflow.events.rallies import COLUMNS, check_rally_coverage, rally_rows
from rallyflow.events.reading import read_events
from rallyflow.events.writing import write_events


def event(time, label, **rest):
    return Event(round(time * 10), time, label, **rest)


def track(lost=(0, 0), cuts=()):
    time = np.arange(200) / 10
    return BallTrack(time, np.zeros((200, 2)), (time < lost[0]) | (time >= lost[1]), 10, 1280, 720, cuts=tuple(cuts))


def spans(*events, cuts=()):
    return [(row["start"], row["end"]) for row in rally_rows(Events(10, events), track(cuts=cuts))]


def test_a_rally_has_its_span_shots_and_tempo():
    events = Events(10, (event(1, "H"), event(1.8, "B"), event(2.2, "H"), event(4, "H"), event(9, "H")))
    assert rally_rows(events) == [
        dict(zip(COLUMNS, (1, 1, 4, 3, 40.0, None), strict=True)),
        dict(zip(COLUMNS, (2, 9, 9, 1, None, None), strict=True)),
    ]


@pytest.mark.parametrize(
    ("bounce", "hit", "cuts"),
    [({}, {}, [30]), ({"tag": "dead"}, {}, []), ({}, {"tag": "serve"}, []), ({}, {"evidence": {"serve": True}}, [])],
    ids=["a cut", "a dead ball", "an annotated serve", "a decoded serve"],
)
def test_what_starts_a_new_rally(bounce, hit, cuts):
    assert spans(event(1, "H"), event(2, "B", **bounce), event(3, "H", **hit), cuts=cuts) == [(1, 2), (3, 3)]


@pytest.mark.filterwarnings("error")
def test_a_lost_ball_is_warned_of_in_a_rally_and_not_between_two():
    events = Events(10, (event(1, "H"), event(2, "B"), event(11, "H"), event(13, "H"), event(15, "B")))
    check_rally_coverage(rally_rows(events, track(lost=(2, 11))), 0.6)
    rows = rally_rows(events, track(lost=(11.5, 14.5)))
    assert [row["ball_coverage"] for row in rows] == [1, 0.25]
    with pytest.warns(RallyflowWarning, match=r"poor in rally 2 \(25%, from 11.0 s\), so"):
        check_rally_coverage(rows, 0.6)


def test_bounces_alone_are_no_rally():
    assert spans(event(1, "B"), event(2, "B")) == spans() == []


def test_a_decoded_point_is_one_rally_after_a_trip_through_its_file(rallyarb_plus, scene, tmp_path):
    write_events(Events(30.0, rallyarb_plus(scene.track())), tmp_path / "events.json")
    assert [row["shots"] for row in rally_rows(read_events(tmp_path / "events.json"))] == [6]
