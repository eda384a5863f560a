"""Fit a camera to where known points are seen, by least squares with a prior.

A step is eleven numbers: a turn about the camera's own axes in radians, a move in metres, the logarithms of the focal
length and of the pixels' aspect, a shift of the principal point in pixels, and the lens's barrel.

SciPy's `least_squares` takes over twice the CPU time of the few steps here, and finds fewer courts, by
`python -m benchmarks shots.solvers`.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from rallyflow.geometry.camera import NEAREST_DEPTH, Camera

TURN = slice(0, 3)
MOVE = slice(3, 6)
FOCAL = 6
ASPECT = 7
CENTRE = slice(8, 10)
BARREL = 10
UNKNOWNS = 11

FISHEYE_K1 = 4 / 15
"""OpenCV's distortion coefficient k1 for an equidistant fisheye lens, in the rational model with FISHEYE_K4."""
FISHEYE_K4 = 3 / 5
"""OpenCV's distortion coefficient k4 for an equidistant fisheye, from the Padé approximant of atan(r) / r. Unlike k1
alone it never folds back, so a corner far outside the picture stays outside."""
FOCAL_SD = 1.0
"""The prior standard deviation of a camera's log focal length, about `Camera.uncalibrated`'s. Lenses differ widely."""
ASPECT_SD = 0.002
"""The prior standard deviation of the log pixel aspect ratio. Pixels are square, but for rounding in a resize."""
CENTRE_SD = 0.01
"""Standard deviation of the principal point about an uncropped picture's middle, in lengths of its longer side."""
CROPPED_ASPECT_SD = 0.01
"""The prior standard deviation of the log pixel aspect ratio, for a cropped or stretched picture."""
CROPPED_CENTRE_SD = 0.1
"""The prior standard deviation of a cropped picture's principal point, in lengths of its longer side."""
BARREL_SD = 0.1
"""Standard deviation of the prior on barrel distortion. Most lenses have little, and a bent line outweighs it."""
DAMPINGS = (0.0, 1e-6, 1e-4, 1e-2, 1.0)
"""The Levenberg-Marquardt damping factors, in the order in which they are tried."""
SETTLED = 1e-3
"""The convergence tolerance of a camera's fit: a step that lowers the cost by less than this share is the last."""


@dataclass(frozen=True)
class Observations:
    """Constraints on a camera, each that a point of the world is seen on a line of the picture.

    A seen point takes two.
    """

    points: np.ndarray
    """(n, 3) the observed points of the world, in metres."""
    pixels: np.ndarray
    """(n, 2) a pixel on each image line on which a point of the world is seen."""
    normals: np.ndarray
    """(n, 2) the unit normal of each image line on which a point of the world is seen."""
    sd: np.ndarray
    """(n,) each observation's standard deviation, in pixels."""

    @classmethod
    def of_points(cls, points: np.ndarray, pixels: np.ndarray, sd: float) -> Self:
        axes = np.tile(np.eye(2), (len(points), 1))
        return cls(points.repeat(2, axis=0), pixels.repeat(2, axis=0), axes, np.full(len(axes), sd))

    def misses(self, camera: Camera) -> np.ndarray:
        """(n,) the signed residuals in pixels, from each line to its projected point; NaN behind the camera."""
        return np.vecdot(project(camera, self.points) - self.pixels, self.normals)


@dataclass(frozen=True)
class Belief:
    """A Gaussian estimate of a camera: the likeliest camera, and the uncertainty of its parameters."""

    camera: Camera
    information: np.ndarray
    """(11, 11) the information matrix of the camera's parameters: the inverse of their covariance."""

    @classmethod
    def any_camera(cls, width: int, height: int, *, is_cropped: bool = False) -> Self:
        """The prior for an unknown camera: an ordinary lens, at any place and orientation."""
        aspect, centre = (CROPPED_ASPECT_SD, CROPPED_CENTRE_SD) if is_cropped else (ASPECT_SD, CENTRE_SD)
        sd = np.full(UNKNOWNS, np.inf)
        sd[FOCAL], sd[ASPECT], sd[CENTRE], sd[BARREL] = FOCAL_SD, aspect, centre * max(width, height), BARREL_SD
        return cls(Camera.uncalibrated(width, height), np.diag(sd**-2))


