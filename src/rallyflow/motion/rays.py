"""Points that lie nearest to bundles of rays, frame by frame or as a smooth path."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import solveh_banded

from rallyflow.geometry.vectors import length

RIDGE = 1e-9
"""Keeps a point that no two rays fix from making its equations singular."""
ROUNDING = 1e-13
"""The same for a path, as a share of its stiffness, which at high frame rates would swamp RIDGE."""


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

    def smooth_path(self, weights: np.ndarray, stiffness: float | np.ndarray) -> np.ndarray:
        """Like `nearest`, with a penalty on acceleration. It smooths most in the directions that the rays fix least.

        `stiffness` is one number, or (frames - 2, points).
        """
        matrix, vector = self._normal_equations(weights)
        frames, points = vector.shape[:2]
        bands = np.zeros((7, points, frames, 3))
        for band in range(3):
            bands[band, ..., : 3 - band] = matrix.diagonal(-band, -2, -1).swapaxes(0, 1)
        penalty = np.broadcast_to(stiffness, (frames - 2, points)).T[..., None]
        for (first, a), (second, b) in combinations_with_replacement(enumerate((1, -2, 1)), 2):
            bands[3 * (second - first), :, first : first + frames - 2] += a * b * penalty
        bands[0] += ROUNDING * penalty.max(initial=0)
        path = solveh_banded(bands.reshape(7, -1), vector.swapaxes(0, 1).ravel(), lower=True)
        return path.reshape(points, frames, 3).swapaxes(0, 1)

    def _normal_equations(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        directions, origins, weights = np.nan_to_num(self.directions), np.nan_to_num(self.origins), weights * self.seen
        along = np.einsum("rfp,rfpi,rfpj->fpij", weights, directions, directions)
        feet = origins - directions * np.vecdot(origins, directions)[..., None]
        total = weights.sum(axis=0)[..., None, None] + RIDGE
        return total * np.eye(3) - along, np.einsum("rfp,rfpi->fpi", weights, feet)


def stiffness_for(cutoff: float, fps: float) -> float:
    """The stiffness that halves movement at `cutoff` hertz, across one ray of weight 1."""
    return (fps / (2 * np.pi * cutoff)) ** 4


def robust_weights(errors: np.ndarray, tolerance: float) -> np.ndarray:
    """Near 1 for an error within `tolerance`, and falling with its square beyond (Cauchy's loss)."""
    return 1 / (1 + (errors / tolerance) ** 2)
