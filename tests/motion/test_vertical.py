"""The vertical of a camera's frame, and what is said where it cannot be told."""

import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.vectors import degrees_between
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.inspection.findings import Grade
from rallyflow.motion.reading import read_motion
from rallyflow.synthetic.faults import corrupt
from rallyflow.synthetic.motion import step_and_swing

WALKING = step_and_swing(steps=8)
STANDING = np.repeat(WALKING[:1], 100, axis=0)
LEGS = [4, 5, 7, 8, 10, 11]


def filmed(points, pitch, roll=0, heading=0, **cells):
    """The motion as read from a camera 1.5 m high and 5 m away, and the degrees by which its vertical is off."""
    turn = Rotation.from_euler("zxz", [heading, 90 + pitch, roll], degrees=True)
    position = Rotation.from_euler("z", -heading, degrees=True).apply([0, -5, 1.5])
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
        motion = read_motion((points - position) @ turn.as_matrix().T, fps=50, **cells)
    return motion, degrees_between(motion.from_file[2], turn.apply([0, 0, 1]))


def findings(motion):
    return [(each.kind, each.grade) for each in inspect_motion(motion, find_ground(motion)).findings]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.booleans(), st.floats(8, 35), st.floats(-5, 5), st.floats(0, 360))
def test_a_camera_frame_is_levelled_for_someone_who_walks_or_stands(walks, pitch, roll, heading):
    motion, error = filmed(WALKING if walks else STANDING, pitch, roll, heading)
    assert error < min(motion.tilt_doubt_deg, 3)
    assert findings(motion) == []


def test_a_lean_against_the_floor_is_still_found_in_a_camera_frame():
    walk = read_motion(WALKING, fps=50)
    leaning = {"positions": corrupt(walk, "lean").positions, "names": walk.joints}
    turn = Rotation.from_euler("x", 105, degrees=True).as_matrix()
    with pytest.warns(RallyflowWarning, match="was levelled"):
        motion = read_motion(leaning | {"positions": (leaning["positions"] - (0, -5, 1.5)) @ turn.T}, fps=50)
    assert "balance" in dict(findings(motion))


def test_someone_who_sits_before_a_camera_is_neither_laid_down_nor_blamed():
    sitting = STANDING.copy()
    sitting[:, LEGS, 0], sitting[:, LEGS, 2] = (sitting[:, :1, 2] - sitting[:, LEGS, 2]), sitting[:, :1, 2]
    for heading in (0, 90, 180, 270):
        motion, error = filmed(sitting - (0, 0, sitting[0, 0, 2] - 0.08), 12, heading=heading)
        assert error < 15 < motion.tilt_doubt_deg
        assert Grade.FAULT not in dict(findings(motion)).values()


def test_a_tilt_that_is_kept_as_declared_is_not_taken_for_a_lean():
    motion, error = filmed(STANDING, 25, up="-y")
    assert error == pytest.approx(25)
    assert Grade.FAULT not in dict(findings(motion)).values()


def test_a_walk_that_rises_is_not_levelled_since_the_body_is_not_square_to_that_slope():
    rising = WALKING + 0.09 * WALKING[:, :1, :1] * (0, 0, 1)
    motion = read_motion(rising, fps=50)
    np.testing.assert_array_equal(motion.from_file, np.eye(3))
    assert findings(motion)[0][0] == "drift"


def test_real_motion_capture_has_no_finding_in_any_cameras_frame(data):
    cameras = json.loads((data / "h36m" / "cameras.json").read_text())["S11"]
    for name in ("S11_Posing_1", "S11_Walking_1"):
        for camera in cameras.values():
            points = (np.load(data / "h36m" / "mocap" / f"{name}.npy") - np.ravel(camera["T"])) @ np.array(
                camera["R"]
            ).T
            with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
                assert findings(read_motion(points, fps=50)) == []
