import pytest

from rallyflow.events.event import Event, Events
from rallyflow.events.reading import read_events
from rallyflow.events.writing import write_events
from rallyflow.shots.rallies import COLUMNS, rally_rows


def event(time, label, **rest):
    return Event(round(time * 10), time, label, **rest)


def spans(*events, cuts=()):
    return [(row["start"], row["end"]) for row in rally_rows(Events(10, events), cuts)]


def test_a_rally_has_its_span_shots_and_tempo():
    events = Events(10, (event(1, "H"), event(1.8, "B"), event(2.2, "H"), event(4, "H"), event(9, "H")))
    assert rally_rows(events) == [
        dict(zip(COLUMNS, (1, 1, 4, 3, 40.0), strict=True)),
        dict(zip(COLUMNS, (2, 9, 9, 1, None), strict=True)),
    ]


@pytest.mark.parametrize(
    ("bounce", "hit", "cuts"),
    [({}, {}, [30]), ({"tag": "dead"}, {}, []), ({}, {"tag": "serve"}, []), ({}, {"evidence": {"serve": True}}, [])],
    ids=["a cut", "a dead ball", "an annotated serve", "a decoded serve"],
)
def test_what_starts_a_new_rally(bounce, hit, cuts):
    assert spans(event(1, "H"), event(2, "B", **bounce), event(3, "H", **hit), cuts=cuts) == [(1, 2), (3, 3)]


def test_bounces_alone_are_no_rally():
    assert spans(event(1, "B"), event(2, "B")) == spans() == []


def test_a_decoded_point_is_one_rally_after_a_trip_through_its_file(rallyarb_plus, scene, tmp_path):
    write_events(Events(30.0, rallyarb_plus(scene.track())), tmp_path / "events.json")
    assert [row["shots"] for row in rally_rows(read_events(tmp_path / "events.json"))] == [6]
