"""Cameras, triangulation, and the placing of camera-relative poses."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.calibrated import check_views, motion_from_views
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.rays import Rays
from rallyflow.motion.triangulation import ransac

LEFT_LEG = [1, 4, 7, 10]
RIGHT_LEG = [2, 5, 8, 11]
places = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)


def film(rig, points, noise=0.0):
    pixels = np.stack([camera.project(points) for camera in rig])
    return pixels + np.random.default_rng(0).normal(0, noise, pixels.shape)


def errors(found, walk):
    return length(found.positions - walk.positions)


@pytest.fixture
def triangulated(rig, save, save_cameras):
    return lambda pixels, **cells: motion_from_views(
        save({"poses": pixels}), save_cameras(rig[: len(pixels)]), **{"fps": 50} | cells
    )


@given(point=places)
def test_projection_agrees_with_opencv_and_rays_undo_it(point, rig):
    camera = rig[0]
    matrix = np.array([[camera.focal[0], 0, camera.centre[0]], [0, camera.focal[1], camera.centre[1]], [0, 0, 1]])
    lens = np.array(camera.distortion)
    shift = -camera.rotation @ camera.position
    expected = cv2.projectPoints(point[None], cv2.Rodrigues(camera.rotation)[0], shift, matrix, lens)[0].ravel()
    np.testing.assert_allclose(camera.project(point), expected, atol=1e-6)
    np.testing.assert_allclose(camera.rays(expected), unit(point - camera.position), atol=1e-7)


def test_opencv_calibrations_are_read(save):
    fields = {"R": np.eye(3).tolist(), "t": [0, 0, 5], "K": [[900, 0, 640], [0, 910, 360], [0, 0, 1]]}
    camera = read_rigs(save(json.dumps({"a": fields | {"dist": [1, 2, 3, 4, 5]}}), "cameras.json"))[""]["a"]
    assert (*camera.position, *camera.focal, *camera.centre) == (0, 0, -5, 900, 910, 640, 360)
    assert camera.distortion == (1, 2, 3, 4, 5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"R": [[2, 0, 0], [0, 1, 0], [0, 0, 1]]}, "not a rotation"),
        ({"T": [1, 2]}, "'T' is not 3 numbers"),
        ({"f": "wide"}, "'f' is not 1 or 2 numbers"),
        ({"f": 0}, "focal length is 0"),
    ],
)
def test_a_bad_camera_is_named(change, message, save):
    fields = {"R": np.eye(3).tolist(), "T": [0, 0, 5], "f": 900, "c": [640, 360]}
    with pytest.raises(InputError, match=f"camera left: .*{message}"):
        read_rigs(save(json.dumps({"left": fields | change}), "cameras.json"))


@given(seed=st.integers(0, 1000))
def test_the_banded_path_is_the_least_squares_solution(seed):
    random = np.random.default_rng(seed)
    origins, directions = random.normal(size=(3, 1, 1, 3)), unit(random.normal(size=(3, 6, 1, 3)))
    weights, stiffness = random.uniform(0.1, 1, (3, 6, 1)), random.uniform(0, 9, (4, 1))
    rows, targets = [np.kron(np.sqrt(stiffness) * np.diff(np.eye(6), 2, axis=0), np.eye(3))], [np.zeros(12)]
    for ray, frame in np.ndindex(3, 6):
        across = np.sqrt(weights[ray, frame]) * (np.eye(3) - directions[ray, frame].T @ directions[ray, frame])
        rows.append(np.kron(np.eye(6)[frame], across))
        targets.append(across @ origins[ray, 0, 0])
    expected = np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]
    np.testing.assert_allclose(Rays(origins, directions).smooth_path(weights, stiffness).ravel(), expected, atol=1e-6)


@given(point=places, liar=st.integers(0, 3))
def test_ransac_ignores_one_wrong_view(point, liar, rig):
    pixels = film(rig, point[None, None])
    pixels[liar] += 150
    np.testing.assert_allclose(ransac(Rays.from_cameras(rig, pixels), 0.05, seed=0)[0, 0], point, atol=1e-5)


@pytest.mark.parametrize("cameras", [2, 4])
def test_clean_views_give_the_motion_back(cameras, triangulated, rig, points, walk):
    assert errors(triangulated(film(rig[:cameras], points)), walk).mean() < 0.003


def test_noise_outliers_swaps_and_hidden_joints_are_overcome(triangulated, rig, points, walk):
    pixels, random = film(rig, points, noise=3), np.random.default_rng(1)
    wild = random.random(pixels.shape[:3]) < 0.05
    pixels[wild] += random.normal(0, 100, (wild.sum(), 2))
    pixels[0, 40:90, LEFT_LEG + RIGHT_LEG] = pixels[0, 40:90, RIGHT_LEG + LEFT_LEG]
    pixels[1, 40:90, 7] = np.nan
    pixels[2, 120:] = 0
    missed = errors(triangulated(pixels), walk)
    assert missed.mean() < 0.01
    assert missed.max() < 0.05


def test_a_swing_of_20_metres_a_second_keeps_its_arc(triangulated, rig, points):
    swung = np.repeat(points[:1], 100, axis=0)
    angle = np.pi * (1 + np.tanh(12 * np.linspace(-1, 1, 100)))
    arm = np.c_[np.sin(angle), np.full(100, -0.2), -np.cos(angle)]
    swung[:, 19], swung[:, 21] = swung[:, 17] + 0.28 * arm, swung[:, 17] + 0.53 * arm
    assert length(triangulated(film(rig, swung, noise=2)).joint("right_wrist") - swung[:, 21]).max() < 0.05


def test_a_joint_that_only_one_camera_sees_is_named(triangulated, rig, points):
    pixels = film(rig[:2], points)
    pixels[0, 100:150, 20] = np.nan
    with pytest.raises(InputError, match="left_wrist in frames 100 to 149"):
        triangulated(pixels)


def test_views_out_of_step_are_reported(triangulated, rig, points):
    pixels = film(rig, points)
    pixels[:2] = np.roll(pixels[:2], 60, axis=1)
    with pytest.warns(RallyflowWarning, match="in step"):
        triangulated(pixels)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (lambda pixels: {"poses": pixels, "cameras": [0, 1, 2, 9]}, "Use the same ids in both"),
        (lambda pixels: {"poses": pixels, "cameras": [0, 1]}, "4 views, but 2"),
        (lambda pixels: {"poses": pixels / 1000}, "in pixels"),
        (lambda pixels: {"poses": pixels * np.nan}, "views that overlap"),
        (lambda pixels: {"keypoints": pixels}, "named 'poses'"),
        (lambda pixels: {"poses": pixels[:, :, :19]}, "19 joints"),
    ],
)
def test_the_check_refuses_bad_views(arrays, message, rig, points, save, save_cameras):
    with pytest.raises(InputError, match=message):
        check_views(save(arrays(film(rig, points))), save_cameras(rig), fps=50, end=None)


def test_ids_decide_which_camera_a_view_is(rig, points, walk, save, save_cameras):
    views = save({"poses": film(rig, points)[[3, 0]], "cameras": [3, 0], "fps": 50})
    assert errors(motion_from_views(views, save_cameras(rig, units=0.001)), walk).mean() < 0.003


@pytest.mark.parametrize("units", [1, 0.001])
@pytest.mark.parametrize("cameras", [[2], [0, 1, 2, 3]])
def test_camera_relative_poses_get_their_global_position(cameras, units, rig, points, walk, save, save_cameras):
    relative = (points - points[:, :1]) @ rig[2].rotation.T
    views = save({"poses": film(rig, points, noise=2)[cameras], "cameras": cameras})
    found = motion_from_views(views, save_cameras(rig, units), save(relative), fps=50)
    assert errors(found, walk).mean() < 0.015


def test_poses_that_the_camera_did_not_see_are_refused(rig, points, save, save_cameras):
    with pytest.raises(InputError, match="do not project onto"):
        motion_from_views(save({"poses": film(rig[:1], points)}), save_cameras(rig[:1]), save(points), fps=50)
