"""3D joints from the rays of two or more calibrated cameras: RANSAC in each frame, then a robust, smooth fit."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import interpolate
from rallyflow.motion.rays import Rays, cauchy_weights, stiffness_for

INLIER_DISTANCE = 0.04
"""The distance in body lengths, about 7 cm, within which a camera's ray is an inlier of a triangulated joint."""
MAX_PAIRS = 28
"""The most camera pairs that RANSAC tries in triangulating a joint: all of up to 8 cameras, else a random sample."""
SWAP_GROUPS = (("hip", "knee", "ankle", "heel", "toe"), ("shoulder", "elbow", "wrist"))
"""The groups of joints whose left and right a 2D pose detector swaps together: the legs, and the arms."""
MEDIAN_WINDOW_S = 0.1
"""The width in seconds of the running median that gives the first guess of each triangulated joint's path."""
CUTOFF_HZ = 3.0
"""The cutoff in Hz of a triangulated joint's smoothing at low acceleration. Faster movement is mostly noise."""
CALM_ACCELERATION = 7.0
"""The joint acceleration in body lengths/s², about 1 g, beyond which triangulation smooths less, to keep a swing."""
ROUNDS = 6
"""The iterations of undoing left-right swaps and reweighting the triangulation."""


def triangulate(rays: Rays, joints: tuple[str, ...], fps: float, seed: int) -> np.ndarray:
    """(frames, joints, 3) the triangulated joints in the cameras' world; NaN where fewer than two views see one."""
    body_length = _body_length(_least_squares(rays))
    tolerance = INLIER_DISTANCE * body_length
    window = 2 * round(MEDIAN_WINDOW_S * fps / 2) + 1
    points = np.nan_to_num(interpolate(ransac(rays, tolerance, seed)))
    points = median_filter(points, size=window, axes=0, mode="nearest")
    for _ in range(ROUNDS):
        unswapped = _undo_swaps(rays, joints, points, tolerance)
        accelerations = length(np.diff(points, 2, axis=0)) * fps**2
        stiffness = stiffness_for(CUTOFF_HZ, fps) * cauchy_weights(accelerations, CALM_ACCELERATION * body_length)
        points = unswapped.smooth_path(cauchy_weights(unswapped.misses(points), tolerance), stiffness)
    return _where_seen_twice(unswapped, points)


def ransac(rays: Rays, tolerance: float, seed: int) -> np.ndarray:
    """(frames, joints, 3) joints triangulated by RANSAC over pairs of cameras, and refitted to their inlier views."""
    pairs = np.random.default_rng(seed).permutation(list(combinations(range(len(rays.directions)), 2)))
    least_cost = np.full(rays.directions.shape[1:3], np.inf)
    best_inliers = np.zeros_like(rays.seen)
    for pair in pairs[:MAX_PAIRS]:
        sample = Rays(rays.origins[pair], rays.directions[pair])
        misses = rays.misses(_least_squares(sample))
        cost = np.where(sample.seen.all(axis=0), (np.minimum(misses, tolerance) ** 2).sum(axis=0), np.inf)
        inliers = misses < tolerance
        inliers[pair] = True
        best_inliers = np.where(cost < least_cost, inliers, best_inliers)
        least_cost = np.minimum(cost, least_cost)
    return np.where(np.isfinite(least_cost)[..., None], rays.nearest(best_inliers), np.nan)


def typical_miss(rays: Rays) -> float:
    """The median distance of the rays from their joints, in body lengths: how well a calibration fits."""
    points = _least_squares(rays)
    misses = rays.misses(points)
    return float(np.median(misses[np.isfinite(misses)])) / _body_length(points)


def _undo_swaps(rays: Rays, joints: tuple[str, ...], points: np.ndarray, tolerance: float) -> Rays:
    """The rays, with left and right exchanged in each view and frame where that brings them nearer to `points`."""
    directions = rays.directions.copy()
    for group in SWAP_GROUPS:
        parts = [part for part in group if f"left_{part}" in joints and f"right_{part}" in joints]
        left = [joints.index(f"left_{part}") for part in parts]
        right = [joints.index(f"right_{part}") for part in parts]
        kept = Rays(rays.origins, rays.directions[:, :, left + right])
        swapped = Rays(rays.origins, rays.directions[:, :, right + left])
        limbs = points[:, left + right]
        is_swapped = _cauchy_loss(swapped, limbs, tolerance) < _cauchy_loss(kept, limbs, tolerance)
        directions[:, :, left + right] = np.where(is_swapped[..., None, None], swapped.directions, kept.directions)
    return replace(rays, directions=directions)


def _cauchy_loss(rays: Rays, points: np.ndarray, tolerance: float) -> np.ndarray:
    """(views, frames) the Cauchy loss of the rays' misses, summed over the joints that are seen."""
    return np.where(rays.seen, np.log1p((rays.misses(points) / tolerance) ** 2), 0).sum(axis=-1)


def _least_squares(rays: Rays) -> np.ndarray:
    """(frames, joints, 3): the points nearest to all their rays, frame by frame."""
    return _where_seen_twice(rays, rays.nearest(rays.seen))


def _where_seen_twice(rays: Rays, points: np.ndarray) -> np.ndarray:
    return np.where((rays.seen.sum(axis=0) >= 2)[..., None], points, np.nan)


def _body_length(points: np.ndarray) -> float:
    """A body's length: the median over the frames of the distance across its joints; 1 if there are none."""
    spans = length(np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1))
    return float(np.median(spans[spans > 0])) if np.any(spans > 0) else 1.0
