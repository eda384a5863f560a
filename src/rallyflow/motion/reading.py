"""From a motion file, and what a sheet says about it, to a checked `Motion`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.motion.anatomy import check_handedness, check_proportions, stature
from rallyflow.motion.assumptions import check_pace, warn_outside_method
from rallyflow.motion.formats.arrays import as_points, read_numpy
from rallyflow.motion.formats.bvh import read_bvh
from rallyflow.motion.formats.table import read_joint_table
from rallyflow.motion.formats.trc import read_trc
from rallyflow.motion.gaps import fill_gaps, mark_missing
from rallyflow.motion.motion import CORE_JOINTS, FORMAT_KEY, OPTIONAL_JOINTS, Motion
from rallyflow.motion.recording import Recording, frame_rate, frames_between
from rallyflow.motion.skeletons import Skeleton, find_skeleton
from rallyflow.motion.world import metres_per_unit, rotation_to_z_up

READERS = {
    ".npy": read_numpy,
    ".npz": read_numpy,
    ".csv": read_joint_table,
    ".tsv": read_joint_table,
    ".bvh": read_bvh,
    ".trc": read_trc,
}


def read_motion(
    path: Path,
    skeleton: str | Path | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Motion:
    """Read a motion in metres with Z up, at the file's own rate, from `start` to `end` in seconds.

    `skeleton` is a layout's name or the path of a joint map. What is declared is checked against the body; what is
    not is found from the file, or refused if that leaves doubt. The poses themselves are never corrected.
    """
    return to_motion(*read_recording(path, skeleton), fps, units, up, start, end)


def read_recording(path: Path, skeleton: str | Path | None) -> tuple[Recording, Skeleton]:
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise InputError(f"{path}: is not a kind of motion file that can be read. Use one of: {', '.join(READERS)}.")
    if suffix == ".npz" and FORMAT_KEY in read_arrays(path):
        return _read_own(path)
    recording = READERS[suffix](path)
    return recording, find_skeleton(path, recording.points.shape[1], recording.names, skeleton)


def to_motion(
    recording: Recording,
    skeleton: Skeleton,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
) -> Motion:
    path = recording.path
    fps = frame_rate(path, recording.fps, fps)
    frames = frames_between(path, len(recording.points), fps, start, end)
    first = max(frames.start, recording.first_frame)
    whole = Motion(skeleton.names, skeleton.select(mark_missing(recording.points)), fps)
    motion = fill_gaps(path, replace(whole, positions=whole.positions[first : frames.stop]), first)

    body = _complete_frames(whole, motion)
    check_proportions(path, body)
    scale = metres_per_unit(path, stature(body), units, recording.units)
    rotation = rotation_to_z_up(path, replace(body, positions=body.positions * scale), up or recording.up)
    check_handedness(path, body)

    motion = replace(motion, positions=motion.positions @ rotation.T * scale)
    check_pace(path, motion)
    warn_outside_method(motion)
    return motion


def _read_own(path: Path) -> tuple[Recording, Skeleton]:
    motion = Motion.load(path)
    points = as_points(path, motion.positions)
    if not set(CORE_JOINTS) <= set(motion.joints) or len(motion.joints) != points.shape[1]:
        raise InputError(f"{path}: does not name every joint of a rallyflow motion. Make it again.")
    joints = {name: (index,) for index, name in enumerate(motion.joints) if name in CORE_JOINTS + OPTIONAL_JOINTS}
    return Recording(path, points, motion.joints, motion.fps, units=1.0, up="z"), Skeleton(len(motion.joints), joints)


def _complete_frames(whole: Motion, stretch: Motion) -> Motion:
    """The frames by which to judge the body: all that have every joint, so that each stretch of a file fares alike."""
    positions = np.stack([whole.joint(name) for name in stretch.joints], axis=1)
    complete = positions[np.isfinite(positions).all(axis=(1, 2))]
    return replace(stretch, positions=complete) if len(complete) >= len(stretch) else stretch
