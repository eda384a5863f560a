"""The motion of a whole stretch that best agrees with the lifter, the picture, a skeleton and the floor.

Every wish is a set of equations in the joints' positions, with a standard error. Those that are not linear are made so
about the last solution, for a few rounds of Gauss-Newton.
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from threadpoolctl import threadpool_limits

from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.lifting import ground
from rallyflow.motion.lifting.keypoint_rays import KeypointRays, across
from rallyflow.motion.lifting.least_squares import AXES, Equations, along, solve, step
from rallyflow.motion.lifting.lifter import Lifted
from rallyflow.motion.lifting.placing import BONES, Standing, at_stature
from rallyflow.motion.lifting.windows import FPS, JOINTS, MIRRORED
from rallyflow.motion.motion import BALANCED, ON_THE_FLOOR, PLANTED_FEET, Capture, Motion
from rallyflow.motion.rays import cauchy_weights
from rallyflow.skeletons.joints import CORE_JOINTS

LIFTED_RAY_M = 0.015
"""The lifter's standard error across the line of sight, in metres."""
KEYPOINT_M = 0.04
"""A sure keypoint's standard error in metres. It is loose, as the lifter has seen it and knows detectors' habits."""
BONE_M = 0.04
"""The lifter's standard error in metres of where a bone ends, given where it starts. It is nearly all depth."""
BONE_DRIFT_M = 0.01
"""Metres by which the lifter's error in a bone changes in a frame. So corrections are smooth, and swings stay fast."""
LENGTH_M = 0.005
"""Standard deviation in metres by which a bone's length may vary in the fit."""
ROUNDS = 4
"""The Gauss-Newton iterations of the fit. More change the joints by under a millimetre."""
PIECE = 20 * FPS
"""The most frames that are solved at once, which bounds the memory."""
OVERLAP = 2 * FPS
"""Frames over which one piece of a long fit is blended into the next."""


def fit_motion(rays: KeypointRays, lifted: Lifted, standing: Standing, fps: float, *, balanced: bool = False) -> Motion:
    """The motion in the rays' world, at `fps`. With `balanced`, it also accelerates only as its feet allow."""
    floor = standing.floor_m * Z_AXIS
    rays, poses = replace(rays, origins=rays.origins - floor), at_stature(lifted, standing.stature_m)
    lengths, feet = _bone_lengths(poses), ground.Feet.of(lifted)
    sums, totals = np.zeros_like(poses), np.zeros((len(poses), 1, 1))
    with threadpool_limits(1, user_api="blas"):  # More threads would round differently.
        for start in range(0, max(len(poses) - OVERLAP, 1), PIECE - OVERLAP):
            rows = slice(start, start + PIECE)
            joints = _fit_piece(rays.rows(rows), poses[rows], lengths, feet.rows(rows), balanced)
            rising = np.arange(1.0, len(joints) + 1)[:, None, None]
            weights = np.minimum(rising, rising[::-1]) ** 2
            sums[rows] += weights * joints
            totals[rows] += weights
    path = CubicSpline(np.arange(len(poses)) / FPS, sums / totals + floor)
    positions = path(np.arange(round((rays.end_s - rays.start_s) * fps) + 1) / fps)
    assumed = (PLANTED_FEET, ON_THE_FLOOR, *[BALANCED] * balanced)
    return Motion(CORE_JOINTS, positions, fps, rays.start_s, assumed, Capture.ONE_CAMERA)


def _bone_lengths(poses: np.ndarray) -> np.ndarray:
    """(bones,) the bones' lengths in metres: the median over the frames, alike on both sides."""
    return (np.median(length(BONES @ poses), axis=0) + np.median(length(BONES @ poses[:, MIRRORED]), axis=0)) / 2


def _fit_piece(
    rays: KeypointRays, poses: np.ndarray, lengths: np.ndarray, feet: ground.Feet, balanced: bool
) -> np.ndarray:
    """(frames, JOINTS, 3) fitted joints over a floor at zero, from the lifter's `poses` in metres from the camera."""
    bones = (BONES @ poses).reshape(len(poses), -1)
    linear = [
        _on_rays(rays.origins, unit(poses), np.full(poses.shape[:2], LIFTED_RAY_M)),
        Equations((along(BONES, AXES),), bones, BONE_M),
        Equations(step(along(BONES, AXES)), np.diff(bones, axis=0), BONE_DRIFT_M),
        *ground.on_the_floor(feet),
    ]
    joints = poses + rays.origins[:, None]
    for done in range(ROUNDS):
        weights = np.nan_to_num(rays.confidence * cauchy_weights(rays.misses(joints), KEYPOINT_M)).clip(1e-12)
        equations = [
            _on_rays(rays.origins, np.nan_to_num(rays.directions), KEYPOINT_M / np.sqrt(weights)),
            Equations((along(BONES, unit(BONES @ joints)[:, :, None]),), lengths, LENGTH_M),
        ]
        if balanced and done:  # The lifter's own distances are too rough to take accelerations from.
            equations += ground.carried_by_the_feet(joints, feet)
        joints = solve(linear + equations, len(joints), JOINTS)
    return joints


def _on_rays(origins: np.ndarray, directions: np.ndarray, sigma: np.ndarray) -> Equations:
    """The equations that each joint lies on its ray, to within (frames, JOINTS) metres."""
    axes = across(directions)
    target = (axes @ origins[:, None, :, None]).reshape(len(origins), -1)
    return Equations((along(np.eye(JOINTS), axes),), target, np.repeat(sigma, 2, axis=1))
