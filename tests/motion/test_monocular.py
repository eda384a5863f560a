"""Monocular 3D pose, given true keypoints and a true timeline."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length
from rallyflow.motion.monocular import lift_near_player
from rallyflow.motion.motion import BALANCED, ON_THE_FLOOR, PLANTED_FEET
from rallyflow.motion.stroke import find_shot, lift_stroke
from rallyflow.players.poses import PlayerPoses
from rallyflow.shots.files import ShotRow
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.timeline import Timeline

WIDTH = 480
HEIGHT = 270
FPS = 25
LOOKING_DOWN = Rotation.from_euler("x", 100, degrees=True).as_matrix()
CAMERA = Camera(LOOKING_DOWN, np.array([0, -6.0, 2]), np.full(2, WIDTH), np.array([WIDTH, HEIGHT]) / 2)


def film(walk, pan):
    """Poses and their timeline, from a camera whose picture moves `pan` pixels a frame."""
    frames = np.arange(len(walk) // 2)
    pixels = CAMERA.project(np.stack([walk.joint(name if name in walk.joints else "head")[::2] for name in COCO17], 1))
    pixels[..., 0] -= pan * frames[:, None]
    boxes = np.c_[pixels.min(axis=1), pixels.max(axis=1)]

    camera_motion = np.tile(np.eye(3), (len(frames), 1, 1))
    camera_motion[:, 0, 2] = pan * frames
    never = np.zeros(len(frames), bool)
    poses = PlayerPoses(np.insert(pixels, 2, 1, axis=2)[:, None], boxes[:, None])
    return poses, Timeline(frames / FPS, never, never, camera_motion, FPS, WIDTH, HEIGHT)


def mean_error(found, walk, origin=0):
    return np.mean([length(found.joint(name) + origin - walk.joint(name)[::2]) for name in LIMB_JOINTS])


@pytest.fixture(autouse=True)
def _allow_the_standing_warnings(_no_unexpected_warnings):
    warnings.filterwarnings("ignore", "This motion was fitted to one camera|No court is seen")


@pytest.fixture(scope="module")
def clip(walk):
    return film(walk, pan=0)


@pytest.mark.parametrize("pan", [0, 1], ids=["still", "panning, with a court in its first frame only"])
def test_the_court_puts_the_walk_where_it_was(pan, walk):
    cameras = CourtCameras.fixed(CAMERA, 1 if pan else 100, WIDTH, HEIGHT)
    with pytest.warns(RallyflowWarning, match="Sliding, floating and leaning cannot be judged") as caught:
        found = lift_near_player(*film(walk, pan), cameras=cameras)
    assert (len(found), found.fps, len(caught)) == (100, FPS, 1)
    assert set(found.assumed) == {PLANTED_FEET, ON_THE_FLOOR, BALANCED}
    assert mean_error(found, walk) < 0.13  # 2% of the way to the camera.


@pytest.mark.parametrize(
    ("cameras", "cause"),
    [
        (CourtCameras.unseen(100, WIDTH, HEIGHT), "No court is seen"),
        (CourtCameras.fixed(replace(CAMERA, position=np.array([0, -6.0, 12])), 100, WIDTH, HEIGHT), "does not stand"),
    ],
)
def test_with_no_court_or_a_wrong_one_the_walk_starts_over_the_origin(cameras, cause, walk):
    with pytest.warns(RallyflowWarning) as caught:
        found = lift_near_player(*film(walk, pan=1), cameras=cameras)
    assert cause in str(caught[0].message)
    assert mean_error(found, walk, origin=walk.joint("pelvis")[0] * (1, 1, 0)) < 0.1


def test_start_and_end_are_in_the_seconds_of_the_video(clip):
    poses, timeline = clip
    later = PlayerPoses(poses.keypoints[10:], poses.boxes[10:], 10)
    found = lift_near_player(poses, timeline, 1.0, 3.0)
    assert (len(found), found.start_s) == (50, 1.0)
    np.testing.assert_allclose(lift_near_player(later, timeline.between(0.2), 1.0, 3.0).positions, found.positions)


def test_a_joint_at_the_pictures_corner_is_taken_for_hidden(clip):
    poses, timeline = clip
    keypoints = poses.keypoints.copy()
    keypoints[40:55, 0, COCO17.index("left_wrist")] = 0
    found, whole = (lift_near_player(each, timeline) for each in (replace(poses, keypoints=keypoints), poses))
    assert length(found.positions - whole.positions).max() < 0.15


def test_a_span_outside_the_clip_is_refused(clip):
    poses, timeline = clip
    with pytest.raises(InputError, match=r"from 0 to 1 s, but its clip runs from 2\.00 to 3\.96 s"):
        lift_near_player(poses, timeline.between(2.0), end=1.0)


def test_a_cut_ends_the_stretch_even_if_the_player_stays_in_place(clip):
    poses, timeline = clip
    with pytest.warns(RallyflowWarning, match=r"Only 1\.2 to 4\.0 s|fitted|No court"):
        assert len(lift_near_player(poses, replace(timeline, is_cut=timeline.frames == 30))) == 70


def test_a_short_gap_is_filled_and_a_long_one_ends_the_stretch(clip):
    poses, timeline = clip
    keypoints = poses.keypoints.copy()
    keypoints[20:35] = keypoints[60:63] = np.nan
    with pytest.warns(RallyflowWarning, match=r"Only 1\.4 to 4\.0 s|fitted|No court") as caught:
        assert len(lift_near_player(replace(poses, keypoints=keypoints), timeline)) == 65
    assert len(caught) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda poses: replace(poses, keypoints=poses.keypoints * np.nan), "never seen"),
        (lambda poses: replace(poses, keypoints=poses.keypoints + np.array([0, HEIGHT / 2, 0])), "feet included"),
    ],
)
def test_poses_that_give_no_motion_are_refused(change, message, clip):
    with pytest.raises(InputError, match=message):
        lift_near_player(change(clip[0]), clip[1])


SHOTS = [
    ShotRow(rally=2, shot=at + 1, frame=70, time=2.8, end=end, source="") for at, end in enumerate(("near", "far"))
]


@pytest.mark.parametrize("has_court", [True, False])
def test_a_shot_gives_its_hitter_around_the_contact_and_their_joints_in_the_picture(has_court, walk):
    poses, timeline = film(walk, pan=1)
    waiting = [np.repeat(each[:1], len(each), axis=0) for each in (poses.keypoints, poses.boxes)]
    doubles = PlayerPoses(
        *(np.hstack([idle, idle, own]) for idle, own in zip(waiting, (poses.keypoints, poses.boxes), strict=True))
    )
    cameras = CourtCameras.fixed(CAMERA, 1, WIDTH, HEIGHT, first_frame=60) if has_court else None
    if cameras:
        cameras.put(0, replace(CAMERA, centre=CAMERA.centre - (60, 0)), 1.0)
    stroke = lift_stroke(find_shot(SHOTS, 2, 1), doubles, timeline, cameras)
    assert (stroke.motion.start_s, len(stroke.motion)) == (pytest.approx(1.32), 62)
    for name in LIMB_JOINTS:
        seen = poses.keypoints[stroke.frames.frames, 0, COCO17.index(name), :2]
        assert length(stroke.pixels[:, stroke.motion.joints.index(name)] - seen).mean() < 6


@pytest.mark.parametrize(("number", "cause"), [(2, "is hit from the far end"), (3, "is not in its shots.csv")])
def test_a_shot_that_cannot_be_lifted_is_refused_with_those_that_can(number, cause):
    with pytest.raises(InputError, match=f"r2s{number} {cause}.*such as r2s1"):
        find_shot(SHOTS, 2, number)


def test_a_shot_takes_the_stretch_with_its_contact_and_needs_the_hips_in_the_picture(clip):
    poses, timeline = clip
    keypoints = poses.keypoints.copy()
    keypoints[62:69, 0, COCO17.index("left_hip"), 0] = -5
    stroke = lift_stroke(SHOTS[0], replace(poses, keypoints=keypoints), timeline, None)
    assert stroke.frames.frames[[0, -1]].tolist() == [69, 94]
    with pytest.raises(InputError, match=r"not seen whole.*around frame 65"):
        lift_stroke(replace(SHOTS[0], frame=65), replace(poses, keypoints=keypoints), timeline, None)
