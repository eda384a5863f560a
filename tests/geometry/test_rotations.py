import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.geometry.rotations import (
    rotation_about,
    rotation_between,
    rotation_error,
    rotation_from_axes,
    rotation_onto_z,
)
from rallyflow.geometry.vectors import X_AXIS, Y_AXIS, Z_AXIS, degrees_between, direction, length, unit

seeds = st.integers(0, 10_000)


def test_a_quarter_turn_about_z_takes_x_to_y():
    np.testing.assert_allclose(rotation_about(Z_AXIS, np.pi / 2).apply(X_AXIS), Y_AXIS, atol=1e-12)
    np.testing.assert_allclose(rotation_about(Z_AXIS, np.radians([0, 90])).apply(X_AXIS), np.eye(3)[:2], atol=1e-12)


@given(seeds)
def test_the_rotation_between_two_directions_is_the_least_one(seed):
    start, end = unit(np.random.default_rng(seed).normal(size=(2, 5, 3)))
    rotation = rotation_between(start, end)
    np.testing.assert_allclose(rotation.apply(start), end, atol=1e-5)
    np.testing.assert_allclose(np.degrees(rotation.magnitude()), degrees_between(start, end), atol=1e-3)
    np.testing.assert_allclose(rotation_onto_z(3 * start[0]) @ start[0], Z_AXIS, atol=1e-5)


@given(seeds)
def test_a_rotation_is_found_from_two_of_its_axes(seed):
    rotation = Rotation.random(5, rng=seed)
    assert rotation_from_axes(y=rotation.apply([0, 2, 0.7]), z=rotation.apply([0, 0, 3])).approx_equal(rotation).all()


@given(seeds)
def test_the_rotation_error_is_scipys_for_either_sign_of_a_quaternion(seed):
    first, second = Rotation.random(5, rng=seed), Rotation.random(5, rng=seed + 1)
    for sign in (1, -1):
        found = rotation_error(first.as_quat(scalar_first=True), sign * second.as_quat(scalar_first=True))
        np.testing.assert_allclose(found, (first.inv() * second).as_rotvec(), atol=1e-9)


def test_a_vector_of_no_length_has_no_unit_but_some_direction():
    assert not unit(np.zeros(3)).any()
    np.testing.assert_allclose(length(direction(np.zeros(3))), 1)
