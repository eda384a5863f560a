"""Points that lie nearest to bundles of rays, frame by frame or as a smooth path."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length

RIDGE = 1e-9
"""A ridge term that keeps a point which no two rays fix from making its equations singular."""
ROUNDING = 1e-13
"""A ridge term for a smooth path, as a share of its stiffness, which at high frame rates would swamp RIDGE."""
SECOND_DIFFERENCE = (1, -2, 1)
"""The weights of three frames in a row that give an acceleration."""

MIN_POSE_RAYS = 4
"""A pose is placed only in the frames in which this many of its joints are seen."""
POSE_INLIER_M = 0.06
"""Metres from its ray within which a joint of a pose agrees with it."""
POSE_CUTOFF_HZ = 1.5
"""The smoothing's cutoff frequency for one ray. With all a pose's rays, it is 2.8 Hz sideways and 0.7 Hz in depth."""
POSE_ROUNDS = 4
"""The iterations of reweighting in the fit of a pose's translation."""


@dataclass(frozen=True)
class Rays:
    """A bundle of rays for each point in each frame. The first axis runs over the rays of a bundle."""

    origins: np.ndarray
    """(rays, frames, points, 3) the rays' origins, or what broadcasts to that shape."""
    directions: np.ndarray
    """(rays, frames, points, 3) the rays' unit directions; NaN where there is no ray."""

    @classmethod
    def from_cameras(cls, cameras: list[Camera], pixels: np.ndarray) -> Self:
        """The rays through (cameras, frames, points, 2) pixels."""
        origins = np.array([camera.position for camera in cameras])[:, None, None]
        return cls(origins, np.stack([camera.rays(view) for camera, view in zip(cameras, pixels, strict=True)]))

    @property
    def seen(self) -> np.ndarray:
        """(rays, frames, points) whether each point is seen along each ray."""
        return ~np.isnan(self.directions[..., 0])

    def misses(self, points: np.ndarray) -> np.ndarray:
        """(rays, frames, points): how far each ray passes from its point; infinite where there is no ray."""
        offsets = points - self.origins
        along = np.maximum(np.vecdot(offsets, self.directions), 0)
        return np.nan_to_num(length(offsets - along[..., None] * self.directions), nan=np.inf)

    def nearest(self, weights: np.ndarray) -> np.ndarray:
        """(frames, points, 3): the points of least weighted squared distance from their rays, frame by frame."""
        matrix, vector = self._normal_equations(weights)
        return np.linalg.solve(matrix, vector[..., None])[..., 0]

    def smooth_path(self, weights: np.ndarray, stiffness: float | np.ndarray) -> np.ndarray:
        """The points nearest to their rays, with a penalty on acceleration. It smooths most where the rays fix least.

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
        """The (frames, points, 3, 3) matrix and the (frames, points, 3) right side of each point's least squares."""
        directions = np.nan_to_num(self.directions)
        origins = np.nan_to_num(self.origins)
        weights = weights * self.seen
        along = np.einsum("rfp,rfpi,rfpj->fpij", weights, directions, directions)
        nearest_to_origin = origins - directions * np.vecdot(origins, directions)[..., None]
        total = weights.sum(axis=0)[..., None, None] + RIDGE
        return total * np.eye(3) - along, np.einsum("rfp,rfpi->fpi", weights, nearest_to_origin)


def fit_translation(joints: np.ndarray, directions: np.ndarray, fps: float) -> tuple[np.ndarray, float]:
    """The smooth (frames, 3) translation that puts poses on their rays from the origin, and their median miss.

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
    """The stiffness that halves movement at `cutoff` hertz, across one ray of weight 1."""
    return (fps / (2 * np.pi * cutoff)) ** 4


def cauchy_weights(errors: np.ndarray, tolerance: float) -> np.ndarray:
    """Weights near 1 for an error within `tolerance`, which fall with its square beyond."""
    return 1 / (1 + (errors / tolerance) ** 2)
