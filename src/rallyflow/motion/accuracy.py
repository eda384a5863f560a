"""The errors of an estimated motion against the true one: of its joints' places (MPJPE) and acceleration."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import RallyflowWarning, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import degrees_between, length, unit
from rallyflow.motion import cleaning
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.coordinates import UNITS, UP_AXES
from rallyflow.motion.formats.recording import resample
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS
from rallyflow.motion.synchrony import DURATION_TOLERANCE_S, synchronised

SAME_FRAME_DEGREES = 30.0
"""Degrees within which two files' verticals must lie for their motions to share a coordinate frame."""
TYPICAL_DISTANCE_M = 5.0
"""The usual distance in metres from a camera to its subject."""
TYPICAL_AIM_DEGREES = 15.0
"""Degrees by which a camera may aim past its subject: as unlikely as standing e times too near or too far."""


def pose_errors(estimate: Motion, truth: Motion, cameras: Path | None = None) -> dict[str, float]:
    """Mean errors over the joints that both have, at the estimate's frames, for as long as both last.

    `mpjpe_mm` is relative to the pelvis, `mpjpe_g_mm` is in the world, `pa_mpjpe_mm` is after the best rotation, scale
    and shift of each pose, and `mpjpe_2d_px` is between the two motions' projections into every camera of the file.
    `accel_error_m_s2` is relative to the pelvis at 25 fps, and `hover_mm` is by how much the lowest joint is too high.
    """
    joints = [name for name in estimate.joints if name in truth.joints]
    durations = len(estimate) / estimate.fps, len(truth) / truth.fps
    estimate, truth = synchronised(estimate, truth)
    if abs(durations[0] - durations[1]) > DURATION_TOLERANCE_S:
        warn(
            f"The motion lasts {durations[0]:.2f} s and its reference {durations[1]:.2f} s. They are compared from "
            f"{estimate.start_s:.2f} s of the motion and {truth.start_s:.2f} s of the reference, for as long as both "
            "last. If those are not the same moment, set start and end in both rows."
        )
    estimate, truth = _levelled_like(estimate, truth).with_joints(joints), truth.with_joints(joints)
    frames = np.arange(len(estimate)) * truth.fps / estimate.fps
    frames = frames[frames < len(truth) - 1 + 1e-6]
    found, true = estimate.positions[: len(frames)], resample(truth.positions, np.arange(len(truth)), frames)
    error = found - true
    errors = {
        "mpjpe_mm": 1000 * float(length(error - error[:, [joints.index("pelvis")]]).mean()),
        "mpjpe_g_mm": 1000 * float(length(error).mean()),
        "pa_mpjpe_mm": 1000 * float(length(_aligned(found, true) - true).mean()),
        "accel_error_m_s2": _acceleration_error(estimate, truth),
        "hover_mm": 1000 * float(np.maximum(found[..., 2].min(axis=1) - true[..., 2].min(axis=1), 0).mean()),
    }
    if cameras is not None:
        every_camera = [camera for rig in read_rigs(cameras).values() for camera in rig.values()]
        rig = _in_our_world(every_camera, subject=true.mean(axis=(0, 1)))
        errors["mpjpe_2d_px"] = float(np.mean([_pixel_errors(camera, found, true) for camera in rig]))
    return errors


def corrected_errors(
    simulated: Motion, estimate: Motion, truth: Motion, cameras: Path | None = None
) -> dict[str, float]:
    """The MPJPEs of the simulation that followed an estimate, each key with `corrected_` before it.

    Only the estimate's own joints count, so that the two compare.
    """
    joints = [name for name in simulated.joints if name in estimate.joints]
    simulated = replace(simulated, from_file=estimate.from_file, tilt_doubt_deg=estimate.tilt_doubt_deg)
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # The estimate's errors have warned.
        errors = pose_errors(simulated.with_joints(joints), truth, cameras)
    return {f"corrected_{key}": error for key, error in errors.items() if "mpjpe" in key}


def _levelled_like(estimate: Motion, truth: Motion) -> Motion:
    """The estimate, turned as its truth was if both came in one camera's frame. Each was levelled by itself."""
    own, other = (unit(motion.from_file) for motion in (estimate, truth))
    if not (estimate.tilt_doubt_deg and truth.tilt_doubt_deg) or degrees_between(own[2], other[2]) > SAME_FRAME_DEGREES:
        return estimate
    return replace(estimate, positions=estimate.positions @ own @ other.T)


def _aligned(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(frames, joints, 3): each pose turned, scaled and shifted onto the true one, by Procrustes analysis."""
    found, centre = found - found.mean(axis=1, keepdims=True), true.mean(axis=1, keepdims=True)
    left, spreads, right = np.linalg.svd(found.mT @ (true - centre))
    handedness = np.linalg.det(left @ right)
    left[..., 2] *= handedness[:, None]
    spreads[:, 2] *= handedness
    scales = spreads.sum(axis=1) / np.square(found).sum(axis=(1, 2))
    return scales[:, None, None] * found @ left @ right + centre


def _acceleration_error(estimate: Motion, truth: Motion) -> float:
    """The mean acceleration error in m/s². Both are taken at one rate, as that of noise grows with its square."""
    found, true = (each.positions - each.joint("pelvis")[:, None] for each in map(cleaning.resample, (estimate, truth)))
    return float(length(np.diff(found[: len(true)] - true[: len(found)], 2, axis=0)).mean() * FPS**2)


def _pixel_errors(camera: Camera, found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(frames, joints) errors in pixels, at most the picture's diagonal: a joint behind the lens has no image."""
    return np.fmin(length(camera.project(found) - camera.project(true)), 2 * length(camera.centre))


def _in_our_world(rig: list[Camera], subject: np.ndarray) -> list[Camera]:
    """The cameras in metres with Z up. Their file states neither, so that is taken with which they face the subject."""

    def unlikeliness(cameras: list[Camera]) -> float:
        sights = np.array([subject - camera.position for camera in cameras])
        rotations = np.array([camera.rotation for camera in cameras])
        aside = degrees_between(sights, rotations[:, 2]) / TYPICAL_AIM_DEGREES
        upside_down = rotations[:, 1, 2]
        too_near_or_far = np.abs(np.log(length(sights) / TYPICAL_DISTANCE_M))
        return float(np.mean(aside + upside_down + too_near_or_far))

    worlds = (
        [replace(camera, rotation=camera.rotation @ turn.T, position=turn @ camera.position * unit) for camera in rig]
        for turn in UP_AXES.values()
        for unit in UNITS.values()
    )
    return min(worlds, key=unlikeliness)
