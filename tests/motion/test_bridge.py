"""The bridge, given true poses, in a video of a textured wall."""

import warnings
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length, rotation_onto_z
from rallyflow.motion.bridge import motion_from_video
from rallyflow.motion.skeletons import LIMB_JOINTS, SKELETONS
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO17
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

WIDTH, HEIGHT, FPS = 480, 270, 25
LOOKING_DOWN = Rotation.from_euler("x", 100, degrees=True).as_matrix()
CAMERA = Camera(LOOKING_DOWN, np.array([0, -6.0, 2]), np.full(2, WIDTH), np.array([WIDTH, HEIGHT]) / 2)


def film(folder, walk, pan):
    """A video and its poses, from a camera whose picture moves `pan` pixels a frame."""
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

    wall = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 50, 3), np.uint8), (WIDTH + 200, HEIGHT))
    write_video(folder / "clip.mp4", ((i / FPS, wall[:, pan * i : pan * i + WIDTH].copy()) for i in frames), FPS)
    poses = PlayerPoses(np.insert(pixels, 2, 1, axis=2)[:, None], boxes[:, None], 0, world[:, None])
    return open_video(folder / "clip.mp4"), poses


@pytest.fixture(autouse=True)
def _allow_the_standing_warning(_no_unexpected_warnings):
    warnings.filterwarnings("ignore", "This motion comes from one uncalibrated camera")


@pytest.fixture(scope="module")
def clip(tmp_path_factory, walk):
    return film(tmp_path_factory.mktemp("clip"), walk, pan=0)


@pytest.mark.parametrize("pan", [0, 1], ids=["still", "panning"])
def test_true_poses_give_the_walk_on_a_floor_at_zero(pan, walk, tmp_path):
    found = motion_from_video(*film(tmp_path, walk, pan))
    start = walk.joint("pelvis")[0] * (1, 1, 0)
    assert (len(found), found.fps) == (100, FPS)
    assert np.mean([length(found.joint(name) + start - walk.joint(name)[::2]) for name in LIMB_JOINTS]) < 0.06


def test_start_and_end_are_in_the_seconds_of_the_video(clip):
    video, poses = clip
    later = PlayerPoses(poses.keypoints[10:], poses.boxes[10:], 10, poses.world[10:])
    span = replace(video, start=1.0, end=3.0)
    assert len(motion_from_video(span, poses)) == 50
    np.testing.assert_allclose(motion_from_video(span, later).positions, motion_from_video(span, poses).positions)


def test_a_short_gap_is_bridged_and_a_long_one_ends_the_stretch(clip):
    video, poses = clip
    world = poses.world.copy()
    world[20:35] = world[60:63] = np.nan
    with pytest.warns(RallyflowWarning, match=r"Only 1\.4 to 4\.0 s|uncalibrated") as caught:
        assert len(motion_from_video(video, replace(poses, world=world))) == 65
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
        motion_from_video(clip[0], change(clip[1]))
