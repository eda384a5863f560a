"""A user's track or detections beside their video."""

from dataclasses import replace

import numpy as np
import pytest

from rallyflow.ball.checks import check_frame, detections_on_timeline, track_on_timeline
from rallyflow.ball.track import BallTrack, Detections
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import write_video

pytestmark = pytest.mark.filterwarnings("error")

TIME = np.concatenate([np.arange(30) / 30, 1 + np.arange(24) / 24])
FRAMES = np.arange(len(TIME))
VIDEO = Timeline(TIME, FRAMES == 20, FRAMES == 40, np.array([np.eye(3)] * len(TIME)), 27.0, 1280, 720)


def steady_track(fps, frames=FRAMES):
    """Its x is its frame number."""
    xy = np.column_stack([frames, frames]).astype(float)
    return BallTrack(frames / fps, xy, np.ones(len(frames), bool), fps, 1280, 720, int(frames[0]))


@pytest.mark.parametrize("fps", [27, 30, 29.97], ids=["the mean rate", "the header's rate", "nearly that"])
def test_a_track_gets_the_videos_own_times_and_cuts(fps):
    track = track_on_timeline(steady_track(fps), VIDEO, None)
    check_frame(track, VIDEO.fps, VIDEO.width, VIDEO.height)
    assert track.time.tolist() == TIME.tolist()
    assert track.cuts == (40,)


def test_a_span_is_cut_by_the_videos_times():
    track = track_on_timeline(steady_track(27), VIDEO.between(1.0, 1.25), 1.25)
    assert track.frames.tolist() == track.xy[:, 0].tolist() == list(range(30, 36))
    assert (track.time[0], track.cuts) == (1.0, ())


def test_a_track_at_another_rate_keeps_its_own_times_with_a_warning():
    track = track_on_timeline(steady_track(50), VIDEO, None)
    assert track.time == pytest.approx(FRAMES / 50)
    with pytest.warns(RallyflowWarning, match="50 fps"):
        check_frame(track, VIDEO.fps, VIDEO.width, VIDEO.height)


def test_positions_in_a_smaller_copy_of_the_video_are_scaled_to_its_pixels():
    given = Detections(np.array([2]), np.array([[100.0, 50]]), np.ones(1), TIME, 27, 640, 360, streak=np.ones((1, 2)))
    with pytest.warns(RallyflowWarning, match="for 640x360, and were scaled to the video's 1280x720"):
        track = track_on_timeline(replace(steady_track(27), width=640, height=360), VIDEO, None)
        found = detections_on_timeline(given, VIDEO, None)
    check_frame(track, VIDEO.fps, VIDEO.width, VIDEO.height)
    assert track.xy[10].tolist() == [20, 20]
    assert (found.xy.tolist(), found.streak.tolist(), found.width) == ([[200, 100]], [[2, 2]], 1280)


def test_a_track_of_another_shape_keeps_its_pixels_with_a_warning():
    track = track_on_timeline(replace(steady_track(27), width=640, height=640), VIDEO, None)
    assert track.xy[10].tolist() == [10, 10]
    with pytest.warns(RallyflowWarning, match="640x640"):
        check_frame(track, VIDEO.fps, VIDEO.width, VIDEO.height)


@pytest.mark.parametrize("end", [None, 60])
def test_positions_past_the_videos_end_are_reported(end):
    with pytest.warns(RallyflowWarning, match="6 of the ball's positions lie past the video's last frame, 53"):
        assert len(track_on_timeline(steady_track(27, np.arange(60)), VIDEO, end)) == 54


def test_a_track_of_other_frames_is_refused():
    with pytest.raises(InputError, match=r"frames 100 to 109.*0 to 53"):
        track_on_timeline(steady_track(27, np.arange(100, 110)), VIDEO, None)


def test_detections_get_the_videos_times_copies_and_cuts():
    frames = np.array([2, 19, 45])
    given = Detections(frames, np.outer(frames, [1.0, 1.0]), np.ones(3), np.arange(46) / 27, 27, 1280, 720)
    found = detections_on_timeline(given, VIDEO.between(0.5), None)
    assert found.frame.tolist() == found.xy[:, 0].tolist() == [19, 45]
    assert found.time[found.frame - found.first_frame].tolist() == TIME[[19, 45]].tolist()
    assert (found.copies, found.cuts) == ((20,), (40,))


@pytest.mark.filterwarnings("default")
def test_a_study_gives_an_imported_track_its_videos_times(study):
    images = (np.full((64, 96, 3), 4 * frame, np.uint8) for frame in FRAMES)
    study.write("track.csv", "frame,x,y\n" + "".join(f"{frame},{20 + frame},30\n" for frame in FRAMES))
    write_video(study.path / "phone.mp4", zip(TIME, images, strict=True), 30)
    study.sheet("clips", {"clip": "rally", "video": "phone.mp4", "track": "track.csv"})
    study.run("results/clips/rally/ball.csv")
    assert [float(row["time"]) for row in study.table("clips/rally/ball.csv")] == pytest.approx(TIME, abs=1e-4)
