"""Filmed rallies, where everybody's joints are known, through the real pose model."""

import warnings
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rallyflow.court.follow import follow_court
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.schedule import Hit, Need
from rallyflow.players.settings import PlayerSettings
from rallyflow.progress import listener
from rallyflow.skeletons.keypoint_names import COCO17, COCO_IN_BLAZEPOSE
from rallyflow.synthetic.athlete import Athlete
from rallyflow.synthetic.figure import Kit
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.scenery import paint_court
from rallyflow.video.measure import measure_timeline
from rallyflow.video.pieces import Piece
from rallyflow.video.play import Play
from rallyflow.video.reader import Video, open_video
from rallyflow.video.writer import write_video

FPS = 12
"""Half the slowest real rate: quicker to test, and harder to follow."""
BROADCAST = Camera.looking_at((0.0, -30.0, 8.0), (0.0, -3.5, 0.0), 1.25, 960, 540)
FENCE = Camera.looking_at((0.5, -19.0, 2.4), (0.0, 0.0, 0.0), 0.9, 960, 540)
FILM = Film(simulate_rally(0, 6), BROADCAST)
TIMES = FILM.rally.contacts[2].time - 0.5 + np.arange(3 * FPS) / FPS


@pytest.fixture
def pose(tmp_path, weights):
    def run(images, threads=1, start=0.0, end=None, court=True, **more):
        """The timeline is always that of the whole video."""
        path = tmp_path / "clip.mp4"
        write_video(path, ((index / FPS, image) for index, image in enumerate(images)), FPS, 20)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RallyflowWarning)
            timeline = measure_timeline(open_video(path))
            cameras = follow_court(open_video(path), timeline) if court else None
            video = open_video(path, start, end)
            poses = estimate_poses(video, timeline, weights, PlayerSettings(), threads, cameras, **more)
        return poses, " ".join(str(warning.message) for warning in caught)

    return run


def true_joints(athlete, camera=BROADCAST, times=TIMES):
    return camera.project(np.array([[athlete.joints(time)[name] for name in COCO17[5:]] for time in times]))


def assert_follows(keypoints, truth, share=0.9):
    """Posed in that share of the frames, and wherever posed, on this person to within a fifth of their height."""
    errors = np.linalg.norm(keypoints[:, 5:, :2] - truth, axis=2).mean(axis=1) / np.ptp(truth[..., 1], axis=1).max()
    assert np.isfinite(errors).mean() >= share
    assert np.nanmax(errors) < 0.2
    assert np.nanmedian(errors) < 0.06


def walking(x, y, speed=0.0, sway=0.0):
    def path(times):
        along = x + speed * (times - TIMES[0]) + sway * np.sin(3 * times)
        return np.column_stack([along, np.full(len(times), y)])

    return path


@pytest.mark.parametrize(
    "camera",
    [
        BROADCAST,
        FENCE,
        Camera.looking_at((0.0, -30.0, 8.0), (0.0, -3.5, 0.0), 1.7, 720, 1280),
        Camera.looking_at((19, -4, 6), (0, -1, 0), 0.55),
    ],
    ids=["broadcast", "fence", "portrait", "side"],
)
@pytest.mark.parametrize("court", [True, False])
def test_both_players_are_posed_in_the_videos_own_pixels(pose, camera, court):
    poses, warned = pose(map(replace(FILM, camera=camera).image, TIMES), court=court)
    assert poses.keypoints.shape == (len(TIMES), 2, 17, 3)
    for slot, player in enumerate(FILM.players):
        assert_follows(poses.keypoints[:, slot], true_joints(player, camera))
    assert not warned


def test_a_span_keeps_its_frame_numbers_and_3d_joints_on_any_number_of_threads(pose):
    images = [FILM.image(time) for time in TIMES]
    (one, _), (four, _) = (pose(images, threads, start=1.0, end=2.75) for threads in (1, 4))
    assert (one.first_frame, len(one.boxes)) == (12, 21)
    np.testing.assert_allclose(one.time, np.arange(12, 33) / FPS, atol=1e-3)
    for name in ("keypoints", "boxes", "world"):
        np.testing.assert_array_equal(getattr(one, name), getattr(four, name))
    flat, pixels = one.world[:, 0, COCO_IN_BLAZEPOSE, :2], one.keypoints[:, 0, :, :2]
    for axis in range(2):
        centred = [(array - array.mean(axis=1, keepdims=True))[..., axis].ravel() for array in (flat, pixels)]
        assert np.corrcoef(*centred)[0, 1] > 0.9


