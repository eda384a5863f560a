"""The camera model that every stage uses: a pinhole with OpenCV's lens distortion.

OpenCV is imported only for a lens that distorts, so that planning and the jobs that need none start quickly.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rallyflow.geometry.vectors import Z_AXIS, unit

NEAREST_DEPTH = 1e-6
"""The default near clipping distance, in the world's unit. A point no further ahead of the lens has no image."""
CLIPPING_M = 0.2
"""The near clipping distance in metres of a camera in a generated scene: anything nearer would fill its picture."""
GUESSED_FOCAL = 1.0
"""The focal length assumed for an uncalibrated camera, as a multiple of the picture's longer side. It gives a field of
view of 53 degrees, between a phone's and a broadcast's."""
UNDISTORTION_ROUNDS = 10
"""Iterations of OpenCV's undistortion. Its default of 5 leaves an error at the edge of a wide lens."""


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with lens distortion. Its x is right, y is down and z is ahead. The world may be in any unit."""

    rotation: np.ndarray
    """(3, 3) the rotation from the world's axes to the camera's."""
    position: np.ndarray
    """(3,) the camera's position in world coordinates."""
    focal: np.ndarray
    """(2,) the focal lengths along x and y, in pixels."""
    centre: np.ndarray
    """(2,) the camera's principal point, in pixels."""
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """OpenCV's 4, 5, 8, 12 or 14 lens distortion coefficients, which begin k1, k2, p1, p2, k3."""
    nearest_depth: float = NEAREST_DEPTH
    """The distance from a camera to its near clipping plane, in the world's unit."""

    @classmethod
    def looking_at(
        cls, position: ArrayLike, target: ArrayLike, focal: float, width: int = 1280, height: int = 720, roll: float = 0
    ) -> Self:
        """Build a camera at `position` that is aimed at `target`, in a world in metres with Z up.

        `focal` is in picture widths, so that the view is the same at any resolution. `roll` is in radians.
        """
        forward = unit(np.subtract(target, position, dtype=float))
        if not forward[:2].any():
            raise ValueError("A camera that looks straight up or down has no right side. Move its target a little.")
        level_right = unit(np.cross(forward, Z_AXIS))
        right = np.cos(roll) * level_right + np.sin(roll) * np.cross(forward, level_right)
        rotation = np.array([right, np.cross(forward, right), forward])
        centre = np.array([width, height]) / 2
        return cls(rotation, np.array(position, float), np.full(2, focal * width), centre, nearest_depth=CLIPPING_M)

    @classmethod
    def uncalibrated(cls, width: int, height: int) -> Self:
        """A camera at the origin with a guessed focal length, for a video that has no calibration."""
        focal = np.full(2, GUESSED_FOCAL * max(width, height))
        return cls(np.eye(3), np.zeros(3), focal, np.array([width, height]) / 2)

    @property
    def width(self) -> int:
        """The picture's width in pixels, as twice the principal point's x. A calibrated camera's may be a few off."""
        return round(2 * self.centre[0])

    @property
    def height(self) -> int:
        """The picture's height in pixels, as twice the principal point's y."""
        return round(2 * self.centre[1])

    @property
    def matrix(self) -> np.ndarray:
        """(3, 3) the camera's intrinsic matrix, OpenCV's K."""
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1]], float)

    def project(self, points: ArrayLike) -> np.ndarray:
        """Project (..., 3) world points to (..., 2) pixels, perhaps outside the picture; NaN behind the camera."""
        local = (np.asarray(points) - self.position) @ self.rotation.T
        local = local / np.where(local[..., 2:] > self.nearest_depth, local[..., 2:], np.nan)
        if not any(self.distortion) or not local.size:
            return local[..., :2] * self.focal + self.centre
        import cv2

        no_move = np.zeros(3)
        pixels, _ = cv2.projectPoints(local.reshape(-1, 3), no_move, no_move, self.matrix, np.array(self.distortion))
        return pixels.reshape(*local.shape[:-1], 2)

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """(..., 3) unit directions, in world axes, of the camera rays through (..., 2) pixels; NaN for a NaN pixel."""
        pixels = np.asarray(pixels, float)
        if not any(self.distortion) or not pixels.size:
            ideal = (pixels - self.centre) / self.focal
        else:
            import cv2

            rounds = (cv2.TERM_CRITERIA_COUNT, UNDISTORTION_ROUNDS, 0.0)
            flat = np.ascontiguousarray(pixels).reshape(-1, 1, 2)
            ideal = cv2.undistortPoints(flat, self.matrix, np.array(self.distortion), criteria=rounds)
        return unit(np.insert(ideal.reshape(pixels.shape), 2, 1.0, axis=-1)) @ self.rotation

    def pixels_per_metre(self, points: ArrayLike) -> np.ndarray:
        """(...,) a camera's image scale in pixels per metre at (..., 3) world points, given in metres."""
        depth = (np.asarray(points) - self.position) @ self.rotation[2]
        return self.focal[0] / np.maximum(depth, self.nearest_depth)

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        """(...,) whether (..., 2) pixels lie in the picture. NaN does not."""
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
