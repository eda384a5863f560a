from types import SimpleNamespace

import numpy as np
import pytest

from rallyflow.ball.track import BallTrack
from rallyflow.events.likely_hits import need_of
from rallyflow.players.interpolation import fill_slot
from rallyflow.players.poses import PlayerPoses
from rallyflow.players.schedule import REST_S, Hit, Schedule
from rallyflow.shots.swing_network import OFFSETS
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.timeline import Timeline


def timeline(seconds, fps):
    time, none = np.arange(round(seconds * fps)) / fps, np.zeros(round(seconds * fps), bool)
    return Timeline(time, none, none, np.tile(np.eye(3), (len(time), 1, 1)), fps, 1280, 720, first_frame=7)


@pytest.mark.parametrize("fps", [24, 25, 30000 / 1001, 60, 240])
def test_with_no_hit_only_the_ticks_are_read_and_with_no_ball_known_every_frame_is(fps):
    frames = timeline(9, fps)
    assert len(Schedule(frames, []).rows) == 30 + 1
    assert len(Schedule(frames).rows) == len(frames)


@pytest.mark.parametrize("fps", [25, 30, 60, 240])
def test_a_hitter_is_posed_when_the_stroke_and_the_wrist_are_read_at_any_rate(fps):
    planned = Schedule(timeline(4, fps), [Hit(2.0, (100, 100), is_far=False)])
    times = np.array([row for row in planned.rows if planned.hits_due(row)]) / fps - 2
    assert np.abs(times - OFFSETS[:, None]).min(axis=1).max() <= 0.06
    assert np.diff(times).max() <= 0.041
    assert len(times) <= 27


def test_the_hits_of_a_simulated_rally_are_expected_at_their_ends():
    rally, camera = simulate_rally(0, 6), broadcast_camera()
    time = np.arange(0, rally.duration, 1 / 30)
    track = BallTrack(time, camera.project(rally.ball(time)), np.ones(len(time), bool), 30, 1280, 720)
    hits = need_of(track, track.find_play()).hits(0, rally.duration)
    for contact in (each for each in rally.contacts if each.label == "H"):
        [hit] = [each for each in hits if abs(each.time - contact.time) < 0.1]
        assert hit.is_far == (contact.player == "far")
    assert len(hits) <= 7


def sighting(frame, x, wrist=None):
    """Somebody whose box begins at `x`, and whose joints all lie `wrist` pixels to the right of that."""
    box = np.array([x, 0.0, x + 40, 100])
    pose = SimpleNamespace(box=box, keypoints=np.tile([x + (wrist or 0), 50.0, 1], (17, 1)), world=np.zeros((33, 3)))
    return SimpleNamespace(frame=frame, box=box, poses={} if wrist is None else {frame: pose})


def test_joints_move_with_the_box_and_are_less_sure_away_from_a_pose():
    poses = PlayerPoses.absent(np.arange(7) / 10, 1, 5)
    fill_slot(poses, 0, [sighting(5, 0, wrist=10), sighting(8, 90), sighting(11, 0, wrist=22)], REST_S)
    assert poses.boxes[:, 0, 0] == pytest.approx([0, 30, 60, 90, 60, 30, 0])
    assert poses.keypoints[:, 0, 0, 0] - poses.boxes[:, 0, 0] == pytest.approx(np.arange(10, 23, 2))
    confidences = poses.keypoints[:, 0, 0, 2]
    assert confidences[[0, -1]] == pytest.approx(1) and 0.2 < confidences[3] < 0.6


def test_a_long_absence_is_left_empty_and_far_from_a_pose_there_is_only_a_box():
    poses = PlayerPoses.absent(np.arange(40) / 10, 1, 0)
    fill_slot(poses, 0, [sighting(0, 0, wrist=10), sighting(3, 0), sighting(36, 0), sighting(39, 0)], REST_S)
    assert np.flatnonzero(np.isfinite(poses.boxes[:, 0, 0])).tolist() == [0, 1, 2, 3, 4, 35, 36, 37, 38, 39]
    assert np.flatnonzero(np.isfinite(poses.keypoints[:, 0, 0, 0])).tolist() == [0, 1, 2, 3, 4]
