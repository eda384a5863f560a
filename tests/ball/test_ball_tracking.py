import numpy as np
import pytest

from rallyflow.ball.checks import check_coverage
from rallyflow.ball.files import read_detections
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.track import BallTrack, Detections
from rallyflow.ball.tracking import leading_ends, track_ball
from rallyflow.errors import RallyflowWarning
from rallyflow.events.reading import read_events
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera

FPS, FRAMES = 30, 120
TIME = np.arange(FRAMES) / FPS
SETTINGS = TrackingSettings()


@pytest.fixture(scope="module")
def ball():
    rally = simulate_rally(0, shots=6)
    return broadcast_camera().project(rally.ball(rally.contacts[0].time + TIME))


def detect(*objects, **facts):
    """Detections of (path, score) pairs. A path is NaN where its object is not seen."""
    xy = np.stack([np.broadcast_to(path, (FRAMES, 2)) for path, _ in objects], axis=1)
    frame, which = np.nonzero(np.isfinite(xy[..., 0]))
    noisy = xy[frame, which] + np.random.default_rng(0).normal(0, 0.4, (len(frame), 2))
    score = np.array([score for _, score in objects])[which]
    return Detections(frame, noisy, score, TIME, FPS, 1280, 720, streak=np.zeros_like(noisy), **facts)


def hidden(path, frames):
    path = path.copy()
    path[frames] = np.nan
    return path


def distance(track, path):
    return np.linalg.norm(track.xy - path, axis=1)


@pytest.mark.parametrize(
    "rival",
    [
        np.array([500.0, 600.0]),
        np.column_stack([300 + 30 * TIME, np.full(FRAMES, 620)]),
        np.column_stack([60 + 50 * np.sin(3 * TIME), 300 + 150 * np.cos(3 * TIME)]),
        np.random.default_rng(1).uniform(0, (1280, 720), (FRAMES, 2)),
    ],
    ids=["resting ball", "rolling ball", "next court", "clutter"],
)
def test_the_ball_in_play_beats_a_rival_with_a_higher_score(ball, rival):
    assert distance(track_ball(detect((ball, 0.95), (rival, 0.99)), SETTINGS), ball).max() < 2


def test_a_lob_that_hangs_at_its_apex_is_kept():
    lob = np.column_stack([640 + 3 * TIME, 100 + 100 * (TIME - 2) ** 2])
    assert distance(track_ball(detect((lob, 0.9), (np.array([500.0, 600.0]), 0.99)), SETTINGS), lob).max() < 2


def test_a_resting_ball_and_clutter_make_no_track_but_a_warning():
    clutter = np.random.default_rng(1).uniform(0, (1280, 720), (FRAMES, 2))
    track = track_ball(detect((np.array([500.0, 600.0]), 0.99), (clutter, 0.7)), SETTINGS)
    with pytest.warns(RallyflowWarning, match="only 0%"):
        check_coverage(track, SETTINGS.min_coverage)


@pytest.mark.filterwarnings("error")
def test_no_ball_between_points_is_no_cause_for_a_warning():
    time = np.arange(3000) / 25

    def track(has_ball):
        return BallTrack(time, np.where(has_ball[:, None], np.ones(2), np.nan), has_ball, 25, 1280, 720)

    check_coverage(track(time % 30 < 6), 0.3)
    with pytest.warns(RallyflowWarning, match="only 5%"):
        check_coverage(track(time < 6), 0.3)
    with pytest.warns(RallyflowWarning, match="only 20%"):
        check_coverage(track(np.arange(3000) % 50 < 10), 0.3)


def test_a_short_gap_is_bridged_and_marked_and_a_long_one_is_left(ball):
    track = track_ball(detect((hidden(ball, np.r_[30:34, 60:85]), 0.95)), SETTINGS)
    assert np.flatnonzero(~track.detected).tolist() == [*range(30, 34), *range(60, 85)]
    assert distance(track, ball)[30:34].max() < 4
    assert np.isnan(track.xy[60:85]).all()


def test_a_gap_with_a_cut_is_not_bridged(ball):
    track = track_ball(detect((hidden(ball, np.r_[30:34]), 0.95), cuts=(32,)), SETTINGS)
    assert np.flatnonzero(np.isnan(track.xy[:, 0])).tolist() == [30, 31, 32, 33]


def test_two_balls_in_turn_are_not_joined_by_a_leap(ball):
    path = ball + np.where(TIME[:, None] < 2, 0, [450, 0])
    steps = np.diff(track_ball(detect((path, 0.95)), SETTINGS).xy, axis=0)
    assert np.nanmax(np.abs(steps)) < 100


def test_the_position_is_the_end_of_the_blur_that_leads():
    middle, streak = np.outer([0, 10, 20, 30], [1, 1]), np.outer([2, -2, 2, -2], [1, 1])
    assert leading_ends(middle, streak) == pytest.approx(middle + 2)
    assert leading_ends(middle[::-1], streak) == pytest.approx(middle[::-1] - 2)


@pytest.mark.parametrize(("clip", "fps"), [("tennis_demo3", 50), ("felix", 60)])
def test_another_detectors_detections_give_a_track_through_the_events(data, clip, fps):
    detections = read_detections(data / "detections" / f"{clip}.csv", fps, 1920, 1080)
    track = track_ball(detections, TrackingSettings())
    events = read_events(data / "benchmark" / "data" / "gt" / f"{clip}.events_gt.json").events
    assert np.isfinite(track.xy[[event.frame for event in events if not event.tag], 0]).mean() > 0.85
    steps = np.linalg.norm(np.diff(track.xy, axis=0), axis=1)
    assert np.nanmax(steps) < 150, "the track leapt to another object"
    assert (steps < 0.5).mean() < 0.02, "the track sat on a resting ball"


@pytest.mark.parametrize(
    ("first", "streak", "is_kept"),
    [(26, (4, -1), True), (26, (1, 4), False), (60, (4, -1), False)],
    ids=["after the toss", "blurred across its step", "long after"],
)
def test_a_glimpse_of_a_serve_that_the_codec_has_erased_is_kept(first, streak, is_kept):
    toss = np.column_stack([np.full(15, 660), 100 + 0.5 * (np.arange(15) - 11) ** 2])
    frames, xy = np.append(np.arange(15), [first, first + 1]), np.vstack([toss, [(321, 446), (293, 455)]])
    streaks = np.vstack([np.zeros((15, 2)), [streak, streak]])
    found = Detections(frames, xy, np.full(17, 0.95), np.arange(80) / 25, 25, 1280, 720, streak=streaks)
    track = track_ball(found, TrackingSettings())
    assert np.flatnonzero(np.isfinite(track.xy[:, 0])).tolist() == frames[: 17 if is_kept else 15].tolist()
