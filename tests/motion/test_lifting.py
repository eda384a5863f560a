"""One camera's 2D poses, lifted and placed in its world. The lifter has never seen the demo's walk."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.files import read_json
from rallyflow.geometry.vectors import Z_AXIS, degrees_between, length, unit
from rallyflow.motion.accuracy import corrected_errors, pose_errors
from rallyflow.motion.anatomy import plumb_line, stature
from rallyflow.motion.calibrated import check_views, motion_from_views
from rallyflow.motion.contacts import foot_skate_pct
from rallyflow.motion.coordinates import UP_AXES
from rallyflow.motion.lifting import fit, ground
from rallyflow.motion.lifting.least_squares import AXES, Equations, along, bend, solve
from rallyflow.motion.lifting.windows import FPS, FRAMES, JOINTS, Windows
from rallyflow.motion.motion import ON_THE_FLOOR, PLANTED_FEET, Motion
from rallyflow.motion.reading import read_motion
from rallyflow.skeletons.joints import bones

LEGS = [1, 4, 7, 2, 5, 8]
LEFT_WRIST = 20
seeds = st.integers(0, 1000)


@pytest.fixture(scope="module")
def pixels(rig, points):
    return rig[0].project(points) + np.random.default_rng(0).normal(0, 2, (*points.shape[:2], 2))


@pytest.fixture(scope="module")
def lifted(rig, save, save_cameras):
    def lift(poses, camera=rig[0], unit=1.0, **cells):
        return motion_from_views(save({"poses": poses}), save_cameras([camera], unit), **{"fps": 50} | cells)

    return lift


@pytest.fixture(scope="module")
def found(lifted, pixels):
    return lifted(pixels)


def test_one_view_gives_the_walk_in_the_world(found, walk):
    errors = pose_errors(found, walk)
    assert (len(found), found.fps, found.assumed) == (200, 50, (PLANTED_FEET, ON_THE_FLOOR))
    assert errors["mpjpe_mm"] < 50
    assert errors["mpjpe_g_mm"] < 200  # 4% of the way to the camera.


def test_its_bones_are_fixed_and_its_feet_are_planted(found, walk):
    assert max(length(found.joint(end) - found.joint(start)).std() for start, end in bones(found.joints)) < 0.003
    assert foot_skate_pct(found, walk) < 6


def test_the_same_view_gives_the_same_bytes(found, lifted, pixels):
    assert lifted(pixels).positions.tobytes() == found.positions.tobytes()


def test_the_worlds_unit_and_up_axis_and_the_scale_of_confidence_do_not_matter(found, lifted, pixels, rig):
    turn = UP_AXES["y"]
    camera = replace(rig[0], rotation=rig[0].rotation @ turn, position=rig[0].position @ turn)
    other = lifted(np.insert(pixels, 2, 0.6, axis=2), camera, unit=0.001)
    np.testing.assert_allclose(other.positions, found.positions, atol=1e-3)


def test_the_floor_tells_a_child_from_an_adult(lifted, rig, points, walk):
    assert stature(lifted(rig[0].project(0.75 * points))) == pytest.approx(0.75 * stature(walk), rel=0.05)


def test_start_and_end_choose_the_frames(found, lifted, pixels):
    part = lifted(pixels, start=1.0, end=1.5)
    assert (len(part), part.start_s) == (25, 1.0)
    assert length(part.positions - found.positions[50:75]).mean() < 0.1


def test_swapped_legs_and_hidden_joints_are_overcome(found, lifted, pixels):
    faulty = pixels.copy()
    faulty[60:66, LEGS] = faulty[60:66, np.roll(LEGS, 3)]
    faulty[100:130, LEFT_WRIST] = faulty[150:156] = np.nan
    assert length(lifted(faulty).positions - found.positions).mean() < 0.02


def test_a_joint_that_is_long_unseen_is_named(lifted, pixels):
    with pytest.warns(RallyflowWarning, match="guessed by the lifter: left_wrist"):
        lifted(np.where(np.arange(22)[:, None] == LEFT_WRIST, np.nan, pixels))


def test_x_and_y_in_the_wrong_order_are_reported(lifted, pixels):
    with pytest.warns(RallyflowWarning) as caught:
        lifted(pixels[..., ::-1])
    assert "not upright in the picture" in str(caught[0].message)


def test_a_camera_with_no_world_is_levelled_and_says_so(lifted, pixels, rig):
    with pytest.warns(RallyflowWarning) as caught:
        found = lifted(pixels, replace(rig[0], rotation=np.eye(3), position=np.zeros(3)))
    assert ["levelled" in str(caught[0].message), "1.72 m tall" in str(caught[1].message)] == [True, True]
    assert degrees_between(plumb_line(found).mean(axis=0), Z_AXIS) < 5


def test_pieces_give_what_one_solution_does(found, lifted, pixels, monkeypatch):
    monkeypatch.setattr(fit, "PIECE", 70)
    assert 0 < length(lifted(pixels).positions - found.positions).max() < 0.01


@pytest.mark.parametrize(
    ("change", "cells", "message"),
    [
        (lambda pixels: pixels / 1000, {}, "in pixels"),
        (lambda pixels: pixels * np.nan, {}, "missing in frames 0 to 199"),
        (lambda pixels: np.insert(pixels, [40] * 20, 0, axis=0), {}, "missing in frames 40 to 59"),
        (lambda pixels: np.roll(pixels, 5, axis=1), {}, "Set skeleton"),
        (lambda pixels: pixels, {"units": "feet"}, "no unit 'feet'"),
        (lambda pixels: pixels, {"up": "y"}, "Set up to z"),
    ],
)
def test_the_check_refuses_a_bad_view(change, cells, message, pixels, rig, save, save_cameras):
    with pytest.raises(InputError, match=message):
        check_views(save({"poses": change(pixels)}), save_cameras(rig[:1]), fps=50, **cells)


def test_a_simulation_is_scored_on_the_joints_of_its_estimate(found, walk):
    shifts = np.where(np.isin(walk.joints, found.joints), 0.1, 5)[:, None] * Z_AXIS
    errors = corrected_errors(Motion(walk.joints, walk.positions + shifts, walk.fps), found, walk)
    expected = {"corrected_mpjpe_mm": 0, "corrected_mpjpe_g_mm": 100, "corrected_pa_mpjpe_mm": 0}
    assert errors == pytest.approx(expected, abs=1e-6)


@settings(max_examples=10)
@given(seed=seeds)
def test_a_window_decodes_what_it_encodes_and_ignores_the_cameras_bearing(seed):
    rng = np.random.default_rng(seed)
    joints = rng.normal(0, 0.4, (1, FRAMES, JOINTS, 3)) + np.array([5, *rng.normal(size=2)])
    rest = rng.random((1, FRAMES, JOINTS)), Z_AXIS[None], np.array([True])
    view = Windows.of(unit(joints), *rest)
    np.testing.assert_allclose(view.decode(view.encode(joints)), joints / length(joints[:, :, :1], True), atol=1e-5)
    turned = unit(joints)[..., [1, 0, 2]] * (-1, 1, 1)
    np.testing.assert_allclose(Windows.of(turned, *rest).features, view.features, atol=1e-4)


@given(seed=seeds)
def test_the_banded_solution_is_that_of_least_squares(seed):
    rng, frames, equations, dense, targets = np.random.default_rng(seed), 5, [], [], []
    for reach in (1, 2, 3):
        rows = rng.normal(size=(reach, frames - reach + 1, 7, 2, 3))
        target, sigma = rng.normal(size=rows.shape[1:3]), rng.uniform(0.5, 2, rows.shape[1:3])
        equations.append(Equations(tuple(rows), target, sigma))
        for run, index in np.ndindex(target.shape):
            dense.append(np.pad(rows[:, run, index].ravel(), (6 * run, 6 * (frames - reach - run))) / sigma[run, index])
            targets.append(target[run, index] / sigma[run, index])
    np.testing.assert_allclose(solve(equations, frames, 2).ravel(), np.linalg.lstsq(dense, targets)[0], atol=1e-8)


def settle(joints, planted):
    """The joints, moved as little as lets their feet carry them."""
    feet = ground.Feet(np.full((len(joints), 2), planted), np.zeros((len(joints), 2)), np.ones((len(joints), 1)))
    near = Equations((along(np.eye(JOINTS), AXES),), joints.reshape(len(joints), -1), 1.0)
    smooth = Equations(bend(along(np.eye(JOINTS), AXES[:, :2])), 0, 1e-3)
    return solve([near, smooth, *ground.carried_by_the_feet(joints, feet)], len(joints), JOINTS)


def test_a_body_with_no_foot_down_falls_freely(walk):
    mass = ground.MASS @ settle(np.repeat(walk.positions[:1, :JOINTS], 10, axis=0), planted=0.0)
    np.testing.assert_allclose(np.diff(mass[:, 0], 2, axis=0) * FPS**2, [[0, 0, -9.81]] * 8, atol=0.1)


def test_a_leaning_body_is_brought_over_its_feet_and_an_upright_one_is_left(walk):
    upright = np.repeat(walk.positions[:1, :JOINTS], 25, axis=0)
    leaning = upright + upright[..., 2:] * (0.3, 0, 0)
    assert length(settle(upright, 1.0) - upright).max() < 0.02
    reach = [(ground.MASS - ground.FEET.mean(axis=0)) @ each[12] for each in (leaning, settle(leaning, 1.0))]
    assert reach[0][0, 0] > 0.25 > 0.1 > reach[1][0, 0] > 0


def test_a_walk_of_human36m_from_one_camera(data, save):
    h36m = data / "h36m"
    views = np.load(h36m / "detections2d/S11_Walking_1.npz")
    view = save({"poses": views["poses"][:1], "cameras": views["cameras"][:1]})
    cameras = save(json.dumps(read_json(h36m / "cameras.json")["S11"]), "cameras.json")
    truth = read_motion(h36m / "mocap/S11_Walking_1.npy", fps=50)
    errors = pose_errors(motion_from_views(view, cameras, fps=50), truth)
    assert errors["mpjpe_mm"] < 45
    assert errors["mpjpe_g_mm"] < 70
