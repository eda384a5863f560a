"""Points that lie nearest to bundles of rays, frame by frame or as a smooth path."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from rallyflow.motion.geometry import length

RIDGE = 1e-9
"""Keeps a point that no two rays fix from making its equations singular."""


@dataclass(frozen=True)
class Rays:
    """The first axis runs over the rays of a bundle, the second over frames."""

    origins: np.ndarray
    """(rays, frames, points, 3), or what broadcasts to it."""
    directions: np.ndarray
    """(rays, frames, points, 3), of unit length; NaN where there is no ray."""

    @property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.directions[..., 0])

    def misses(self, points: np.ndarray) -> np.ndarray:
        """(rays, frames, points): how far each ray passes from its point; infinite where there is no ray."""
        offsets = points - self.origins
        along = np.maximum(np.vecdot(offsets, self.directions), 0)
        return np.nan_to_num(length(offsets - along[..., None] * self.directions), nan=np.inf)

    def nearest(self, weights: np.ndarray) -> np.ndarray:
        """(frames, points, 3): least weighted squares in each frame."""
        matrix, vector = self._normal_equations(weights)
        return np.linalg.solve(matrix, vector[..., None])[..., 0]

    def smooth_path(self, weights: np.ndarray, stiffness: float) -> np.ndarray:
        """Like `nearest`, with a penalty on acceleration. It smooths most in the directions that the rays fix least."""
        matrix, vector = self._normal_equations(weights)
        frames, points = vector.shape[:2]
        bands = np.zeros((7, points, frames, 3))
        for band in range(3):
            bands[band, ..., : 3 - band] = matrix.diagonal(-band, -2, -1).swapaxes(0, 1)
        for lag, products in enumerate(([1, 4, 1], [-2, -2], [1])):
            bands[3 * lag, :, : frames - lag] += stiffness * np.convolve(np.ones(frames - 2), products)[:, None]
        path = solveh_banded(bands.reshape(7, -1), vector.swapaxes(0, 1).ravel(), lower=True)
        return path.reshape(points, frames, 3).swapaxes(0, 1)

    def _normal_equations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        directions = np.nan_to_num(self.directions)
        across = np.eye(3) - directions[..., :, None] * directions[..., None, :]
        across *= (weights * self.seen)[..., None, None]
        origins = np.nan_to_num(self.origins)[..., None]
        return across.sum(axis=0) + RIDGE * np.eye(3), (across @ origins).sum(axis=0)[..., 0]


def stiffness_for(cutoff: float, fps: float) -> float:
    """The stiffness that halves movement at `cutoff` hertz, across one ray of weight 1."""
    return (fps / (2 * np.pi * cutoff)) ** 4


def robust_weights(misses: np.ndarray, tolerance: float) -> np.ndarray:
    """Near 1 for a ray within `tolerance`, and falling with the square of its miss beyond (Cauchy's loss)."""
    return 1 / (1 + (misses / tolerance) ** 2)