def adjust(camera: Camera, seen: Observations, prior: Belief, rounds: int) -> Belief:
    """The posterior of a camera after these observations, by at most `rounds` Gauss-Newton steps from `camera`."""

    def errors(trial: Camera) -> tuple[np.ndarray, np.ndarray, float]:
        misses, offset = seen.misses(trial) / seen.sd, step_between(prior.camera, trial)
        return misses, offset, float(misses @ misses + offset @ prior.information @ offset)

    misses, offset, cost = errors(camera)
    information = prior.information
    for _ in range(rounds):
        slopes = np.einsum("ni,nij->nj", seen.normals / seen.sd[:, None], jacobian(camera, seen.points))
        information = slopes.T @ slopes + prior.information
        gradient, before = slopes.T @ misses + prior.information @ offset, cost
        for damping in DAMPINGS:
            damped = information + np.diag(damping * information.diagonal() + 1e-9)
            trial = stepped(camera, np.linalg.solve(damped, -gradient))
            if (outcome := errors(trial))[2] < cost:
                camera, (misses, offset, cost) = trial, outcome
                break
        if not cost < before * (1 - SETTLED):
            break
    return Belief(camera, information)


def project(camera: Camera, points: np.ndarray) -> np.ndarray:
    """The pixels of points in the world, as `Camera.project` gives them but without OpenCV's costly derivatives."""
    local = (points - camera.position) @ camera.rotation.T
    ideal = local[..., :2] / np.where(local[..., 2:] > NEAREST_DEPTH, local[..., 2:], np.nan)
    if any(camera.distortion):
        squared = np.vecdot(ideal, ideal)[..., None]
        ideal = ideal * (1 + camera.distortion[0] * squared) / (1 + camera.distortion[5] * squared)
    return ideal * camera.focal + camera.centre


def jacobian(camera: Camera, points: np.ndarray) -> np.ndarray:
    """(n, 2, 11) the Jacobian of the pixels of (n, 3) points, by each of a camera's eleven parameters."""
    local, barrel = (points - camera.position) @ camera.rotation.T, barrel_of(camera)
    _, slopes = cv2.projectPoints(local, np.zeros(3), np.zeros(3), camera.matrix, np.array(distortion_of(barrel)))
    turn, shift, focal, centre, lens = np.split(slopes.reshape(len(points), 2, -1), [3, 6, 8, 10], axis=2)
    zooms = focal @ (camera.focal[:, None] * [[1, 0], [1, 1]])
    bend = lens @ (np.array(distortion_of(1 if barrel >= 0 else -1)) * (1 if barrel >= 0 else -1))
    return np.dstack([turn, -shift @ camera.rotation, zooms, centre, bend])


def stepped(camera: Camera, step: np.ndarray) -> Camera:
    return replace(
        camera,
        rotation=cv2.Rodrigues(step[TURN])[0] @ camera.rotation,
        position=camera.position + step[MOVE],
        focal=camera.focal * np.exp(np.clip([step[FOCAL], step[FOCAL] + step[ASPECT]], -5, 5)),
        centre=camera.centre + step[CENTRE],
        distortion=distortion_of(barrel_of(camera) + step[BARREL]),
    )


def step_between(start: Camera, end: Camera) -> np.ndarray:
    """(11,) the change of parameters that takes one camera to another."""
    turn = cv2.Rodrigues(end.rotation @ start.rotation.T)[0].ravel()
    across, down = np.log(end.focal / start.focal)
    lens = [across, down - across, *(end.centre - start.centre), barrel_of(end) - barrel_of(start)]
    return np.concatenate([turn, end.position - start.position, lens])


def distortion_of(barrel: float) -> tuple[float, ...]:
    """OpenCV's eight coefficients for a lens between rectilinear (0) and a fisheye (1). Under 0 it is a pincushion."""
    k4 = FISHEYE_K4 * max(float(barrel), 0.0)
    return (k4 + (FISHEYE_K1 - FISHEYE_K4) * float(barrel), 0.0, 0.0, 0.0, 0.0, k4, 0.0, 0.0)


def barrel_of(camera: Camera) -> float:
    if not any(camera.distortion):
        return 0.0
    return (camera.distortion[0] - camera.distortion[5]) / (FISHEYE_K1 - FISHEYE_K4)
