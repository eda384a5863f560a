"""Flights are stored once, and a correction has only its own rally fitted again."""

import tracemalloc
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Event, Events
from rallyflow.events.flight import fitting
from rallyflow.events.flight.arcs import Arcs
from rallyflow.events.flight.flights import Flights
from rallyflow.geometry.camera import Camera
from rallyflow.players.poses import NOBODY, PlayerPoses
from rallyflow.synthetic.shots import observe, play_shots

pytestmark = pytest.mark.filterwarnings("error")
CAMERA = Camera.looking_at((0, -32, 11), (0, -2, 0), 1.25, 1920, 1080)
RNG = np.random.default_rng(0)
SHOTS = [shot for start in (0.5, 12, 20) for shot in play_shots(RNG, ["in", "in", "out"], start)]
TRACK, FOUND = observe(SHOTS, CAMERA, 30, 1.5, RNG)
CAMERAS = CourtCameras.fixed(CAMERA, len(TRACK), 1920, 1080)
SERVE, RETURN = 6, 8
"""Indices of the second rally's first two hits among the events."""


def standing_at_each_hit():
    poses = PlayerPoses.absent(TRACK.time, 2, 0)
    for shot in SHOTS:
        (x, head), (_, feet) = CAMERA.project(np.array([(*shot.hit[:2], 1.8), (*shot.hit[:2], 0)]))
        frame = round(shot.time * TRACK.fps)
        poses.boxes[max(frame - 9, 0) : frame + 9, int(shot.hit[1] > 0)] = x - 20, head, x + 20, feet
    return poses


POSES = standing_at_each_hit()


def fit(events, known=None, annotated=None, **court):
    play = choose_events("system", events, annotated)
    return fitting.fit_play(play, TRACK, CAMERAS, POSES, CourtSettings(**court), known)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    fit(FOUND).save(path := tmp_path_factory.mktemp("flights") / "flights.npz")
    return path


def as_bytes(flights, stored):
    flights.save(path := stored.with_name("other.npz"))
    return path.read_bytes()


def refitted_rallies(annotated, stored, **court):
    """How many rallies a correction has fitted. Its result must be that of fitting all of them."""
    events = Events(FOUND.fps, tuple(annotated))
    with patch.object(fitting, "_fit_rally", wraps=fitting._fit_rally) as spy:
        flights = fit(FOUND, Flights.load(stored), events, **court)
    assert as_bytes(flights, stored) == as_bytes(fit(FOUND, None, events, **court), stored)
    return len({call.args[1].start for call in spy.call_args_list})


def test_flights_come_back_as_they_were_and_give_the_same_bytes(stored):
    fitted, loaded = fit(FOUND), Flights.load(stored)
    assert [flight.slot for flight in loaded.by_frame.values()] == [0, 1, 0] * 3
    np.testing.assert_equal(*({n: vars(one) for n, one in each.by_frame.items()} for each in (loaded, fitted)))
    assert as_bytes(fitted, stored) == as_bytes(loaded, stored) == stored.read_bytes()


def test_a_stored_flight_draws_its_arc(stored):
    for flight, shot in zip(Flights.load(stored).by_frame.values(), SHOTS, strict=True):
        arc = Arcs.between(flight.start[:4], flight.end[:4], flight.start[4:])
        time, *place = shot.path[40]
        assert arc.speed == pytest.approx(flight.speed)
        assert arc.position(time) == pytest.approx(place, abs=0.5)


def test_no_flights_are_stored_too(tmp_path):
    fitting.fit_flights(FOUND, None, None, None, CourtSettings()).save(tmp_path / "flights.npz")
    assert Flights.load(tmp_path / "flights.npz") == Flights()


def test_accepting_events_and_naming_their_strokes_fits_nothing(stored):
    """The editor's times come from the video, and so differ from the track's by their rounding."""
    strokes = ["serve", None, "forehand", None, "backhand", None] * 3
    named = zip(FOUND.events, strokes, strict=True)
    accepted = [replace(event, time=event.time + 3e-7, stroke=stroke, player="Ana") for event, stroke in named]
    assert refitted_rallies(accepted, stored, lines="doubles") == 0


def edited(events, index, **changes):
    event = events[index]
    if shift := changes.pop("shift", 0):
        changes |= {"frame": event.frame + shift, "time": (event.frame + shift) / TRACK.fps}
    kept = [] if changes.pop("delete", False) else [replace(event, **changes)]
    return sorted([*events[:index], *kept, *events[index + 1 :]], key=lambda event: event.frame)


@pytest.mark.parametrize(
    ("index", "changes"),
    [
        (RETURN, {"shift": 2}),
        (RETURN + 1, {"delete": True}),
        (RETURN + 1, {"label": "H"}),
        (SERVE, {"stroke": "smash"}),
        (RETURN, {"x": 0.0, "y": 0.0}),
    ],
    ids=["moved", "deleted", "relabelled", "no serve", "out of its hitter's reach"],
)
def test_an_edit_has_its_own_rally_fitted(stored, index, changes):
    assert refitted_rallies(edited(FOUND.events, index, **changes), stored) == 1


def test_flights_of_another_pixel_error_are_not_copied(stored):
    assert refitted_rallies(FOUND.events, stored, pixel_error=4) == 3


EDITS = [{"shift": -4}, {"shift": 1}, {"shift": 90}, {"delete": True}, {"label": "H"}, {"label": "B"}]
EDITS += [{"stroke": "serve"}, {"stroke": "forehand"}, {"tag": "dead"}, {"tag": "serve"}]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 14), st.sampled_from(EDITS)), min_size=1, max_size=3))
def test_any_corrections_give_the_flights_of_a_fresh_fit(stored, edits):
    events = FOUND.events
    for index, changes in edits:
        events = edited(events, index, **changes)
    refitted_rallies(events, stored)


def test_hits_beyond_the_track_or_the_cameras_have_no_flight():
    events = Events(30, (*FOUND.events, Event(9000, 300.0, "H")))
    second_rally = CourtCameras.fixed(CAMERA, 240, 1920, 1080, first_frame=330)
    flights = fitting.fit_flights(events, TRACK, second_rally, None, CourtSettings()).by_frame
    assert {frame: flight.slot for frame, flight in flights.items()} == {
        event.frame: NOBODY for event in FOUND.events[SERVE : SERVE + 6 : 2]
    }


def test_flights_keep_nothing_of_their_fits():
    fit(FOUND)
    tracemalloc.start()
    flights, held = fit(FOUND), tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 10_000 * len(flights.by_frame)
