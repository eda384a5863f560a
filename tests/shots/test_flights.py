"""Flights fitted to shots whose truth is known, and the table that is made of them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.arcs import Arcs
from rallyflow.events.flight.fitting import fit_flights, fit_play
from rallyflow.geometry.camera import Camera
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.shots.calls import call_landing
from rallyflow.shots.files import read_shots, write_shots
from rallyflow.synthetic.shots import observe, play_shots
from rallyflow.tennis import AIR_PER_METRE, GRAVITY

pytestmark = pytest.mark.filterwarnings("error")
HIGH = Camera.looking_at((0, -32, 11), (0, -2, 0), 1.25, 1920, 1080)
LOW = Camera.looking_at((0.4, -19, 2.5), (0, -3, 0.5), 0.55, 1920, 1080)
SIDE = Camera.looking_at((-20, -4, 4), (0, 0, 0.5), 0.55, 1920, 1080)


def played(endings, camera=HIGH, seed=0, **options):
    rng = np.random.default_rng(seed)
    shots = play_shots(rng, endings, **options)
    track, events = observe(shots, camera, 30, 1.5, rng)
    return shots, track, events, CourtCameras.fixed(camera, len(track), 1920, 1080)


def table(track, events, cameras, annotated=None):
    play = choose_events("system", events, annotated)
    flights = fit_play(play, track, cameras, None, CourtSettings())
    return list(decode_match(gather_evidence(play, track, cameras, None, flights, CourtSettings()), annotated).shots)


def hiding(track, start, end):
    is_seen = track.detected & ((track.time < start) | (track.time > end))
    return replace(track, xy=np.where(is_seen[:, None], track.xy, np.nan), detected=is_seen)


@given(st.floats(10, 60), st.floats(-0.15, 0.9), st.floats(0.2, 0.8), st.floats(0.4, 0.65))
def test_an_arc_from_its_ends_is_the_solution_of_the_equation_of_motion(speed, rise, duration, drag):
    def rates(_, state):
        return [*state[3:], *(-AIR_PER_METRE * drag * np.linalg.norm(state[3:]) * state[3:] - (0, 0, GRAVITY))]

    start = np.array([1, -11, 2, 0, speed * np.cos(rise), speed * np.sin(rise)])
    path = solve_ivp(rates, (0, duration), start, t_eval=(0, duration / 3, duration), rtol=1e-9).y[:3]
    arc = Arcs.between(np.append(0, path[:, 0])[:, None], np.append(duration, path[:, 2])[:, None], np.c_[[drag, 0, 0]])
    assert arc.speed[0] == pytest.approx(speed, rel=0.005)
    assert arc.position(np.array([duration / 3]))[:, 0] == pytest.approx(path[:, 1], abs=0.03)


@pytest.mark.parametrize("camera", [HIGH, LOW, SIDE], ids=["high", "low", "side"])
def test_a_rally_gives_its_speeds_contacts_and_landings(camera):
    shots, *seen = played(["in"] * 8, camera)
    rows = table(*seen)
    assert [(row.rally, row.shot, row.player) for row in rows] == [(1, n + 1, ("near", "far")[n % 2]) for n in range(8)]
    assert [row.stroke for row in rows] == ["serve"] + [None] * 7
    for row, shot in zip(rows, shots, strict=True):
        assert abs(row.speed_kmh - 3.6 * shot.speed) < 3 * row.speed_sd_kmh < 0.3 * row.speed_kmh
        assert (row.bounce_x_m, row.bounce_y_m) == pytest.approx(shot.landing, abs=0.7 if camera is LOW else 0.3)
        assert (row.hit_x_m, row.hit_y_m, row.hit_z_m) == pytest.approx(shot.hit, abs=1.2)
        assert row.net_clearance_m == pytest.approx(shot.net_clearance, abs=0.25)
        assert row.outcome in ("in", "too close")


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("endings", [["out"], ["net"], ["in", "out"], ["in", "net"], ["in", "in", "volleyed", "out"]])
def test_outcomes(endings, side):
    """A serve that is out lands well inside the baseline."""
    _, *seen = played(endings, side=side, seed=3)
    outcomes = [row.outcome for row in table(*seen)]
    assert ["in" if outcome == "too close" else outcome for outcome in outcomes] == endings


@pytest.mark.parametrize(("server_x", "x", "y", "call"), [(1, -2, 5, "in"), (1, 2, 5, "out"), (-1, 2, 7, "out")])
def test_a_serve_is_called_against_the_box_across_from_it(server_x, x, y, call):
    for side in (1, -1):
        assert call_landing(side * x, side * y, (0.05, 0.05), -side, "deuce" if server_x > 0 else "ad") == call


def test_a_hidden_bounce_is_placed_and_is_less_sure_than_a_seen_one():
    shots, track, events, cameras = played(["in"] * 3, LOW)
    hidden = hiding(track, shots[1].bounce_time - 0.25, shots[1].bounce_time + 0.25)
    frame = events.events[2].frame
    seen, unseen = (
        fit_flights(events, each, cameras, None, CourtSettings()).by_frame[frame].landing for each in (track, hidden)
    )
    assert unseen.sd[1] > 1.5 * seen.sd[1]
    assert (np.abs(unseen.place - shots[1].landing) < 3 * unseen.sd).all() and unseen.sd.max() < 0.5


def test_a_missing_bounce_and_false_detections_change_little():
    shots, track, events, cameras = played(["in"] * 4, seed=1)
    track.xy[::9] += 150
    rows = table(track, replace(events, events=events.events[:3] + events.events[4:]), cameras)
    assert (rows[1].bounce_x_m, rows[1].bounce_y_m) == pytest.approx(shots[1].landing, abs=0.3)
    assert [row.speed_kmh for row in rows] == pytest.approx([3.6 * shot.speed for shot in shots], rel=0.08)


def test_a_serve_that_is_marked_three_frames_late_keeps_its_speed_and_its_place():
    shots, track, events, cameras = played(["in"] * 2, side=1)
    late = replace(events.events[0], frame=events.events[0].frame + 3, time=events.events[0].time + 0.1)
    serve = table(track, replace(events, events=(late, *events.events[1:])), cameras)[0]
    assert (serve.stroke, serve.hit_z_m) == ("serve", pytest.approx(shots[0].hit[2], abs=0.3))
    assert serve.speed_kmh == pytest.approx(table(track, events, cameras)[0].speed_kmh, rel=0.02)


def test_a_serve_that_was_missed_is_told_by_its_bounce_and_its_return():
    _, track, events, cameras = played(["in"] * 3)
    rows = table(track, replace(events, events=events.events[1:]), cameras)
    assert [(row.role, row.source) for row in rows] == [
        ("first serve", "inferred"),
        ("return", "system"),
        ("serve +1", "system"),
    ]
    assert rows[0].frame == pytest.approx(events.events[0].frame, abs=3)


@pytest.mark.parametrize("lacking", ["track", "cameras", "ball", "court", "a moving ball", "a flying ball"])
def test_what_cannot_be_told_is_empty(lacking, tmp_path):
    _, track, events, cameras = played(["in"] * 3)
    track = {
        "track": None,
        "ball": hiding(track, 0, 99),
        "a moving ball": replace(track, xy=np.full_like(track.xy, 500)),
        "a flying ball": replace(track, xy=np.random.default_rng(0).uniform(0, 1080, track.xy.shape)),
    }.get(lacking, track)
    cameras = {"cameras": None, "court": CourtCameras.unseen(len(cameras), 1920, 1080)}.get(lacking, cameras)
    write_shots(rows := table(track, events, cameras), tmp_path / "shots.csv")
    assert read_shots(tmp_path / "shots.csv") == rows
    assert [(row.point, row.shot, row.speed_kmh) for row in rows] == [(None, n, None) for n in (1, 2, 3)]
    assert "moving" in lacking or "flying" in lacking or {row.outcome for row in rows} == {None}


def test_annotations_count_within_their_spans_and_name_the_player_and_the_stroke():
    found = Events(10, tuple(Event(frame, frame / 10, "H", player="far") for frame in (5, 15, 30, 40)))
    marked = Event(12, 1.2, "H", player="Zoé", stroke="forehand volley"), Event(29, 2.9, "H", player="Near")
    rows = table(None, found, None, Events(10, (*marked, Event(60, 6, "H")), spans=((1, 2.95),)))
    assert [(row.frame, row.player, row.stroke, row.source) for row in rows] == [
        (5, "far", None, "system"),
        (12, "Zoé", "volley", "annotations"),
        (29, "near", None, "annotations"),
        (40, "far", None, "system"),
    ]
