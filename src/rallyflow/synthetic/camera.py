"""Pinhole cameras around a court whose net stands at y = 0, with x across it and z up, in metres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

NEAREST_DEPTH = 0.2
"""Metres. Anything nearer to the lens, or behind it, has no image."""


@dataclass(frozen=True)
class Camera:
    position: tuple[float, float, float]
    target: tuple[float, float, float]
    """The point at the middle of the picture."""
    focal: float
    """In picture widths, so that a camera keeps its view at any resolution."""
    width: int = 1280
    height: int = 720
    roll: float = 0.0
    """Radians about the line of sight."""

    @cached_property
    def axes(self) -> np.ndarray:
        """(3, 3): the directions right, down and forward, as rows."""
        forward = np.subtract(self.target, self.position)
        forward = forward / np.linalg.norm(forward)
        right = np.array([forward[1], -forward[0], 0.0]) / math.hypot(forward[0], forward[1])
        down = np.cross(forward, right)
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        return np.array([cos * right + sin * down, cos * down - sin * right, forward])

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) metres to (..., 2) pixels, which may lie outside the picture; NaN behind the camera."""
        local = (np.asarray(points) - self.position) @ self.axes.T
        depth = np.where(local[..., 2:] > NEAREST_DEPTH, local[..., 2:], np.nan)
        return local[..., :2] / depth * self.focal * self.width + (self.width / 2, self.height / 2)

    def pixels_per_metre(self, points: np.ndarray) -> np.ndarray:
        """(...,) how large things look at these points."""
        depth = (np.asarray(points) - self.position) @ self.axes[2]
        return self.focal * self.width / np.maximum(depth, NEAREST_DEPTH)

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)


def broadcast_camera(width: int = 1280, height: int = 720) -> Camera:
    """Television's view: high behind the near baseline, with the whole court in the picture."""
    return Camera((0.0, -31.0, 10.5), (0.0, -2.5, 0.0), 1.2, width, height)


def random_camera(rng: np.random.Generator, width: int = 1280, height: int = 720) -> Camera:
    """Anything from a phone on the ground to the top of the stands, mostly behind the near baseline."""
    kind = rng.choice(["broadcast", "fence", "court", "corner", "side"], p=[0.32, 0.22, 0.27, 0.13, 0.06])
    across, back, up, covered = {
        "broadcast": ((-0.5, 0.5), (22, 42), (4, 15), (13, 24)),
        "fence": ((-1.5, 1.5), (16, 24), (2.4, 6), (10, 20)),
        "court": ((-2.5, 2.5), (14.5, 21), (0.3, 2.4), (7, 16)),
        "corner": ((3, 11), (11, 22), (0.6, 6), (8, 22)),
        "side": ((8, 18), (2, 14), (0.8, 6), (22, 34)),
    }[str(kind)]
    x, y, z = rng.uniform(*across) * rng.choice([-1, 1]), -rng.uniform(*back), rng.uniform(*up)
    target = (rng.normal(0, 0.5), rng.uniform(-6, 2), rng.uniform(0, 1.2))
    # The lens is chosen by how many metres it covers at the near baseline, or at the net from the side.
    subject = (0, 0, 0) if kind == "side" else (0, -11.9, 0)
    focal = max(math.dist((x, y, z), subject) / rng.uniform(*covered), 0.42)
    return Camera((x, y, z), target, focal, width, height, roll=rng.normal(0, 0.012))
