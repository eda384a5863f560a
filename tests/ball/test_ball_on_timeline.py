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


@pytest.mark.parametrize("fps", [15, 50, 60])
def test_a_track_at_another_rate_is_resampled_to_the_videos_frames(fps):
    given = replace(steady_track(fps, np.arange(fps // 5, 3 * fps)), cuts=(round(0.8 * fps),))
    with pytest.warns(RallyflowWarning, match=f"for {fps} fps, and were resampled"):
        track = track_on_timeline(given, VIDEO, None)
    assert (track.time.tolist(), track.fps) == (TIME[track.frames].tolist(), VIDEO.fps)
    assert track.cuts == ((23, 40) if fps == 15 else (24, 40))  # At 15 fps, frame 23 lies in the cut and has no ball.
    known = track.detected & (track.time >= 0.2)
    assert known.sum() == 48 - (fps == 15)
    assert track.xy[known, 0] == pytest.approx(fps * track.time[known], abs=0.01)


def test_positions_in_a_smaller_copy_of_the_video_are_scaled_to_its_pixels():
    given = Detections(np.array([2]), np.array([[100.0, 50]]), np.ones(1), TIME, 27, 640, 360, streak=np.ones((1, 2)))
    with pytest.warns(RallyflowWarning, match="for 640x360, and were scaled to the video's 1280x720"):
        track = track_on_timeline(replace(steady_track(27), width=640, height=360), VIDEO, None)
        found = detections_on_timeline(given, VIDEO, None)
    check_frame(track, VIDEO.fps, VIDEO.width, VIDEO.height)
    assert track.xy[10].tolist() == [20, 20]
    assert (found.xy.tolist(), found.streak.tolist(), found.width) == ([[200, 100]], [[2, 2]], 1280)


def test_a_track_of_another_shape_is_refused():
    with pytest.raises(InputError, match="for 640x640, and the video is 1280x720"):
        track_on_timeline(replace(steady_track(27), width=640, height=640), VIDEO, None)


def test_a_row_that_contradicts_its_track_is_reported():
    with pytest.warns(RallyflowWarning, match="states 1280x720 at 50 fps"):
        check_frame(steady_track(50), 25, None, None)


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
    study.write("found.csv", "frame,x,y\n" + "".join(f"{frame},{20 + frame / 2},30\n" for frame in range(120)))
    study.write("found.json", '{"fps": 60}')
    study.sheet("clips", {"clip": "rally", "video": "phone.mp4", "detections": "found.csv"})
    study.run("results/clips/rally/ball.csv")
    assert [float(row["x"]) for row in study.table("clips/rally/ball.csv")] == pytest.approx(20 + 30 * TIME, abs=0.5)
    study.write("found.json", '{"width": 64, "height": 64}')
    assert "for 64x64, and the video is 96x64" in study.run("--dry-run", fails=True).output
