"""The camera that sees the court's corners at given pixels, and the ground that it sees at any other."""

import itertools
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rallyflow.court.adjustment import BARREL, FOCAL_SD, Belief, Observations, adjust, distortion_of
from rallyflow.geometry.camera import Camera
from rallyflow.tennis import DOUBLES_CORNERS

CORNERS = np.pad(DOUBLES_CORNERS, ((0, 0), (0, 1)))
"""(4, 3) the corners of the doubles court, in metres."""
FOCAL_FACTORS = np.geomspace(1 / 6, 12, 60)
"""The focal lengths that are tried before a camera is fitted, as multiples of the guessed one."""
SKEW_SD = 0.005
"""Standard deviation of the skew of the court's axes, seen through the true lens with corners that are a pixel off."""
CORNER_SDS = (1.0, 0.01)
"""The court corners' standard deviation in pixels, in successive camera fits. It shrinks, to keep the lens ordinary."""
ROUNDS = 60
MAX_MISS = 2e-4
"""The most by which a fitted camera may miss a court corner, as a share of the court's size in the picture."""
CENTRE_SHIFTS = np.outer((-1, 1), np.geomspace(1e-3, 1e5, 33)).ravel()
"""Principal points to try where no ordinary lens fits: offsets from the corners' middle, in units of their extent."""
LEAST_PERSPECTIVE = 1e-5
"""The least perspective of a homography: the share by which the ground's distance from the camera grows in a metre."""


def camera_from_corners(corners: ArrayLike, width: int, height: int) -> Camera:
    """The camera, in court coordinates, that sees the doubles corners at these (4, 2) pixels.

    It maps the ground as the corners' homography does. That has one degree of freedom more than an ordinary camera,
    so the principal point gives way a little: take the picture's size from the video, and not from the camera. Where
    the corners do not tell the focal length, as from straight above, it is `Camera.uncalibrated`'s.
    """
    pixels = np.array(corners, float)
    homography = cv2.getPerspectiveTransform(np.array(DOUBLES_CORNERS, np.float32), pixels.astype(np.float32))
    prior = Belief.any_camera(width, height)
    prior.information[BARREL, BARREL] = 1e18  # Four points say nothing of the lens's distortion.
    camera = camera_from_homography(homography, prior.camera)
    for sd in CORNER_SDS:
        camera = adjust(camera, Observations.of_points(CORNERS, pixels, sd), prior, ROUNDS).camera
    if not np.abs(camera.project(CORNERS) - pixels).max() < MAX_MISS * np.ptp(pixels, axis=0).min():
        lens = replace(prior.camera, focal=np.full(2, np.ptp(pixels, axis=0).max()), centre=pixels.mean(axis=0))
        camera = _exact_camera(homography, lens) or camera
    return replace(camera, distortion=distortion_of(0))


def _exact_camera(homography: np.ndarray, lens: Camera) -> Camera | None:
    """A camera for court corners that no ordinary lens gives, as in a diagram or a stretched picture.

    For each principal point, the two focal lengths that make the court's axes square and equal solve a linear system.
    """
    # With no perspective the camera is infinitely far away, so the ground's horizon is brought a little nearer.
    if np.abs(homography[2, :2]).max() < LEAST_PERSPECTIVE * abs(homography[2, 2]):
        homography = homography.copy()
        homography[2, :2] = LEAST_PERSPECTIVE * homography[2, 2] * np.array([0.1, 1])
    best, least = None, np.inf
    for shift in itertools.product(CENTRE_SHIFTS, repeat=2):
        centre = lens.centre + lens.focal * shift
        (x1, x2), (y1, y2) = homography[:2, :2] - np.outer(centre, homography[2, :2])
        w1, w2 = homography[2, :2]
        system = np.array([[x1 * x2, y1 * y2], [x1**2 - x2**2, y1**2 - y2**2]])
        squares = np.linalg.solve(system, [-w1 * w2, w2**2 - w1**2]) if np.linalg.det(system) else np.zeros(2)
        if (squares > 0).all() and (
            oddness := np.hypot(shift[0], shift[1]) + abs(np.log(squares[0] / squares[1]))
        ) < least:
            best, least = replace(lens, focal=squares**-0.5, centre=centre), oddness
    return camera_from_homography(homography, best, np.ones(1)) if best else None


def camera_from_homography(homography: np.ndarray, lens: Camera, factors: np.ndarray = FOCAL_FACTORS) -> Camera:
    """An approximate camera above the ground with this homography from metres to pixels.

    `lens` guesses the intrinsics.
    """
    homography = homography * -np.sign(np.linalg.det(homography))
    scales = np.pad(np.outer(factors, [1, 1]), ((0, 0), (0, 1)), constant_values=1)
    poses = np.linalg.solve(lens.matrix, homography) / scales[:, :, None]
    left, sizes, right = np.linalg.svd(poses[:, :, :2], full_matrices=False)
    skew = np.log(sizes[:, 0] / sizes[:, 1])
    best = np.argmin((skew / SKEW_SD) ** 2 + (np.log(factors) / FOCAL_SD) ** 2)
    x, y = (left[best] @ right[best]).T
    rotation = np.column_stack([x, y, np.cross(x, y)])
    position = -rotation.T @ poses[best, :, 2] / sizes[best].mean()
    return replace(lens, rotation=rotation, position=position, focal=lens.focal * factors[best])


def to_ground(camera: Camera, pixels: ArrayLike, height: float = 0.0) -> np.ndarray:
    """(..., 2) the court coordinates of what (..., 2) pixels show at `height` metres; NaN in the sky."""
    rays = camera.rays(np.asarray(pixels, float))
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = (height - camera.position[2]) / rays[..., 2:]
    return camera.position[:2] + np.where((reach > 0) & np.isfinite(reach), reach, np.nan) * rays[..., :2]


def turned_round(camera: Camera) -> Camera:
    """A camera with the same view, in court coordinates whose ends are exchanged."""
    half_turn = np.array([-1, -1, 1])
    return replace(camera, rotation=camera.rotation * half_turn, position=camera.position * half_turn)


def rescaled(camera: Camera, old: tuple[int, int], new: tuple[int, int]) -> Camera:
    """A camera for its picture resized to another width and height. Pixels have their centres at whole numbers."""
    scale = np.divide(new, old)
    return replace(camera, focal=camera.focal * scale, centre=(camera.centre + 0.5) * scale - 0.5)
