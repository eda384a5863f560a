"""The errors of an estimated motion against its ground truth: in joint positions (MPJPE) and accelerations."""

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
"""The scale in degrees of a camera's aim off its subject, in the cost that picks a calibration's unit and up axis."""


def pose_errors(estimate: Motion, truth: Motion, cameras: Path | None = None) -> dict[str, float]:
    """An estimated motion's mean errors against its ground truth, over the joints and the time that both have.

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
    """The MPJPEs against the ground truth of an estimate's physics simulation, under keys that begin `corrected_`.

    Only the estimate's own joints count, so that the two compare.
    """
    joints = [name for name in simulated.joints if name in estimate.joints]
    simulated = replace(simulated, from_file=estimate.from_file, tilt_doubt_deg=estimate.tilt_doubt_deg)
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # These warnings were already given.
        errors = pose_errors(simulated.with_joints(joints), truth, cameras)
    return {f"corrected_{key}": error for key, error in errors.items() if "mpjpe" in key}


def _levelled_like(estimate: Motion, truth: Motion) -> Motion:
    """An estimated motion, re-levelled by its ground truth's rotation if both came in one tilted camera's axes."""
    own, other = (unit(motion.from_file) for motion in (estimate, truth))
    if not (estimate.tilt_doubt_deg and truth.tilt_doubt_deg) or degrees_between(own[2], other[2]) > SAME_FRAME_DEGREES:
        return estimate
    return replace(estimate, positions=estimate.positions @ own @ other.T)


def _aligned(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) each estimated pose, rotated, scaled and shifted onto the true one by Procrustes analysis."""
    found, centre = found - found.mean(axis=1, keepdims=True), true.mean(axis=1, keepdims=True)
    left, spreads, right = np.linalg.svd(found.mT @ (true - centre))
    handedness = np.linalg.det(left @ right)
    left[..., 2] *= handedness[:, None]
    spreads[:, 2] *= handedness
    scales = spreads.sum(axis=1) / np.square(found).sum(axis=(1, 2))
    return scales[:, None, None] * found @ left @ right + centre


def _acceleration_error(estimate: Motion, truth: Motion) -> float:
    """The mean error in m/s² of joint accelerations relative to the pelvis, with both motions resampled to 25 fps."""
    found, true = (each.positions - each.joint("pelvis")[:, None] for each in map(cleaning.resample, (estimate, truth)))
    return float(length(np.diff(found[: len(true)] - true[: len(found)], 2, axis=0)).mean() * FPS**2)


def _pixel_errors(camera: Camera, found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(frames, joints) pixels between estimated and true joints as projected, capped at the picture's diagonal."""
    return np.fmin(length(camera.project(found) - camera.project(true)), 2 * length(camera.centre))


def _in_our_world(rig: list[Camera], subject: np.ndarray) -> list[Camera]:
    """Calibrated cameras in metres with Z up.

    Their file's unit and up axis are those that best aim them at `subject`.
    """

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
