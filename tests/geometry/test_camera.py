from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import degrees_between

LENSES = [(0.0,) * 5, (-0.2, 0.25, 1e-3, -2e-3, 0.0), (-0.1, 0.05, 0, 0, 0.01, 0.05, 0.01, 0.0)]
seeds = st.integers(0, 10_000)
lenses = st.sampled_from(LENSES)


def scene(seed, lens):
    """A camera in any pose, and (4, 5, 3) points in its view."""
    rng = np.random.default_rng(seed)
    camera = Camera(
        Rotation.random(rng=rng).as_matrix(), rng.normal(0, 5, 3), rng.uniform(500, 2000, 2), np.array([640, 360]), lens
    )
    local = np.dstack([rng.uniform(-0.4, 0.4, (4, 5, 2)), np.ones((4, 5))]) * rng.uniform(0.5, 30, (4, 5, 1))
    return camera, camera.position + local @ camera.rotation


@given(seeds, lenses)
def test_the_ray_through_a_points_pixel_meets_the_point(seed, lens):
    camera, points = scene(seed, lens)
    assert degrees_between(camera.rays(camera.project(points)), points - camera.position).max() < 1e-3


@given(seeds, lenses, st.sampled_from([1e-3, 100, 1000]))
def test_the_picture_is_the_same_in_any_unit(seed, lens, scale):
    camera, points = scene(seed, lens)
    scaled = replace(camera, position=camera.position * scale)
    np.testing.assert_allclose(scaled.project(points * scale), camera.project(points), atol=1e-6)


@given(seeds, lenses)
def test_a_point_behind_the_camera_or_a_missing_pixel_gives_nan_and_spoils_no_other(seed, lens):
    camera, points = scene(seed, lens)
    points[0] = 2 * camera.position - points[0]
    pixels = camera.project(points)
    for values in (pixels, camera.rays(pixels)):
        assert np.isnan(values[0]).all()
        assert np.isfinite(values[1:]).all()
    assert not camera.sees(pixels[0]).any()


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1, 2)])
def test_any_leading_shape_is_kept(lens, shape):
    camera, points = scene(0, lens)
    pixels = camera.project(np.broadcast_to(points[0, 0], (*shape, 3)))
    assert (pixels.shape, camera.rays(pixels).shape) == ((*shape, 2), (*shape, 3))


def test_distortion_follows_browns_formula():
    camera = Camera(np.eye(3), np.zeros(3), np.array([1000, 900]), np.array([500, 400]), (0.1, 0.2, 0.01, 0.02, 0.3))
    x, y, r2 = 0.3, 0.4, 0.25
    gain = 1 + 0.1 * r2 + 0.2 * r2**2 + 0.3 * r2**3
    u = x * gain + 2 * 0.01 * x * y + 0.02 * (r2 + 2 * x**2)
    v = y * gain + 0.01 * (r2 + 2 * y**2) + 2 * 0.02 * x * y
    np.testing.assert_allclose(camera.project([2 * x, 2 * y, 2]), [500 + 1000 * u, 400 + 900 * v])


@given(seeds, st.floats(-0.5, 0.5))
def test_a_camera_has_its_target_in_the_middle_and_is_rolled_as_told(seed, roll):
    position = np.random.default_rng(seed).uniform([-9, -30, 1], [9, -12, 9])
    camera = Camera.looking_at(position, (0, 0, 0), 1.2, 641, 361, roll)
    middle, above = camera.project([(0, 0, 0), (0, 0, 1)])
    right, down = above - middle
    assert (camera.width, camera.height) == (641, 361)
    np.testing.assert_allclose(middle, [320.5, 180.5])
    np.testing.assert_allclose(camera.rotation @ camera.rotation.T, np.eye(3), atol=1e-12)
    assert np.arctan2(-right, -down) == pytest.approx(roll, abs=1e-9)


def test_a_metre_looks_as_long_as_pixels_per_metre_says():
    camera = Camera.looking_at((0, -10, 1), (0, 0, 1), 1.0)
    left, right = camera.project([(0, 0, 1), (1, 0, 1)])
    assert right[0] - left[0] == pytest.approx(camera.pixels_per_metre((0, 0, 1))) == 128


def test_a_camera_cannot_look_straight_down():
    with pytest.raises(ValueError, match="straight up or down"):
        Camera.looking_at((0, 0, 10), (0, 0, 0), 1.0)


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280)])
def test_an_uncalibrated_camera_covers_53_degrees_along_its_longer_side(size):
    camera = Camera.uncalibrated(*size)
    half = np.eye(2)[np.argmax(size)] * 640
    assert degrees_between(*camera.rays([camera.centre - half, camera.centre + half])) == pytest.approx(53.1, abs=0.1)