def test_an_umpire_a_judge_a_ball_kid_and_a_spectator_get_no_slot(pose):
    uniform = Kit(shirt=(40, 60, 160), shorts=(200, 190, 150))
    umpire = Athlete(walking(-7, 0, sway=0.05), -1, elevation=1.5)
    judge = Athlete(walking(-3.5, 17, sway=0.1), -1)
    ball_kid = Athlete(walking(9, 1, speed=-0.5), -1)
    spectator = Athlete(walking(1.6, -23, speed=-0.15), elevation=3.3)
    film = replace(FILM, extras=tuple((person, uniform) for person in (umpire, judge, ball_kid, spectator)))
    poses, _ = pose(map(film.image, TIMES))
    assert poses.boxes.shape[1] == 2
    for slot, player in enumerate(FILM.players):
        assert_follows(poses.keypoints[:, slot], true_joints(player))


def test_doubles_get_four_slots_though_the_partners_stand_still(pose):
    partners = Athlete(walking(3.2, -4)), Athlete(walking(-3, 4), -1)
    kits = Kit(shirt=(250, 200, 40)), Kit(shirt=(30, 30, 30), shorts=(230, 230, 230))
    poses, warned = pose(map(replace(FILM, extras=tuple(zip(partners, kits, strict=True))).image, TIMES))
    for end, pair in enumerate(zip(FILM.players, partners, strict=True)):
        from_left = sorted((end, end + 2), key=lambda slot: np.nanmean(poses.keypoints[:, slot, :, 0]))
        for slot, truth in zip(
            from_left, sorted(map(true_joints, pair), key=lambda xy: xy[..., 0].mean()), strict=True
        ):
            assert_follows(poses.keypoints[:, slot], truth)
    assert "doubles" in warned


def test_players_are_found_again_after_a_close_up_and_black_frames(pose):
    x, y = FILM.rally.players(TIMES[:1])[0, 0]
    close_up = replace(FILM, camera=Camera.looking_at((x, y + 3, 1.5), (x, y, 1.4), 1.6, 960, 540))
    between = [close_up.image(TIMES[0] + step / 200) for step in range(FPS)] + [np.zeros((540, 960, 3), np.uint8)] * 6
    poses, _ = pose([*map(FILM.image, TIMES), *between, *map(replace(FILM, camera=FENCE).image, TIMES)])
    count = len(TIMES)
    assert np.isnan(poses.boxes[count:-count]).all()
    for slot, player in enumerate(FILM.players):
        assert_follows(poses.keypoints[:count, slot], true_joints(player))
        assert_follows(poses.keypoints[-count:, slot], true_joints(player, FENCE))


def test_a_hand_held_camera_that_pans_and_changes_its_exposure(pose):
    moves = [cv2.getRotationMatrix2D((480, 270), 1.5 * np.sin(2 * time), 1.0) for time in TIMES]
    for move, time in zip(moves, TIMES, strict=True):
        move[:, 2] += 90 * np.sin(1.5 * time), 8 * np.sin(5 * time)
    images = (
        cv2.convertScaleAbs(cv2.warpAffine(FILM.image(time), move, (960, 540)), alpha=0.85 + 0.1 * np.sin(2 * time))
        for move, time in zip(moves, TIMES, strict=True)
    )
    poses, _ = pose(images)
    for slot, player in enumerate(FILM.players):
        truth = np.array(
            [cv2.transform(joints[None], move)[0] for joints, move in zip(true_joints(player), moves, strict=True)]
        )
        assert_follows(poses.keypoints[:, slot], truth)


def test_play_is_read_once_and_only_the_hitter_is_posed_closely(pose, monkeypatch):
    read, posed, real_read, real_predict = [], [], Video.read, BlazePose.predict

    def spy_on_reading(video, timeline, rows, *more, deblock=True):
        if deblock:  # The court's checks do without.
            read.extend(rows)
        return real_read(video, timeline, rows, *more, deblock=deblock)

    def spy_on_posing(model, frame, crop):
        posed.append((frame.index, crop.centre[1] < 200))
        return real_predict(model, frame, crop)

    monkeypatch.setattr(Video, "read", spy_on_reading)
    monkeypatch.setattr(BlazePose, "predict", spy_on_posing)
    contact = FILM.rally.contacts[2]
    hit = Hit(0.5, tuple(BROADCAST.project(contact.position)), is_far=contact.player == "far")
    poses, warned = pose(map(FILM.image, TIMES), need=Need(Play(np.array([[0, 2.0]])), lambda *_: [hit]))
    assert read == sorted(set(read)) and read[-1] == 2 * FPS
    assert set(range(3, 10)) <= {frame for frame, is_far in posed if is_far == hit.is_far}
    assert len({frame for frame, is_far in posed if is_far != hit.is_far}) <= 5
    assert np.isfinite(poses.keypoints[: 2 * FPS + 1]).all() and np.isnan(poses.boxes[2 * FPS + 1 :]).all()
    hitter = int(hit.is_far)
    assert_follows(poses.keypoints[2:11, hitter], true_joints(FILM.players[hitter])[2:11], share=1)
    assert not warned


