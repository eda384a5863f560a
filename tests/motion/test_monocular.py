"""Monocular 3D pose, given true poses and a true timeline."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.rotations import rotation_onto_z
from rallyflow.geometry.vectors import length
from rallyflow.motion.monocular import lift_near_player
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.video.timeline import Timeline

WIDTH = 480
HEIGHT = 270
FPS = 25
LOOKING_DOWN = Rotation.from_euler("x", 100, degrees=True).as_matrix()
CAMERA = Camera(LOOKING_DOWN, np.array([0, -6.0, 2]), np.full(2, WIDTH), np.array([WIDTH, HEIGHT]) / 2)


def film(walk, pan):
    """Poses and their timeline, from a camera whose picture moves `pan` pixels a frame."""
    joints = {name: walk.joint(name)[::2] for name in walk.joints} | {"nose": walk.joint("head")[::2]}
    joints |= {f"{side}_heel": joints[f"{side}_ankle"] - (0.05, 0, 0.05) for side in ("left", "right")}
    frames = np.arange(len(walk) // 2)
    points = np.zeros((len(frames), 33, 3))
    for name, indices in SKELETONS["blazepose33"].joints.items():
        points[:, list(indices)] = (joints[name] - joints["pelvis"])[:, None]
    crops = np.array([rotation_onto_z(CAMERA.rotation @ (pelvis - CAMERA.position)) for pelvis in joints["pelvis"]])
    world = points @ (crops @ CAMERA.rotation).swapaxes(1, 2)
    pixels = CAMERA.project(np.stack([joints.get(name, joints["head"]) for name in COCO17], axis=1))
    pixels[..., 0] -= pan * frames[:, None]
    boxes = np.c_[pixels.min(axis=1), pixels.max(axis=1)]

    camera_motion = np.tile(np.eye(3), (len(frames), 1, 1))
    camera_motion[:, 0, 2] = pan * frames
    never = np.zeros(len(frames), bool)
    poses = PlayerPoses(np.insert(pixels, 2, 1, axis=2)[:, None], boxes[:, None], 0, world[:, None])
    return poses, Timeline(frames / FPS, never, never, camera_motion, FPS, WIDTH, HEIGHT)


@pytest.fixture(autouse=True)
def _allow_the_standing_warning(_no_unexpected_warnings):
    warnings.filterwarnings("ignore", "This motion comes from one uncalibrated camera")


@pytest.fixture(scope="module")
def clip(walk):
    return film(walk, pan=0)


@pytest.mark.parametrize("pan", [0, 1], ids=["still", "panning"])
def test_true_poses_give_the_walk_on_a_floor_at_zero(pan, walk):
    found = lift_near_player(*film(walk, pan))
    start = walk.joint("pelvis")[0] * (1, 1, 0)
    assert (len(found), found.fps) == (100, FPS)
    assert np.mean([length(found.joint(name) + start - walk.joint(name)[::2]) for name in LIMB_JOINTS]) < 0.06


def test_start_and_end_are_in_the_seconds_of_the_video(clip):
    poses, timeline = clip
    later = PlayerPoses(poses.keypoints[10:], poses.boxes[10:], 10, poses.world[10:])
    found = lift_near_player(poses, timeline, 1.0, 3.0)
    assert len(found) == 50
    np.testing.assert_allclose(lift_near_player(later, timeline.between(0.2), 1.0, 3.0).positions, found.positions)


def test_a_span_outside_the_clip_is_refused(clip):
    poses, timeline = clip
    with pytest.raises(InputError, match=r"from 0 to 1 s, but its clip runs from 2\.00 to 3\.96 s"):
        lift_near_player(poses, timeline.between(2.0), end=1.0)


def test_a_cut_ends_the_stretch_even_if_the_player_stays_in_place(clip):
    poses, timeline = clip
    with pytest.warns(RallyflowWarning, match=r"Only 1\.2 to 4\.0 s|uncalibrated"):
        assert len(lift_near_player(poses, replace(timeline, is_cut=timeline.frames == 30))) == 70


def test_a_short_gap_is_filled_and_a_long_one_ends_the_stretch(clip):
    poses, timeline = clip
    world = poses.world.copy()
    world[20:35] = world[60:63] = np.nan
    with pytest.warns(RallyflowWarning, match=r"Only 1\.4 to 4\.0 s|uncalibrated") as caught:
        assert len(lift_near_player(replace(poses, world=world), timeline)) == 65
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda poses: replace(poses, world=None), "2D only"),
        (lambda poses: replace(poses, world=poses.world * np.nan), "never seen"),
        (lambda poses: replace(poses, keypoints=poses.keypoints + np.array([0, HEIGHT / 2, 0])), "feet included"),
    ],
)
def test_poses_that_give_no_motion_are_refused(change, message, clip):
    with pytest.raises(InputError, match=message):
        lift_near_player(change(clip[0]), clip[1])
