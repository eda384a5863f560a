import warnings
from dataclasses import replace

import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import CORE_JOINTS


def test_a_shift_is_a_global_error_only(walk):
    shifted = replace(walk, positions=walk.positions + np.array([0.03, 0.04, 0]))
    assert {key: error for key, error in pose_errors(shifted, walk).items() if error > 1e-6} == pytest.approx(
        {"mpjpe_g_mm": 50}
    )


def test_only_shared_joints_count(walk):
    positions = walk.positions[:, : len(CORE_JOINTS)].copy()
    positions[:, CORE_JOINTS.index("left_wrist"), 2] += 0.15
    errors = pose_errors(Motion(CORE_JOINTS, positions, 50), walk)
    assert (errors["mpjpe_mm"], errors["mpjpe_g_mm"]) == pytest.approx((10, 10))


def test_motions_are_compared_in_time_not_by_frame(walk):
    assert pose_errors(Motion(walk.joints, walk.positions[::2], 25), walk)["mpjpe_g_mm"] == pytest.approx(0, abs=1e-9)
    with pytest.warns(RallyflowWarning, match="its reference 2.00 s"):
        assert pose_errors(walk, replace(walk, positions=walk.positions[:100]))["mpjpe_g_mm"] == pytest.approx(0)


def part_of(motion, first, stop=None, step=1):
    start_s = motion.start_s + first / motion.fps
    return replace(motion, positions=motion.positions[first:stop:step], fps=motion.fps / step, start_s=start_s)


def largest_error(estimate, truth):
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # They differ in length.
        return max(pose_errors(estimate, truth).values())


@pytest.mark.parametrize(("first", "stop", "step"), [(30, None, 1), (31, 120, 2), (2, None, 1)])
def test_a_part_of_a_motion_is_compared_at_its_own_time(walk, first, stop, step):
    assert largest_error(part_of(walk, first, stop, step), walk) < 1e-6
    assert largest_error(walk, part_of(walk, first, stop)) < 1e-6


@pytest.mark.parametrize(("start_s", "stop"), [(0.02, None), (3.33, None), (3.33, 100), (0.5, -3)])
def test_motions_on_unrelated_clocks_are_compared_from_their_first_frames(walk, start_s, stop):
    captured = replace(part_of(walk, 0, stop), start_s=start_s)
    assert largest_error(walk, captured) < 1e-6
    assert largest_error(captured, walk) < 1e-6


@pytest.mark.parametrize("units", [1, 0.001])
def test_ten_centimetres_at_five_metres_are_twenty_pixels(units, walk, save_cameras):
    looking_along_y = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    camera = Camera(looking_along_y, np.array([0, -5.0, 1]), np.full(2, 1000.0), np.full(2, 500.0))
    flat = replace(walk, positions=walk.positions * (1, 0, 1))
    shifted = replace(flat, positions=flat.positions + np.array([0.1, 0, 0]))
    assert pose_errors(shifted, flat, save_cameras([camera], units))["mpjpe_2d_px"] == pytest.approx(20)
