"""A motion from calibrated cameras: their 2D poses lifted, triangulated, or used to place camera-relative poses."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.geometry.camera import Camera
from rallyflow.motion.anatomy import check_proportions, stature
from rallyflow.motion.coordinates import UNITS, UP_AXES, metres_per_unit
from rallyflow.motion.formats.recording import Recording, frame_rate, frames_between
from rallyflow.motion.gaps import fill_gaps, mark_missing
from rallyflow.motion.lifting.one_view import lift_view
from rallyflow.motion.motion import Capture, Motion
from rallyflow.motion.rays import Rays, fit_translation
from rallyflow.motion.reading import Declared, read_points, skeleton_of, to_motion
from rallyflow.motion.triangulation import triangulate
from rallyflow.motion.views import Views, find_cameras, read_views
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.layouts import Skeleton

CHECKED_S = 10.0
"""Seconds at the start of a motion's 2D camera views that are test-processed, to catch errors before any job."""
WRONG_MISS_M = 0.12
"""The median distance in metres of 3D joints from their camera rays at which they are refused as another scene's."""
NEAR_FLOOR_M = 0.5
"""Metres from zero height within which the feet must land, for a guess at a camera position's unit to hold."""


def motion_from_views(
    views: Path, cameras: Path, path: Path | None = None, seed: int = 0, smpl_model: Path | None = None, **cells: Any
) -> Motion:
    """A 3D motion from calibrated 2D poses: lifted from one view, triangulated from several, or `path` placed by them.

    `cells` are the keywords of `read_motion`. `skeleton` and `units` describe the poses of `path` where there are any,
    and otherwise the views and the cameras' world. `up` always describes that world.
    """
    declared = Declared(**cells)
    if path is not None:
        return _place_poses(read_points(path, smpl_model=smpl_model), views, cameras, declared)
    poses = read_views(views, declared.skeleton)
    if len(poses.pixels) == 1:
        return lift_view(poses, find_cameras(poses, cameras)[0], declared)
    return _triangulate_views(poses, cameras, declared, seed)


def check_views(views: Path, cameras: Path, path: Path | None = None, **cells: Any) -> None:
    """Validate a motion's 2D views and cameras quickly, by reconstructing only their first `CHECKED_S` seconds."""
    last = (cells.get("start") or 0) + CHECKED_S
    cells["end"] = min(cells.get("end") or last, last)
    motion_from_views(views, cameras, path, **cells)


def _triangulate_views(views: Views, cameras: Path, declared: Declared, seed: int) -> Motion:
    path = views.path
    fps = frame_rate(path, views.fps, declared.fps)
    frames = frames_between(path, views.pixels.shape[1], fps, declared.start, declared.end)
    rays = Rays.from_cameras(find_cameras(views, cameras), views.pixels[:, frames])
    points = np.full((*views.pixels.shape[1:3], 3), np.nan)
    points[frames] = triangulate(rays, views.joints, fps, seed)
    return to_motion(
        Recording(path, points, fps=fps, capture=Capture.SEVERAL_CAMERAS), Skeleton.of(views.joints), declared
    )


def _place_poses(recording: Recording, views_path: Path, cameras: Path, declared: Declared) -> Motion:
    """A motion from camera-relative 3D poses, moved in the world to project onto the best-fitting view's 2D poses."""
    path = recording.path
    skeleton = skeleton_of(recording, declared.skeleton)
    views = read_views(views_path, declared.skeleton, only_if_size=recording.points.shape[1])
    if views.pixels.shape[1] != len(recording.points):
        raise InputError(
            f"{views_path}: has {views.pixels.shape[1]} frames, but {path.name} has {len(recording.points)}. "
            "Give the same frames in both."
        )
    fps = frame_rate(path, recording.fps or views.fps, declared.fps)
    frames = frames_between(path, len(recording.points), fps, declared.start, declared.end)
    poses = Motion(skeleton.names, skeleton.select(mark_missing(recording.points))[frames], fps)
    poses = fill_gaps(path, poses, frames[0])
    check_proportions(path, poses)
    scale = metres_per_unit(path, stature(poses), declared.units, recording.units)
    poses = replace(poses, positions=(poses.positions - poses.joint("pelvis")[:, None]) * scale)

    rig = find_cameras(views, cameras)
    pixels = views.pixels[:, frames][:, :, [views.joints.index(name) for name in LIMB_JOINTS]]
    placements, misses = zip(*map(_place_by_view, [poses] * len(rig), rig, pixels), strict=True)
    best = int(np.argmin(misses))
    if not misses[best] < WRONG_MISS_M:
        raise InputError(
            f"{path}: these poses do not project onto those of {views_path.name}. "
            "Give them in the camera's axes (x right, y down, z ahead), for the same frames."
        )
    points = np.full((len(recording.points), len(poses.joints), 3), np.nan)
    unit = _unit_of_position(rig[best], placements[best], scale)
    points[frames] = placements[best] + unit * rig[best].position
    placed = Recording(path, points, fps=fps, units=1.0, start_s=recording.start_s, capture=Capture.ONE_CAMERA)
    motion = to_motion(placed, Skeleton.of(poses.joints), replace(declared, units=None))
    return replace(motion, from_file=motion.from_file * unit)


def _place_by_view(poses: Motion, camera: Camera, pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """3D poses placed by one view, as metres from the camera in world axes, and their median distance from its rays."""
    turned = poses.positions @ camera.rotation
    limbs = turned[:, [poses.joints.index(name) for name in LIMB_JOINTS]]
    translation, miss = fit_translation(limbs, camera.rays(pixels), poses.fps)
    return turned + translation[:, None], miss


def _unit_of_position(camera: Camera, placed: np.ndarray, scale: float) -> float:
    """Metres per unit of a camera's position: the unit that puts the subject's feet at zero height, or else `scale`."""
    up = max((turn[2] for turn in UP_AXES.values()), key=lambda axis: -camera.rotation[1] @ axis)
    feet_from_camera = np.nanmedian((placed @ up).min(axis=1))
    floors = {unit: abs(feet_from_camera + unit * camera.position @ up) for unit in (scale, *UNITS.values())}
    unit = min(floors, key=floors.__getitem__)
    if floors[unit] < NEAR_FLOOR_M:
        return unit
    if camera.position.any():
        warn("The floor is not at zero, so the camera's position is taken to be in the unit of the poses.")
    return scale
