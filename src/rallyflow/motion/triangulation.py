"""3D joints from 2D poses in two or more calibrated cameras."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.errors import InputError, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import interpolate
from rallyflow.motion.motion import Motion
from rallyflow.motion.rays import Rays, robust_weights, stiffness_for
from rallyflow.motion.reading import to_motion
from rallyflow.motion.recording import Recording, frame_rate, frames_between
from rallyflow.motion.skeletons import Skeleton
from rallyflow.motion.views import Views, read_views, rigs_for

TOLERANCE = 0.04
"""In body lengths, about 7 cm: a ray that passes this near a joint agrees with it."""
MAX_PAIRS = 28
"""RANSAC tries every pair of up to 8 cameras, and this many random pairs of more."""
SWAP_GROUPS = (("hip", "knee", "ankle", "heel", "toe"), ("shoulder", "elbow", "wrist"))
"""A 2D detector confuses left with right for the legs together, or for the arms."""
STEADY_WINDOW = 0.1
"""Seconds: the running median that gives the first guess of each joint's path."""
CUTOFF = 3.0
"""Hertz. Faster movement of a calm joint is mostly the detector's noise."""
BRISK = 7.0
"""Body lengths per second squared, a little over 1 g. Smoothing gives way beyond it, so that a swing keeps its arc."""
ROUNDS = 6
SAMPLE_FRAMES = 50
"""Enough to tell whether cameras and views belong together."""
DOUBTFUL_MISS, WRONG_MISS = 0.04, 0.1
"""In body lengths: the median distance of rays from their joints. Good calibrations give 0.01 to 0.025."""


def triangulate_views(
    views: Path,
    cameras: Path,
    skeleton: str | Path | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
    seed: int = 0,
) -> Motion:
    """The motion in the cameras' world, whose `units` and `up` are checked or found as for a motion file."""
    seen = read_views(views, skeleton)
    if len(seen.pixels) < 2:
        raise InputError(f"{views}: has one view. Add another, or name camera-relative 3D poses under path.")
    fps = frame_rate(views, seen.fps, fps)
    frames = frames_between(views, seen.pixels.shape[1], fps, start, end)
    rig = choose_rig(seen, cameras)
    points = np.full((*seen.pixels.shape[1:3], 3), np.nan)
    points[frames] = triangulate(cast_rays(rig, seen.pixels[:, frames]), seen.joints, fps, seed)
    return to_motion(Recording(views, points), Skeleton.of(seen.joints), fps, units, up, start, end)


def choose_rig(views: Views, cameras: Path) -> list[Camera]:
    """Of the rigs that have the views' cameras, the one whose rays meet best."""
    overlap = (~np.isnan(views.pixels[..., 0])).sum(axis=0) >= 2
    usable = np.flatnonzero(overlap.mean(axis=1) > 0.5)
    if not len(usable):
        raise InputError(f"{views.path}: in no frame do two cameras see the body. Give views that overlap.")
    sample = views.pixels[:, usable[:: max(1, len(usable) // SAMPLE_FRAMES)]]
    rigs = list(rigs_for(views, cameras).values())
    misses = [_typical_miss(cast_rays(rig, sample)) for rig in rigs]
    cure = "Check that the views are in step and in pixels, that their ids are right, and that T is a position."
    if not min(misses) < WRONG_MISS:
        raise InputError(f"{cameras}: the rays of these cameras through {views.path.name} do not meet. {cure}")
    if min(misses) > DOUBTFUL_MISS:
        warn(f"The cameras' rays miss each other by {min(misses):.0%} of the body's length. {cure}")
    return rigs[int(np.argmin(misses))]


def cast_rays(rig: list[Camera], pixels: np.ndarray) -> Rays:
    origins = np.array([camera.position for camera in rig])[:, None, None]
    return Rays(origins, np.stack([camera.rays(view) for camera, view in zip(rig, pixels, strict=True)]))


def triangulate(rays: Rays, joints: tuple[str, ...], fps: float, seed: int) -> np.ndarray:
    """(frames, joints, 3): RANSAC in each frame, then a smooth, robust fit to all rays. NaN under two views."""
    size = _body_length(_plain(rays))
    tolerance = TOLERANCE * size
    window = 2 * round(STEADY_WINDOW * fps / 2) + 1
    points = np.nan_to_num(interpolate(ransac(rays, tolerance, seed)))
    points = median_filter(points, size=window, axes=0, mode="nearest")
    for _ in range(ROUNDS):
        righted = _undo_swaps(rays, joints, points, tolerance)
        accelerations = length(np.diff(points, 2, axis=0)) * fps**2
        stiffness = stiffness_for(CUTOFF, fps) * robust_weights(accelerations, BRISK * size)
        points = righted.smooth_path(robust_weights(righted.misses(points), tolerance), stiffness)
    return _where_fixed(righted, points)


def ransac(rays: Rays, tolerance: float, seed: int) -> np.ndarray:
    """Each joint in each frame from the pair of views that the others agree with best, refitted to those that do."""
    pairs = np.random.default_rng(seed).permutation(list(combinations(range(len(rays.directions)), 2)))
    least = np.full(rays.directions.shape[1:3], np.inf)
    inliers = np.zeros_like(rays.seen)
    for pair in pairs[:MAX_PAIRS]:
        two = Rays(rays.origins[pair], rays.directions[pair])
        misses = rays.misses(_plain(two))
        cost = np.where(two.seen.all(axis=0), (np.minimum(misses, tolerance) ** 2).sum(axis=0), np.inf)
        agreeing = misses < tolerance
        agreeing[pair] = True
        inliers = np.where(cost < least, agreeing, inliers)
        least = np.minimum(cost, least)
    return np.where(np.isfinite(least)[..., None], rays.nearest(inliers), np.nan)


def _undo_swaps(rays: Rays, joints: tuple[str, ...], points: np.ndarray, tolerance: float) -> Rays:
    """Exchange left and right in each view and frame where that brings the rays nearer to `points`."""
    directions = rays.directions.copy()
    for group in SWAP_GROUPS:
        parts = [part for part in group if f"left_{part}" in joints and f"right_{part}" in joints]
        left, right = ([joints.index(f"{side}_{part}") for part in parts] for side in ("left", "right"))
        kept, swapped = (Rays(rays.origins, rays.directions[:, :, order]) for order in (left + right, right + left))
        costs = [
            np.where(choice.seen, np.log1p((choice.misses(points[:, left + right]) / tolerance) ** 2), 0).sum(axis=-1)
            for choice in (kept, swapped)
        ]
        better = (costs[1] < costs[0])[..., None, None]
        directions[:, :, left + right] = np.where(better, swapped.directions, kept.directions)
    return replace(rays, directions=directions)


def _plain(rays: Rays) -> np.ndarray:
    return _where_fixed(rays, rays.nearest(rays.seen))


def _where_fixed(rays: Rays, points: np.ndarray) -> np.ndarray:
    return np.where((rays.seen.sum(axis=0) >= 2)[..., None], points, np.nan)


def _body_length(points: np.ndarray) -> float:
    """The median over frames of the distance across the joints; 1 if there are none."""
    spans = length(np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1))
    return float(np.median(spans[spans > 0])) if np.any(spans > 0) else 1.0


def _typical_miss(rays: Rays) -> float:
    points = _plain(rays)
    misses = rays.misses(points)
    return float(np.median(misses[np.isfinite(misses)])) / _body_length(points)
