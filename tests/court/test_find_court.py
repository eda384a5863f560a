"""Courts painted through known cameras, and pictures that have none."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rallyflow.court.adjustment import barrel_of, distortion_of
from rallyflow.court.calibration import CORNERS
from rallyflow.court.find import corners_in_file, corners_of, find_court
from rallyflow.court.markings import GRID
from rallyflow.errors import InputError
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.scenery import paint_court, paint_net
from rallyflow.video.writer import write_video

VIEWS = {
    "broadcast": Camera.looking_at((0, -31, 10.5), (0, -2.5, 0), 1.2),
    "phone, corners out of the picture": Camera.looking_at((0.7, -17, 1.8), (0, 0, 0), 0.8),
    "corner": Camera.looking_at((8, -17, 3), (0, -3, 0), 0.6),
    "side": Camera.looking_at((-20, -5, 7), (0, -1, 0), 0.6),
    "drone": Camera.looking_at((12, -14, 32), (0, 0, 0), 0.75),
}


def painted(camera):
    image = paint_court(camera).copy()
    paint_net(image, camera)
    return image


def miss(found, camera):
    """The mean pixels between the two over the court in view."""
    shown = GRID[camera.sees(camera.project(GRID))]
    return np.linalg.norm(found.project(shown) - camera.project(shown), axis=1).mean()


@pytest.mark.parametrize("view", VIEWS)
def test_the_camera_is_found_from_any_side(view):
    camera = VIEWS[view]
    found = find_court(painted(camera))
    assert miss(found, camera) < (2 if camera.position[2] < 2 else 1)  # The painter's lines lie 3 cm too far out.
    assert found.focal[0] == pytest.approx(camera.focal[0], rel=0.03)
    assert found.position == pytest.approx(camera.position, abs=0.03 * np.linalg.norm(camera.position))


@pytest.mark.parametrize("left", [0, 1150])
def test_a_picture_cut_from_the_side_of_a_wider_one_has_the_right_court(left):
    side = 1 if left else -1
    wide = Camera.looking_at((10 * side, -30, 11), (-9 * side, -5, 0), 0.62, 2300, 620)
    cut = replace(wide, centre=wide.centre - (left, 0))
    found = find_court(np.ascontiguousarray(painted(wide)[:, left : left + 1150]))
    assert found.project(CORNERS) == pytest.approx(cut.project(CORNERS), abs=4)


def test_a_court_whose_service_lines_are_elsewhere_is_not_taken(monkeypatch):
    monkeypatch.setattr("rallyflow.synthetic.scenery.SERVICE_LINE", 8.0)
    assert find_court(painted(Camera.looking_at((10, -24, 10), (0, -2, 0), 0.9))) is None


@pytest.mark.parametrize("behind_the_net", [0.01, -0.01])
def test_a_camera_on_the_net_post_sees_one_half(behind_the_net):
    camera = Camera.looking_at((6.39, -behind_the_net, 1.1), (0, 6.1, 0.1), 0.42, 2560, 1440)
    found = find_court(cv2.resize(paint_court(camera), (1280, 720), interpolation=cv2.INTER_AREA))
    baseline = camera.project(CORNERS[2:]) / 2
    assert np.linalg.norm(corners_of(found, 1280, 720)[:, None] - baseline, axis=2).min(axis=0).max() < 5


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("court_from_a_raised_corner.jpg", [(3, 371), (574, 566), (875, 192), (486, 125)]),
        ("net_post_low.jpg", [(1123, 369), (655, 337)]),
    ],
)
def test_reported_pictures(data, name, corners):
    found = corners_in_file(data / "reported" / name)
    assert np.linalg.norm(found[:, None] - corners, axis=2).min(axis=0).max() < 4


def test_a_wide_lens_is_measured():
    straight = Camera.looking_at((0.5, -17, 3), (0, -4, 0), 0.45)
    bent = Camera(straight.rotation, straight.position, straight.focal, straight.centre, distortion_of(0.5))
    pixels = np.dstack(np.meshgrid(np.arange(1280.0), np.arange(720.0)))
    source = straight.project(bent.position + bent.rays(pixels)).astype(np.float32)
    found = find_court(cv2.remap(painted(straight), source, None, cv2.INTER_LINEAR))
    assert miss(found, bent) < 1
    assert barrel_of(found) == pytest.approx(0.5, abs=0.1)


def test_a_shadow_noise_and_worn_lines_do_not_move_it():
    camera, rng = VIEWS["broadcast"], np.random.default_rng(0)
    image = painted(camera).astype(float)
    for x, y in rng.integers((250, 150), (1000, 600), (25, 2)):
        image[y : y + 30, x : x + 30] = image[400, 560]
    image[:, :600] *= 0.45
    assert miss(find_court((image + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)), camera) < 1


@pytest.mark.parametrize("name", ["black", "noise", "tiles", "one pixel"])
def test_no_court_is_made_up(name):
    image = np.zeros((1, 1, 3) if name == "one pixel" else (360, 640, 3), np.uint8)
    if name == "noise":
        image[:] = np.random.default_rng(0).integers(0, 256, image.shape)
    if name == "tiles":
        image[::23] = image[:, ::31] = 255
    assert find_court(image) is None


def test_a_picture_and_a_videos_first_usable_frame_give_the_corners_in_order(tmp_path):
    camera = VIEWS["corner"]
    cv2.imwrite(str(tmp_path / "court.png"), painted(camera)[..., ::-1])
    images = [np.zeros((720, 1280, 3), np.uint8)] * 5 + [painted(camera)] * 6
    write_video(tmp_path / "court.mp4", ((index / 10, image) for index, image in enumerate(images)), 10, 15)
    for name in ("court.png", "court.mp4"):
        assert corners_in_file(tmp_path / name) == pytest.approx(camera.project(CORNERS), abs=4)


def test_a_damaged_picture_is_named_as_one(tmp_path):
    (tmp_path / "court.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    with pytest.raises(InputError, match="damaged picture"):
        corners_in_file(tmp_path / "court.png")


def test_real_close_ups_have_no_court(data):
    assert [path.name for path in sorted(data.glob("courts/none/*"))[::4] if corners_in_file(path) is not None] == []
