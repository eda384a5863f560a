"""The rows of bounces.csv."""

import numpy as np
import pytest

from rallyflow.court.cameras import CourtCameras
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Event, Events
from rallyflow.match.points import Match
from rallyflow.match.tables import bounce_rows
from rallyflow.shots.files import ShotRow
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.tennis import BALL_RADIUS

CAMERA = broadcast_camera()


def bounce(time, y):
    return Event(round(25 * time), time, "B", *CAMERA.project(np.array([1, y, BALL_RADIUS])))


@pytest.mark.parametrize("is_annotated", [True, False])
def test_a_faults_second_bounce_has_a_row_only_if_annotated_and_is_never_a_second_ball_out(is_annotated):
    events = Events(25, (Event(25, 1.0, "H"), bounce(1.4, 7), bounce(2.2, 14), bounce(20, 3)))
    play = choose_events("system", Events(25, ()), events) if is_annotated else choose_events("system", events)
    landing = {"bounce_frame": 35, "bounce_time": 1.4, "bounce_x_m": 1.0, "bounce_y_m": 7.0, "outcome": "out"}
    match = Match(shots=(ShotRow(frame=25, time=1.0, source="", **landing),))
    rows = bounce_rows(match, play, None, CourtCameras.fixed(CAMERA, 600, 1280, 720), 3.0)
    expected = [(35, 7, "out"), (55, 14, "dead"), (500, 3, "in")]
    assert [(row["frame"], round(row["y_m"]), row["call"]) for row in rows] == expected[: 3 if is_annotated else 1]