def test_no_result_depends_on_the_pieces(pose, monkeypatch):
    monkeypatch.setattr("rallyflow.players.estimate.MAX_WINDOW_S", 1.0)
    images = [FILM.image(time) for time in TIMES[:24]]
    (whole, _), (joined, _) = (pose(images, pieces=[Piece(n, count) for n in range(count)]) for count in (1, 5))
    assert whole.coverage.min() == 1
    for name in ("keypoints", "boxes", "world", "person"):
        np.testing.assert_array_equal(getattr(whole, name), getattr(joined, name))


def test_repeated_frames_leave_no_holes(pose):
    times = np.repeat(TIMES[:30], [1, 1, 1, 1, 2] * 6)
    poses, _ = pose(map(FILM.image, times))
    for slot, player in enumerate(FILM.players):
        assert_follows(poses.keypoints[:, slot], true_joints(player, times=times), share=1)


@pytest.mark.parametrize("frames", [2, 24])
def test_an_empty_court_gives_empty_slots_and_a_warning(pose, frames):
    poses, warned = pose([paint_court(BROADCAST)] * frames)
    assert poses.boxes.shape == (frames, 2, 4)
    assert np.isnan(poses.keypoints).all()
    assert "near player was posed in only 0%" in warned
    assert "far player was posed in only 0%" in warned


@pytest.fixture
def empty_court(tmp_path):
    image = cv2.resize(paint_court(BROADCAST), (480, 270))
    write_video(tmp_path / "empty.mp4", ((index / FPS, image) for index in range(FPS)), FPS, 20)
    return open_video(tmp_path / "empty.mp4")


def test_the_timeline_of_a_video_at_another_rate_is_refused(empty_court, weights):
    timeline = measure_timeline(empty_court)
    timeline = replace(timeline, time=timeline.time / 1.7)
    with pytest.raises(InputError, match=r"empty\.mp4: has no frame at"):
        estimate_poses(empty_court, timeline, weights, PlayerSettings())


def test_progress_rises(empty_court, weights, monkeypatch):
    timeline = measure_timeline(empty_court)
    monkeypatch.setattr("rallyflow.progress.INTERVAL_S", -1)
    shares = []
    token = listener.set(shares.append)
    estimate_poses(empty_court, timeline, weights, PlayerSettings(min_coverage=0))
    listener.reset(token)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.9 < shares[-1] <= 1


def test_a_real_broadcast_rally(data, weights):
    poses = estimate_poses(
        video := open_video(data / "footage" / "tv_indoor_paris.mp4", end=4),
        measure_timeline(video),
        weights,
        PlayerSettings(),
    )
    assert poses.boxes.shape[1] == 2, "the line judges, who lean and sway here, were taken for partners"
    assert (poses.coverage >= (0.95, 0.8)).all()
    feet = poses.boxes[..., 3]
    assert np.nanmin(feet[:, 0]) > 450
    assert 130 < np.nanmin(feet[:, 1]) < np.nanmax(feet[:, 1]) < 220


@pytest.mark.filterwarnings("ignore:More than two people play")
def test_all_four_of_a_real_doubles_point_before_its_serve(data, weights):
    timeline = measure_timeline(video := open_video(data / "footage" / "court_college_doubles_indoor.mp4", 1, 4))
    cameras, need = follow_court(video, timeline), Need(Play(np.array([[1.0, 4.0]])), lambda *_: [])
    poses = estimate_poses(video, timeline, weights, PlayerSettings(), cameras=cameras, need=need)
    assert poses.coverage.tolist() == [1] * 4
    middles = np.median(poses.boxes[..., [0, 2]], axis=(0, 2))
    assert [*sorted(middles[::2]), *sorted(middles[1::2])] == pytest.approx([915, 1290, 840, 1050], abs=30)
