"""The mean per-joint position errors (MPJPE) of an estimated motion against the true one."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import RallyflowWarning, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import degrees_between, length
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.coordinates import UNITS, UP_AXES
from rallyflow.motion.formats.recording import resample
from rallyflow.motion.motion import Motion

DURATION_TOLERANCE_S = 0.1
"""By how much two motions may differ in length without a warning."""
TYPICAL_DISTANCE_M = 5.0
"""From a camera to its subject."""
TYPICAL_AIM_DEGREES = 15.0
"""Looking this far past the subject is as unlikely as standing e times too near or too far."""


def pose_errors(estimate: Motion, truth: Motion, cameras: Path | None = None) -> dict[str, float]:
    """Mean errors over the joints that both have, at the estimate's frames, for as long as both last.

    `mpjpe_mm` is relative to the pelvis, `mpjpe_g_mm` is in the world, and `mpjpe_2d_px` is between the two motions'
    projections into every camera of the file.
    """
    joints = [name for name in estimate.joints if name in truth.joints]
    durations = len(estimate) / estimate.fps, len(truth) / truth.fps
    if abs(durations[0] - durations[1]) > DURATION_TOLERANCE_S:
        warn(
            f"The motion lasts {durations[0]:.2f} s and its reference {durations[1]:.2f} s. They are compared from "
            "their first frames for as long as both last; set start and end alike in both rows."
        )
    frames = np.arange(len(estimate)) * truth.fps / estimate.fps
    frames = frames[frames < len(truth) - 1 + 1e-6]
    found = np.stack([estimate.joint(name)[: len(frames)] for name in joints], axis=1)
    true = np.stack([truth.joint(name) for name in joints], axis=1)
    true = resample(true, np.arange(len(truth)), frames)
    error = found - true
    errors = {
        "mpjpe_mm": 1000 * float(length(error - error[:, [joints.index("pelvis")]]).mean()),
        "mpjpe_g_mm": 1000 * float(length(error).mean()),
    }
    if cameras is not None:
        every_camera = [camera for rig in read_rigs(cameras).values() for camera in rig.values()]
        rig = _in_our_world(every_camera, subject=true.mean(axis=(0, 1)))
        errors["mpjpe_2d_px"] = float(np.mean([_pixel_errors(camera, found, true) for camera in rig]))
    return errors


def corrected_errors(
    simulated: Motion, estimate: Motion, truth: Motion, cameras: Path | None = None
) -> dict[str, float]:
    """The `pose_errors` of the simulation that followed an estimate, each key with `corrected_` before it.

    Only the estimate's own joints count, so that the two compare.
    """
    joints = tuple(name for name in simulated.joints if name in estimate.joints)
    positions = np.stack([simulated.joint(name) for name in joints], axis=1)
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # The estimate's errors have warned.
        errors = pose_errors(replace(simulated, joints=joints, positions=positions), truth, cameras)
    return {f"corrected_{key}": error for key, error in errors.items()}


def _pixel_errors(camera: Camera, found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """(frames, joints) pixels, at most the picture's diagonal: a joint beside or behind the lens has no true image."""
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
