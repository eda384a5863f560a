"""Fit a 3D motion to the lifting network's poses, the 2D keypoints, constant bone lengths and the floor.

Each constraint is a set of equations in the joints' positions, with a standard error. Those that are not linear are
made so about the last solution, for a few rounds of Gauss-Newton.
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
"""The standard error in metres of a lifted 3D joint, across the camera's line of sight."""
KEYPOINT_M = 0.04
"""The standard error in metres of a confident 2D keypoint's ray in the 3D fit. Loose, as the lifter has used it."""
BONE_M = 0.04
"""The standard error in metres of a lifted bone's vector, in the 3D fit. It is nearly all in depth."""
BONE_DRIFT_M = 0.01
"""The standard deviation in metres of the 3D fit's correction to a lifted bone from one frame to the next."""
LENGTH_M = 0.005
"""The standard deviation in metres by which a bone's length may vary in the monocular 3D fit."""
ROUNDS = 4
"""The Gauss-Newton iterations of the monocular 3D fit. More change the joints by under a millimetre."""
PIECE = 20 * FPS
"""The most frames of the monocular 3D fit that are solved at once, which bounds the memory."""
OVERLAP = 2 * FPS
"""The frames over which one piece of a long monocular 3D fit is blended into the next."""


def fit_motion(rays: KeypointRays, lifted: Lifted, standing: Standing, fps: float, *, balanced: bool = False) -> Motion:
    """Fit a 3D motion at `fps` to lifted poses and keypoint rays.

    With `balanced`, its feet must be able to carry it.
    """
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
    """(frames, JOINTS, 3) fitted joints in metres over a floor at zero, from lifted `poses` relative to the camera."""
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
    """The least-squares equations that put each joint on its camera ray, with standard errors `sigma` in metres."""
    axes = across(directions)
    target = (axes @ origins[:, None, :, None]).reshape(len(origins), -1)
    return Equations((along(np.eye(JOINTS), axes),), target, np.repeat(sigma, 2, axis=1))
