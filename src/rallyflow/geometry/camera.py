"""The one camera model: a pinhole with OpenCV's lens distortion."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import unit

NEAREST_DEPTH = 0.2
"""In the world's unit. Anything nearer to the lens, or behind it, has no image."""
GUESSED_FOCAL = 1.0
"""In lengths of the picture's longer side: a view of 53 degrees, between a phone's and a broadcast's."""
UNDISTORTION = (cv2.TERM_CRITERIA_COUNT, 10, 0.0)
"""Rounds of OpenCV's iteration. Its default of 5 leaves an error at the edge of a wide lens."""


@dataclass(frozen=True)
class Camera:
    """In its own frame x is right, y is down and z is ahead."""

    rotation: np.ndarray
    """(3, 3), from the world's axes to the camera's."""
    position: np.ndarray
    """(3,), in the world."""
    focal: np.ndarray
    """(2,), pixels."""
    centre: np.ndarray
    """(2,), the principal point in pixels."""
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """OpenCV's k1, k2, p1, p2, k3."""

    @classmethod
    def looking_at(
        cls, position: ArrayLike, target: ArrayLike, focal: float, width: int = 1280, height: int = 720, roll: float = 0
    ) -> Self:
        """A camera in a world with Z up, with `target` in the middle of its picture.

        `focal` is in picture widths, so that the view is the same at any resolution. `roll` is in radians.
        """
        forward = unit(np.subtract(target, position, dtype=float))
        right = unit(np.cross(forward, (0, 0, 1)))
        rotation = Rotation.from_euler("z", -roll).as_matrix() @ np.array([right, np.cross(forward, right), forward])
        return cls(rotation, np.array(position, float), np.full(2, focal * width), np.array([width, height]) / 2)

    @classmethod
    def uncalibrated(cls, width: int, height: int) -> Self:
        """A camera at the origin with a guessed lens, for a video that gives no better."""
        focal = np.full(2, GUESSED_FOCAL * max(width, height))
        return cls(np.eye(3), np.zeros(3), focal, np.array([width, height]) / 2)

    @property
    def width(self) -> int:
        """Pixels of the picture whose middle is the principal point."""
        return round(2 * self.centre[0])

    @property
    def height(self) -> int:
        return round(2 * self.centre[1])

    @property
    def matrix(self) -> np.ndarray:
        """(3, 3) intrinsics, OpenCV's K."""
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1]])

    def project(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) pixels of (..., 3) points in the world. They may lie outside the picture; NaN behind the camera."""
        local = (np.asarray(points) - self.position) @ self.rotation.T
        local = local / np.where(local[..., 2:] > NEAREST_DEPTH, local[..., 2:], np.nan)
        if not any(self.distortion):  # OpenCV also computes Jacobians, which would slow the painting of every frame.
            return local[..., :2] * self.focal + self.centre
        still = np.zeros(3)
        pixels, _ = cv2.projectPoints(local.reshape(-1, 3), still, still, self.matrix, np.array(self.distortion))
        return pixels.reshape(*local.shape[:-1], 2)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """(..., 3) unit directions in the world, through (..., 2) pixels."""
        flat = pixels.reshape(-1, 1, 2).astype(float)
        ideal = cv2.undistortPoints(flat, self.matrix, np.array(self.distortion), criteria=UNDISTORTION)
        return unit(np.insert(ideal.reshape(pixels.shape), 2, 1.0, axis=-1)) @ self.rotation

    def pixels_per_metre(self, points: ArrayLike) -> np.ndarray:
        """(...,) how large things look at these points."""
        depth = (np.asarray(points) - self.position) @ self.rotation[2]
        return self.focal[0] / np.maximum(depth, NEAREST_DEPTH)

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        """(...,) whether (..., 2) pixels lie in the picture."""
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
