"""Least-squares intersection of camera rays: the nearest points, frame by frame or as a smooth path."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length

RIDGE = 1e-9
"""A ridge term that keeps triangulation's equations solvable for a point seen by fewer than two rays."""
ROUNDING = 1e-13
"""The ridge term of a smooth triangulation, as a share of its smoothing weight, which swamps RIDGE at high fps."""
SECOND_DIFFERENCE = (1, -2, 1)
"""The finite-difference weights of three consecutive frames that give an acceleration."""

MIN_POSE_RAYS = 4
"""The fewest joints that a camera must see in a frame for a 3D pose to be positioned by their rays."""
POSE_INLIER_M = 0.06
"""The scale in metres of the Cauchy weights on a joint's distance from its camera ray, in positioning a pose."""
POSE_CUTOFF_HZ = 1.5
"""The cutoff in Hz of the smoothing of a pose's translation, per ray. With all rays: 2.8 sideways, 0.7 in depth."""
POSE_ROUNDS = 4
"""The iterations of reweighting in the fit of a pose's translation."""


@dataclass(frozen=True)
class Rays:
    """The camera rays through each 3D point in each frame. The arrays' first axis runs over one point's rays."""

    origins: np.ndarray
    """(rays, frames, points, 3) the rays' origins, or what broadcasts to that shape."""
    directions: np.ndarray
    """(rays, frames, points, 3) the rays' unit directions; NaN where there is no ray."""

    @classmethod
    def from_cameras(cls, cameras: list[Camera], pixels: np.ndarray) -> Self:
        """The camera rays through 2D points, given as (cameras, frames, points, 2) pixels."""
        origins = np.array([camera.position for camera in cameras])[:, None, None]
        return cls(origins, np.stack([camera.rays(view) for camera, view in zip(cameras, pixels, strict=True)]))

    @property
    def seen(self) -> np.ndarray:
        """(rays, frames, points) whether each ray exists, which it does not where a camera missed the point."""
        return ~np.isnan(self.directions[..., 0])

    def misses(self, points: np.ndarray) -> np.ndarray:
        """(rays, frames, points) each ray's distance from its 3D point, in world units; infinite with no ray."""
        offsets = points - self.origins
        along = np.maximum(np.vecdot(offsets, self.directions), 0)
        return np.nan_to_num(length(offsets - along[..., None] * self.directions), nan=np.inf)

    def nearest(self, weights: np.ndarray) -> np.ndarray:
        """(frames, points, 3): the points of least weighted squared distance from their rays, frame by frame."""
        matrix, vector = self._normal_equations(weights)
        return np.linalg.solve(matrix, vector[..., None])[..., 0]

    def smooth_path(self, weights: np.ndarray, stiffness: float | np.ndarray) -> np.ndarray:
        """(frames, points, 3) the paths nearest to their camera rays, by least squares with an acceleration penalty.

        `stiffness` is one number, or (frames - 2, points).
        """
        matrix, vector = self._normal_equations(weights)
        frames, points = vector.shape[:2]
        # The unknowns run by point, frame and axis. An acceleration joins frames two apart, which is six unknowns.
        bands = np.zeros((7, points, frames, 3))
        for band in range(3):
            bands[band, ..., : 3 - band] = matrix.diagonal(-band, -2, -1).swapaxes(0, 1)
        penalty = np.broadcast_to(stiffness, (frames - 2, points)).T[..., None]
        for (first, a), (second, b) in combinations_with_replacement(enumerate(SECOND_DIFFERENCE), 2):
            bands[3 * (second - first), :, first : first + frames - 2] += a * b * penalty
        bands[0] += ROUNDING * penalty.max(initial=0)
        path = solveh_banded(bands.reshape(7, -1), vector.swapaxes(0, 1).ravel(), lower=True)
        return path.reshape(points, frames, 3).swapaxes(0, 1)

    def _normal_equations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal equations of each point's least-squares distance from its rays: (..., 3, 3) and (..., 3)."""
        directions = np.nan_to_num(self.directions)
        origins = np.nan_to_num(self.origins)
        weights = weights * self.seen
        along = np.einsum("rfp,rfpi,rfpj->fpij", weights, directions, directions)
        nearest_to_origin = origins - directions * np.vecdot(origins, directions)[..., None]
        total = weights.sum(axis=0)[..., None, None] + RIDGE
        return total * np.eye(3) - along, np.einsum("rfp,rfpi->fpi", weights, nearest_to_origin)


def fit_translation(joints: np.ndarray, directions: np.ndarray, fps: float) -> tuple[np.ndarray, float]:
    """The smooth (frames, 3) translation that puts 3D poses on their camera rays, and their median distance off.

    `joints` and `directions` are (frames, joints, 3), and lengths are metres. It is NaN in a frame with too few rays.
    """
    # A joint lies on its ray when the translation lies on the same ray, moved back by that joint.
    rays = Rays(-joints.swapaxes(0, 1)[:, :, None], directions.swapaxes(0, 1)[:, :, None])
    usable = rays.seen.sum(axis=0)[:, 0] >= MIN_POSE_RAYS
    if usable.sum() < 2:
        return np.full((len(joints), 3), np.nan), np.inf
    weights = rays.seen.astype(float)
    for _ in range(POSE_ROUNDS):
        translation = rays.smooth_path(weights, stiffness_for(POSE_CUTOFF_HZ, fps))
        misses = rays.misses(translation)
        weights = cauchy_weights(misses, POSE_INLIER_M)
    return np.where(usable[:, None], translation[:, 0], np.nan), float(np.median(misses[rays.seen]))


def stiffness_for(cutoff: float, fps: float) -> float:
    """The weight of an acceleration penalty that halves movement at `cutoff` Hz, against one ray of weight 1."""
    return (fps / (2 * np.pi * cutoff)) ** 4


def cauchy_weights(errors: np.ndarray, tolerance: float) -> np.ndarray:
    """Robust Cauchy weights: near 1 for an error within `tolerance`, and falling with its square beyond."""
    return 1 / (1 + (errors / tolerance) ** 2)
