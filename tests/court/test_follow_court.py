"""Videos of a painted court, through cameras that move in known ways."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rallyflow.court.calibration import CORNERS
from rallyflow.court.carry import carry_into_margins
from rallyflow.court.follow import follow_court
from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.scenery import paint_court
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import Video, open_video
from rallyflow.video.writer import write_video

pytestmark = pytest.mark.filterwarnings("error")
FPS = 10
SIZE = (960, 540)
CLOSE_UP = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8).repeat(60, 0).repeat(60, 1)


def view(aside=0.0, ahead=-3.0, focal=1.1, position=(0.5, -28, 8)):
    return Camera.looking_at(position, (aside, ahead, 0), focal, *SIZE)


def filmed(tmp_path, cameras, start=0.0, paint=paint_court):
    images = (CLOSE_UP if camera is None else paint(camera) for camera in cameras)
    write_video(tmp_path / "clip.mp4", ((index / FPS, image) for index, image in enumerate(images)), FPS, 18)
    video = open_video(tmp_path / "clip.mp4", start)
    return video, measure_timeline(video)


def corners_of(cameras):
    return np.array([camera.project(CORNERS) if camera else np.full((4, 2), np.nan) for camera in cameras])


def typed(camera, shift=0.0):
    return tuple(map(tuple, camera.project(CORNERS) + shift))


def test_a_pan_and_a_zoom_are_followed(tmp_path):
    cameras = [view(aside=2 * share, focal=1.1 + 0.15 * share) for share in np.linspace(0, 1, 30)]
    assert follow_court(*filmed(tmp_path, cameras)).corners() == pytest.approx(corners_of(cameras), abs=3)


def test_a_span_s_cameras_are_carried_into_its_margins_as_far_as_a_cut(tmp_path):
    cameras = [view(aside=share) for share in np.linspace(0, 1, 24)] + [None] * 6
    video, wide = filmed(tmp_path, cameras)
    span = follow_court(replace(video, start=0.8, end=1.6), wide.between(0.8, 1.6))
    assert carry_into_margins(span, wide).corners() == pytest.approx(corners_of(cameras), abs=4, nan_ok=True)


def test_typed_corners_stand_in_the_spans_first_frame_and_sag_with_the_camera(tmp_path):
    cameras = [view(ahead=-3 + 3.5 * share) for share in np.linspace(0, 1, 35)]
    followed = follow_court(*filmed(tmp_path, cameras, start=0.5), typed(cameras[5], shift=2))
    truth = corners_of(cameras[5:]) + 2
    assert followed.first_frame == 5 and (truth[-1] - truth[0])[:, 1].min() > 25
    assert followed.corners()[0] == pytest.approx(truth[0], abs=0.05)
    assert followed.corners() == pytest.approx(truth, abs=3)


def test_corners_may_be_typed_in_any_frame_after_a_close_up(tmp_path):
    cameras = [None] * 8 + [view(ahead=-3 + 2 * share) for share in np.linspace(0, 1, 22)]
    with pytest.warns(RallyflowWarning, match="seen in only 73%"):
        followed = follow_court(*filmed(tmp_path, cameras), typed(cameras[19], shift=2), typed_at=1.9)
    assert followed.corners()[19] == pytest.approx(corners_of(cameras)[19] + 2, abs=0.05)
    assert followed.corners() == pytest.approx(corners_of(cameras) + 2, abs=3, nan_ok=True)


def test_corners_that_miss_the_lines_are_kept_with_a_warning_and_a_larger_error(tmp_path):
    with pytest.warns(RallyflowWarning, match="typed corners put the court's lines about 1[0-4] pixels"):
        followed = follow_court(*filmed(tmp_path, [view()] * 5), typed(view(), shift=8))
    assert followed.corners() == pytest.approx(corners_of([view()] * 5) + 8, abs=0.05)
    assert followed.pixel_error.min() > 10


def test_typed_corners_need_no_lines(tmp_path):
    followed = follow_court(*filmed(tmp_path, [None] * 15), typed(view()))
    assert followed.corners() == pytest.approx(corners_of([view()] * 15), abs=0.05)


def test_the_court_is_found_again_after_a_cut_and_a_close_up_has_none(tmp_path):
    cameras = [view()] * 8 + [None] * 12 + [view(position=(9, -19, 4), focal=0.6)] * 8 + [None] * 7 + [view()] * 4
    with pytest.warns(RallyflowWarning, match="seen in only 51%"):
        followed = follow_court(*filmed(tmp_path, cameras))
    assert followed.corners() == pytest.approx(corners_of(cameras), abs=3, nan_ok=True)


@pytest.mark.parametrize("frames", [2, 12])
def test_no_court_is_said_and_its_table_is_empty(tmp_path, frames):
    with pytest.warns(RallyflowWarning, match="No court was found"):
        follow_court(*filmed(tmp_path, [None] * frames)).write_csv(tmp_path / "court.csv")
    assert (tmp_path / "court.csv").read_text().split()[1:] == [f"{frame},,,,,,,," for frame in range(frames)]


def test_a_hand_held_camera_is_checked_at_key_frames_alone(tmp_path, monkeypatch):
    cameras = [view(aside=0.3 * np.sin(index / 9) + index / 60) for index in range(61)]
    scene, first = paint_court(cameras[0]), cameras[0].project(CORNERS)

    def turned(camera):
        """The whole picture moves, as a real one does. A painted court's grain would stay, and could outvote it."""
        turn = cv2.getPerspectiveTransform(np.float32(first), np.float32(camera.project(CORNERS)))
        return cv2.warpPerspective(scene, turn, SIZE, borderMode=cv2.BORDER_REPLICATE)

    video, timeline = filmed(tmp_path, cameras, paint=turned)
    asked, read = [], Video.read
    monkeypatch.setattr(Video, "read", lambda *args, **more: read(*args[:2], asked.extend(args[2]) or args[2], **more))
    followed = follow_court(video, replace(timeline, key_times=timeline.time[::15]))
    assert len(asked) > 2 and set(asked) <= {0, 15, 30, 45, 60}
    assert followed.corners() == pytest.approx(corners_of(cameras), abs=3)
