"""From a ball's track to points, and what users type of them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rallyflow import api
from rallyflow.court.calibration import CORNERS
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event, Events, PointNote
from rallyflow.events.formats import parse_events
from rallyflow.geometry.camera import Camera
from rallyflow.match.teams import parse_teams
from rallyflow.match.views import live_events
from rallyflow.synthetic.shots import observe, play_shots

SIZE = (1920, 1080)
CAMERA = Camera.looking_at((0, -32, 11), (0, -2, 0), 1.25, *SIZE)


def points_of(tmp_path, endings, side=-1, hidden=None, **options):
    rng = np.random.default_rng(3)
    shots = play_shots(rng, endings, start=3, side=side)
    track, _ = observe(shots, CAMERA, 30, 1.0, rng)
    if hidden:
        track.xy[hidden(track.time, shots)] = np.nan
    xy = np.vstack([track.xy, np.full((120, 2), np.nan)])
    pd.DataFrame(xy, columns=["x", "y"]).to_csv(path := tmp_path / "ball.csv", index_label="frame")
    options = {"court": CAMERA.project(CORNERS), "fps": 30, "width": SIZE[0], "height": SIZE[1]} | options
    return api.find_points(path, threads=1, **options)


@pytest.mark.parametrize(("last", "ending", "winner"), [("in", "winner", "Ana"), ("out", "out", "Bea")])
def test_a_track_with_corners_is_enough(tmp_path, last, ending, winner):
    points, shots = points_of(tmp_path, ["in", "in", last], players="Ana v Bea")
    assert points[["server", "shots", "ending", "winner"]].to_numpy().tolist() == [["Ana", 3, ending, winner]]
    assert shots["role"].tolist() == ["first serve", "return", "serve +1"]


def test_a_ball_that_is_lost_behind_the_net_is_in_it(tmp_path):
    def behind_the_net(time, shots):
        path = shots[-1].path
        return time > path[np.abs(path[:, 2]).argmin(), 0]

    points, _ = points_of(tmp_path, ["in", "in", "in", "net"], hidden=behind_the_net)
    assert points[["shots", "ending", "winner_end"]].to_numpy().tolist() == [[4, "net", "near"]]
    assert points["confidence"][0] > 0.8


def test_without_a_court_there_are_rallies_and_a_reason(tmp_path):
    with pytest.warns(api.RallyflowWarning, match="With no court there are rallies"):
        points, shots = points_of(tmp_path, ["in"] * 4, court=None)
    assert points.empty and set(shots["rally"]) == {1}


def test_a_file_of_points_alone_corrects_the_winner_and_keeps_the_shots(tmp_path):
    (path := tmp_path / "said.json").write_text('{"fps": 30, "points": [{"time": 4, "winner_end": "far"}]}')
    points, shots = points_of(tmp_path, ["in"] * 3, annotations=path)
    assert points[["winner_end", "source"]].to_numpy().tolist() == [["far", "annotations"]] and len(shots) == 3


def test_notes_outside_the_clips_span_make_no_point(tmp_path):
    notes = [{"time": time, "winner_end": "far"} for time in (0.2, 4, 60)]
    (path := tmp_path / "said.json").write_text(json.dumps({"fps": 30, "points": notes}))
    points, _ = points_of(tmp_path, ["in"] * 3, annotations=path, start=1, end=9)
    assert points[["shots", "winner_end"]].to_numpy().tolist() == [[3, "far"]]


def test_a_replay_follows_the_ball_from_another_place_than_the_widest_view():
    cameras = CourtCameras.unseen(500, *SIZE)
    cameras.put(slice(0, 100), replace(CAMERA, centre=CAMERA.centre - (0, 100)), 1)
    cameras.put(slice(100, 200), Camera.looking_at((0, -14, 2), (0, 0, 0), 1.0, *SIZE), 1)
    for frame in range(200, 300):
        cameras.put(frame, Camera.looking_at((0, -20, 3), (0, 0, 0), 1 + (frame - 200) / 20, *SIZE), 1)
        cameras.put(frame + 200, Camera.looking_at(CAMERA.position, (0, 0, 0), 2 + (frame - 200) / 20, *SIZE), 1)
    events = Events(30, tuple(Event(frame, frame / 30, "H") for frame in range(10, 500, 20)))
    assert live_events(events, cameras, [100, 200, 300, 400]) == [*events.events[:10], *events.events[20:]]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ({"winner_end": "Near"}, {"winner_end": "near"}),
        ({"score": "15 all", "games": "3:2"}, {"score": "15-15", "games": (3, 2)}),
        ({"score": "Deuce", "is_point": "yes"}, {"score": "40-40", "is_point": True}),
        ({"score": "love-30", "changed_ends": False}, {"score": "0-30", "changed_ends": False}),
        ({"score": "A-40", "set": 2}, {"score": "AD-40", "set": 2}),
    ],
)
def test_points_as_people_type_them(tmp_path, typed, read):
    (path := tmp_path / "said.json").write_text(json.dumps({"points": [{"time": "1:02.5"} | typed]}))
    assert parse_events(path).points == (PointNote(62.5, **read),)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"winner_end": "far"}, "entry 1 of points.* needs a time"),
        ({"time": 1, "winner_end": "Ana"}, "Write near or far"),
        ({"time": 1, "winer_end": "far"}, "winner_end"),
        ({"time": 1, "score": "thirty"}, "like 30-15"),
        ({"time": 1, "games": "AD-4"}, "two numbers"),
    ],
)
def test_a_bad_note_is_refused_with_its_cure(tmp_path, typed, message):
    (path := tmp_path / "said.json").write_text(json.dumps({"points": [typed]}))
    with pytest.raises(api.InputError, match=message):
        parse_events(path)


@pytest.mark.parametrize(
    ("text", "teams"),
    [
        ("Ana v Bea", (("Ana",), ("Bea",))),
        ("Ana V Smith  vs. Bea", (("Ana V Smith",), ("Bea",))),
        ("Ana & Cy V Bea/Di", (("Ana", "Cy"), ("Bea", "Di"))),
    ],
)
def test_players_as_people_type_them(text, teams):
    assert parse_teams(text) == teams


@pytest.mark.parametrize("text", ["Ana", "Ana & Cy v Bea", "Ana v ana", "Ana v Bea v Cy"])
def test_other_line_ups_are_refused(text):
    with pytest.raises(ValueError, match=r"Ana v Bea|one name"):
        parse_teams(text)


@pytest.mark.parametrize(("name", "row"), [("14", [2, "net", "far"]), ("15", [1, "ace", "far"])])
def test_a_real_point_whose_serve_the_compression_erased(data, name, row):
    points, _ = api.find_points(data / "points" / "video" / f"{name}.mp4", poses=False, threads=1)
    assert points[["shots", "ending", "winner_end"]].to_numpy().tolist() == [row]
