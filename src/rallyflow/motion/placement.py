"""A global position for poses that are relative to a camera, from where that camera sees them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.camera import Camera
from rallyflow.motion.anatomy import check_proportions, stature
from rallyflow.motion.gaps import fill_gaps, mark_missing
from rallyflow.motion.motion import Motion
from rallyflow.motion.rays import Rays, robust_weights, stiffness_for
from rallyflow.motion.reading import read_points, skeleton_of, to_motion
from rallyflow.motion.recording import Recording, frame_rate, frames_between
from rallyflow.motion.skeletons import LIMB_JOINTS, Skeleton
from rallyflow.motion.triangulation import choose_rig
from rallyflow.motion.views import Views, read_views, rigs_for
from rallyflow.motion.world import UNITS, UP_AXES, metres_per_unit

MIN_JOINTS = 4
TOLERANCE = 0.06
"""Metres: a joint this near its ray agrees with it."""
WRONG_MISS = 0.12
"""Metres: the median miss at which the poses cannot be what the camera saw."""
CUTOFF = 1.5
"""Hertz, for one ray. All the rays together follow sideways movement up to 2.8 Hz, and depth up to about 0.7 Hz."""
ROUNDS = 4
FLOOR_REACH = 0.5
"""Metres from zero within which the feet show the unit of the camera's position."""


def place_motion(
    path: Path,
    views: Path,
    cameras: Path,
    skeleton: str | Path | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Motion:
    """Poses in a camera's axes (x right, y down, z ahead), moved so that they project onto its 2D poses.

    `skeleton` and `units` describe the poses, and `up` the cameras' world. Of several views, the one that fits is used.
    """
    recording = read_points(path)
    layout = skeleton_of(recording, skeleton)
    seen = _read_matching_views(views, recording, skeleton)
    fps = frame_rate(path, recording.fps or seen.fps, fps)
    frames = frames_between(path, len(recording.points), fps, start, end)
    poses = fill_gaps(path, Motion(layout.names, layout.select(mark_missing(recording.points))[frames], fps), frames[0])
    check_proportions(path, poses)
    scale = metres_per_unit(path, stature(poses), units, recording.units)
    poses = replace(poses, positions=(poses.positions - poses.joint("pelvis")[:, None]) * scale)

    rig = _rig(seen, cameras)
    pixels = seen.pixels[:, frames][:, :, [seen.joints.index(name) for name in LIMB_JOINTS]]
    fits = [_fit(poses, camera, view) for camera, view in zip(rig, pixels, strict=True)]
    camera, (placed, miss) = min(zip(rig, fits, strict=True), key=lambda fit: fit[1][1])
    if not miss < WRONG_MISS:
        raise InputError(
            f"{path}: these poses do not project onto those of {views.name}. "
            "Give them in the camera's axes (x right, y down, z ahead), for the same frames."
        )
    points = np.full((len(recording.points), *placed.shape[1:]), np.nan)
    points[frames] = placed + _position_in_metres(camera, placed, scale)
    return to_motion(Recording(path, points, units=1.0), Skeleton.of(poses.joints), fps, None, up, start, end)


def locate(joints: np.ndarray, directions: np.ndarray, fps: float) -> tuple[np.ndarray, float]:
    """The smooth shift (frames, 3) that puts joints on their rays from the origin, and their median miss.

    `joints` are in metres, and both are (frames, joints, 3). The shift is NaN in a frame with too few rays.
    """
    rays = Rays(-joints.swapaxes(0, 1)[:, :, None], directions.swapaxes(0, 1)[:, :, None])
    usable = rays.seen.sum(axis=0)[:, 0] >= MIN_JOINTS
    if usable.sum() < 2:
        return np.full((len(joints), 3), np.nan), np.inf
    weights = rays.seen.astype(float)
    for _ in range(ROUNDS):
        shift = rays.smooth_path(weights, stiffness_for(CUTOFF, fps))
        weights = robust_weights(rays.misses(shift), TOLERANCE)
    return np.where(usable[:, None], shift[:, 0], np.nan), float(np.median(rays.misses(shift)[rays.seen]))


def _fit(poses: Motion, camera: Camera, pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """The joints in the world's axes, from the camera, and their median miss."""
    turned = poses.positions @ camera.rotation
    shift, miss = locate(turned[:, [poses.joints.index(name) for name in LIMB_JOINTS]], camera.rays(pixels), poses.fps)
    return turned + shift[:, None], miss


def _read_matching_views(path: Path, recording: Recording, skeleton: str | Path | None) -> Views:
    views = read_views(path, skeleton, only_if_size=recording.points.shape[1])
    if views.pixels.shape[1] != len(recording.points):
        raise InputError(
            f"{path}: has {views.pixels.shape[1]} frames, but {recording.path.name} has {len(recording.points)}. "
            "Give the same frames in both."
        )
    return views


def _rig(views: Views, cameras: Path) -> list[Camera]:
    if len(views.pixels) > 1:
        return choose_rig(views, cameras)
    rigs = rigs_for(views, cameras)
    if len(rigs) > 1:
        raise InputError(
            f"{cameras}: has this camera under {' and '.join(rigs)}, and one view cannot tell which is meant. "
            "Give a file with only the right one."
        )
    return next(iter(rigs.values()))


def _position_in_metres(camera: Camera, placed: np.ndarray, scale: float) -> np.ndarray:
    """One camera cannot show the unit of its position, so take the one that puts the feet on a floor at zero."""
    up = max((turn[2] for turn in UP_AXES.values()), key=lambda axis: -camera.rotation[1] @ axis)
    below = np.nanmedian((placed @ up).min(axis=1))
    unit = min((scale, *UNITS.values()), key=lambda unit: abs(below + unit * camera.position @ up))
    if abs(below + unit * camera.position @ up) < FLOOR_REACH:
        return unit * camera.position
    if camera.position.any():
        warn("The floor is not at zero, so the camera's position is taken to be in the unit of the poses.")
    return scale * camera.position
