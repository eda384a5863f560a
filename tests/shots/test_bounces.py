from pathlib import Path

import numpy as np
import pytest
from av.video.reformatter import Colorspace
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.ball.track import BallTrack
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.corners import parse_corners
from rallyflow.court.settings import CourtSettings
from rallyflow.events.clock import Clock
from rallyflow.events.event import Event, Events
from rallyflow.events.formats import EventFile
from rallyflow.events.reading import align
from rallyflow.geometry.camera import Camera
from rallyflow.report.canvas import Canvas
from rallyflow.report.overlay import EVENT_COLOURS, Overlay
from rallyflow.shots.bounces import locate_bounce, lone_bounce
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.tennis import BALL_RADIUS

CORNERS = np.array([(-5.485, -11.885, 0), (5.485, -11.885, 0), (5.485, 11.885, 0), (-5.485, 11.885, 0)])
BROADCAST = broadcast_camera()


def typed(camera, order=(0, 1, 2, 3)):
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in camera.project(CORNERS[list(order)]))


def cameras_of(camera):
    return CourtCameras.fixed(camera_from_corners(parse_corners(typed(camera)), 1280, 720), 12, 1280, 720)


def row_of(event, track, cameras, lines="singles"):
    return lone_bounce(event, locate_bounce(event, track, cameras, CourtSettings().pixel_error), lines)


def mapped(pixel, cameras=None, **settings):
    track = BallTrack(np.arange(3) / 25, np.tile(pixel, (3, 1)), np.ones(3, bool), 25, 1280, 720)
    return row_of(Event(1, 0.04, "B", *pixel), track, cameras or cameras_of(BROADCAST), **settings)


@given(st.floats(-7, 7), st.floats(-13, 14), st.floats(-6, 6), st.floats(2, 12))
def test_a_point_on_the_ground_is_found_again_from_any_camera(x, y, across, height):
    camera = Camera.looking_at((across, -24, height), (0, 0, 0), 0.9)
    row = mapped(camera.project(np.array([x, y, BALL_RADIUS])), cameras_of(camera))
    assert (row["x_m"], row["y_m"]) == pytest.approx((x, y), abs=0.01)


@pytest.mark.parametrize(
    ("x", "y", "lines", "call"),
    [
        (3.9, -11.5, "singles", "in"),
        (4.8, -8, "singles", "out"),
        (4.8, -8, "doubles", "in"),
        (0, 13.5, "singles", "out"),
        (0, 11.6, "singles", "too close"),
    ],
)
def test_calls(x, y, lines, call):
    assert mapped(BROADCAST.project(np.array([x, y, BALL_RADIUS])), lines=lines)["call"] == call


def test_the_stated_uncertainty_is_the_scatter_of_noisy_pixels():
    pixel = BROADCAST.project(np.array([3, 9, 0]))
    cameras = cameras_of(BROADCAST)
    rows = [mapped(pixel + noise, cameras) for noise in np.random.default_rng(0).normal(0, 3, (400, 2))]
    for axis in "xy":
        assert np.std([row[f"{axis}_m"] for row in rows]) == pytest.approx(mapped(pixel)[f"{axis}_sd_m"], rel=0.1)


def test_a_bounce_above_the_horizon_has_no_place():
    assert mapped(np.array([640.0, -5000.0])) == {"frame": 1, "time": 0.04, "call": "unknown"}


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (0, 1, 3, 2), (3, 2, 0, 1), (2, 3, 1, 0)])
def test_either_baseline_and_either_corner_may_come_first(order):
    assert parse_corners(typed(BROADCAST, order)) == parse_corners(typed(BROADCAST))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2 3,4", "holds 4 numbers"),
        ("0,0 1,1 2,2 3,3", "enclose no court"),
        ("0.1,0.9 0.9,0.9 0.7,0.2 0.3,0.2", "shares of the picture"),
    ],
)
def test_corners_that_make_no_court_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse_corners(text)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("frame", "y_m"), [(2, -9.5), (1, -10), (3, -8), (11, 0)])
def test_an_edited_frame_takes_the_position_at_that_frame(frame, y_m):
    """The ball goes a metre a frame. The file has its own position for frame 2, half a metre short of the track's."""
    xy = BROADCAST.project(np.array([(0, y, BALL_RADIUS) for y in np.arange(-11.0, 1)]))
    track = BallTrack(np.arange(12) / 25, xy, np.ones(12, bool), 25, 1280, 720)
    stored = Event(frame, 2 / 25, "B", *BROADCAST.project(np.array([0, -9.5, BALL_RADIUS])))
    events = align(EventFile.of(Events(25, (stored,)), Path("edited.json")), Clock(25))
    row = row_of(*events.events, track, cameras_of(BROADCAST))
    assert (row["time"], row["y_m"]) == pytest.approx((frame / 25, y_m), abs=0.01)

    canvas = Canvas([np.full((720 >> halvings, 1280 >> halvings), 128, np.uint8) for halvings in (0, 1, 1)])
    Overlay(track, None, events).draw(canvas, frame, scale=1)
    image = canvas.to_frame(Colorspace.ITU709).to_ndarray(format="rgb24")
    x, y = BROADCAST.project(np.array([0, y_m, BALL_RADIUS])).round().astype(int)
    assert image[[y - 13, y + 13], x] == pytest.approx(np.array([EVENT_COLOURS["B"]] * 2), abs=40)
    luma = 16 + np.dot((0.2126, 0.7152, 0.0722), EVENT_COLOURS["B"]) * 219 / 255  # BT.709. Only the colour is halved.
    assert canvas.planes[0][y - 13, x] == canvas.planes[0][y + 13, x] == round(luma)


def test_a_bounce_that_was_not_seen_is_less_sure_than_one_that_was():
    xy = BROADCAST.project(np.array([(0, y, BALL_RADIUS) for y in np.arange(-11.0, 1)]))
    events, sds = Events(25, (Event(6, 6 / 25, "B"),)), []
    for unseen in (0, 4):
        track = BallTrack(np.arange(12) / 25, xy, np.abs(np.arange(12) - 6) >= unseen, 25, 1280, 720)
        row = row_of(*events.events, track, cameras_of(BROADCAST))
        sds.append(row["y_sd_m"])
    assert sds[1] > 3 * sds[0]
