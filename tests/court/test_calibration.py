"""Cameras from corners, their fit and their storage, against known cameras."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rallyflow.court import adjustment
from rallyflow.court.calibration import CORNERS, camera_from_corners, to_ground
from rallyflow.court.cameras import CourtCameras
from rallyflow.geometry.camera import Camera

VIEWS = {
    "broadcast": Camera.looking_at((0, -31, 10.5), (0, -2.5, 0), 1.2),
    "phone": Camera.looking_at((0.4, -18, 1.6), (0, 0, 0), 0.55),
    "corner": Camera.looking_at((9, -18, 3), (0, -3, 0), 0.7, roll=0.03),
    "side": Camera.looking_at((20, -1, 6), (0, 0, 0), 0.6),
}


@pytest.mark.parametrize("view", VIEWS)
def test_corners_give_the_camera_back(view):
    true = VIEWS[view]
    camera = camera_from_corners(true.project(CORNERS), 1280, 720)
    assert camera.position == pytest.approx(true.position, abs=0.05)
    assert camera.focal == pytest.approx(true.focal, rel=0.003)


@pytest.mark.parametrize(
    "corners",
    [
        *(view.project(CORNERS) + np.random.default_rng(0).normal(0, 3, (4, 2)) for view in VIEWS.values()),
        [(210, 610), (1070, 610), (860, 190), (420, 190)],
        [(110, 610), (970, 610), (760, 190), (320, 190)],
        [(500, 660), (777, 660), (777, 60), (500, 60)],
        [(100, 600), (1100, 600), (1000, 100), (200, 100)],
        [(100, 600), (1100, 600), (1100, 100), (100, 100)],
        [(500, 700), (600, 700), (600, 20), (500, 20)],
        [(100, 600), (900, 650), (1100, 150), (300, 100)],
        [(100, 700), (1200, 500), (700, 300), (350, 250)],
    ],
)
def test_the_ground_maps_as_by_the_corners_homography(corners):
    homography = cv2.getPerspectiveTransform(CORNERS[:, :2].astype(np.float32), np.array(corners, np.float32))
    places = np.random.default_rng(0).uniform(-1, 1, (20, 2)) * (6, 13)
    pixels = cv2.perspectiveTransform(places[None], homography)[0]
    camera = camera_from_corners(corners, 1280, 720)
    assert to_ground(camera, pixels) == pytest.approx(places, abs=0.01)
    assert camera.position[2] > 0


def test_the_sky_is_no_ground():
    assert np.isnan(to_ground(VIEWS["phone"], [(640, 10), (np.nan, np.nan)])).all()


@pytest.mark.parametrize("barrel", [-0.1, 0.6])
def test_the_jacobian_matches_finite_differences(barrel):
    camera = replace(VIEWS["corner"], distortion=adjustment.distortion_of(barrel))
    moved = [adjustment.stepped(camera, 1e-7 * step).project(CORNERS) for step in np.eye(adjustment.UNKNOWNS)]
    differences = np.dstack(moved - adjustment.project(camera, CORNERS)) / 1e-7
    assert adjustment.jacobian(camera, CORNERS) == pytest.approx(differences, abs=0.01)


def test_cameras_are_stored_and_tabulated(tmp_path):
    cameras = CourtCameras.unseen(3, 1280, 720, first_frame=10)
    cameras.put(1, VIEWS["broadcast"], 0.5)
    cameras.save(tmp_path / "court.npz")
    loaded = CourtCameras.load(tmp_path / "court.npz")
    assert [frame for frame in range(20) if loaded.at(frame)] == [11]
    assert loaded.pixel_error[1] == 0.5
    loaded.write_csv(tmp_path / "court.csv")
    header, empty, filled, _ = (tmp_path / "court.csv").read_text().splitlines()
    assert (header, empty) == ("frame,x1,y1,x2,y2,x3,y3,x4,y4", "10,,,,,,,,")
    assert np.array(filled.split(",")[1:], float) == pytest.approx(
        VIEWS["broadcast"].project(CORNERS).ravel(), abs=0.01
    )
