"""Read a motion file, with what its sheet row declares, into a checked `Motion`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rallyflow.errors import InputError
from rallyflow.motion.anatomy import check_depth, check_handedness, check_proportions, has_hands, stature
from rallyflow.motion.coordinates import metres_per_unit, turn_to_z_up
from rallyflow.motion.formats.arrays import read_entries
from rallyflow.motion.formats.bvh import read_bvh
from rallyflow.motion.formats.c3d import read_c3d
from rallyflow.motion.formats.contents import entries_of, entries_of_file
from rallyflow.motion.formats.recording import Recording, frames_between
from rallyflow.motion.formats.shapes import check_length
from rallyflow.motion.formats.table import read_joint_table
from rallyflow.motion.formats.trc import read_trc
from rallyflow.motion.gaps import fill_gaps, interpolate, mark_missing
from rallyflow.motion.markers import from_markers
from rallyflow.motion.motion import Motion
from rallyflow.motion.preconditions import check_pace, warn_outside_method
from rallyflow.motion.settings import ARRAY_SUFFIXES
from rallyflow.skeletons.identify import find_skeleton
from rallyflow.skeletons.joints import CORE_JOINTS, part_of
from rallyflow.skeletons.layouts import Skeleton
from rallyflow.tables import WORKBOOK_SUFFIXES

READERS: dict[str, Callable[[Path], Recording]] = {
    ".csv": read_joint_table,
    ".tsv": read_joint_table,
    ".bvh": read_bvh,
    ".trc": read_trc,
    ".c3d": read_c3d,
}
"""The reader of each kind of motion file that is not of arrays, by its suffix."""
MOTION_SUFFIXES = (*ARRAY_SUFFIXES, *READERS)
"""The file suffixes that are recognised as those of motion files."""
OTHER_TABLE_SUFFIXES = (".txt", *WORKBOOK_SUFFIXES)
"""The suffixes of workbooks and .txt files, which are read as joint tables if a sheet names one as a motion."""
IN_MEMORY = Path("the array")
"""The name by which messages call a motion that was given in memory, and not as a file."""

Source = Path | ArrayLike | Mapping[Any, Any] | Sequence[Mapping[Any, Any]]
"""A motion's file, or what a file of arrays may hold: an array, a tensor, or a model's dict of them."""


@dataclass(frozen=True)
class Declared:
    """What a row of motions.tsv declares about its file: its skeleton, rate, unit, up axis and span in seconds."""

    skeleton: str | Path | None = None
    fps: float | None = None
    units: str | float | None = None
    up: str | None = None
    start: float | None = None
    end: float | None = None


def read_motion(
    source: Source,
    skeleton: str | Path | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
    sample: int | None = None,
    smpl_model: Path | None = None,
) -> Motion:
    """Read a motion file or array into metres with Z up, at its own rate, from `start` to `end` in seconds.

    `skeleton` is a layout's name or the path of a joint map. What is declared is checked against the body; what is
    not is found from the file, or refused if that leaves doubt. The poses themselves are never corrected.
    `sample` counts the motions of a batch from 0, and `smpl_model` is the config's `smpl.model`.
    """
    if isinstance(source, Path):
        check_length(source, fps, start, end)
    recording = read_points(source, sample, smpl_model)
    return to_motion(*find_joints(recording, skeleton), Declared(skeleton, fps, units, up, start, end))


def read_points(source: Source, sample: int | None = None, smpl_model: Path | None = None) -> Recording:
    """Read the raw markers or joints of a motion file or an array, with the reader for its format."""
    if not isinstance(source, Path):
        return read_entries(IN_MEMORY, entries_of(source), sample, smpl_model)
    suffix = source.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        return read_entries(source, entries_of_file(source), sample, smpl_model)
    if sample:
        raise InputError(f"{source}: holds one motion, so it has no sample {sample}. Leave sample empty.")
    if suffix in OTHER_TABLE_SUFFIXES:
        return read_joint_table(source)
    if suffix not in READERS:
        raise InputError(
            f"{source}: is not a kind of motion file that can be read. Use one of: {', '.join(MOTION_SUFFIXES)}."
        )
    return READERS[suffix](source)


def find_joints(recording: Recording, declared: str | Path | None) -> tuple[Recording, Skeleton]:
    """The recording, with joint centres in place of markers if it has those, and its skeleton."""
    recording = from_markers(recording, declared) or recording
    return recording, skeleton_of(recording, declared)


def skeleton_of(recording: Recording, declared: str | Path | None) -> Skeleton:
    """Which of a recording's points are which joints. Of two skeletons of one size, that of human proportions wins."""
    if recording.is_ours:
        return Skeleton.of(recording.names or ())
    size = recording.points.shape[1]
    return find_skeleton(recording.path, size, recording.names, declared, partial(_is_human, recording))


def to_motion(recording: Recording, skeleton: Skeleton, declared: Declared) -> Motion:
    """A checked motion in metres with Z up from a raw recording: cut to the declared span, with its gaps filled."""
    path = recording.path
    fps = recording.rate(declared.fps)
    frames = frames_between(path, len(recording.points), fps, declared.start, declared.end, recording.first_frame)
    positions = skeleton.select(mark_missing(recording.points))
    motion = fill_gaps(path, Motion(skeleton.names, positions[frames], fps), frames.start)

    body = body_of(recording, skeleton)
    if not has_hands(body):
        kept = [part_of(name) != "hand" for name in motion.joints]
        motion = Motion(tuple(compress(motion.joints, kept)), motion.positions[:, kept], fps)
    check_depth(path, body)
    check_proportions(path, body, is_named=recording.names is not None)
    scale = metres_per_unit(path, stature(body), declared.units, recording.units)
    life_size = replace(body, positions=body.positions * scale, fps=fps)
    rotation, tilt_doubt_deg = turn_to_z_up(path, life_size, declared.up or recording.up, recording.usual_up)
    check_handedness(path, body)

    motion = replace(
        motion,
        positions=motion.positions @ rotation.T * scale,
        start_s=recording.start_s + (recording.start_frame + frames.start) / fps,
        assumed=recording.assumed,
        capture=recording.capture,
        from_file=rotation * scale,
        tilt_doubt_deg=max(tilt_doubt_deg, recording.tilt_doubt_deg),
    )
    check_pace(path, motion)
    warn_outside_method(motion)
    return motion


def body_of(recording: Recording, skeleton: Skeleton) -> Motion:
    """All of a recording's complete poses, in its file's unit and axes, so that checks do not depend on the span."""
    positions = skeleton.select(mark_missing(recording.points))[recording.first_frame :]
    complete = np.isfinite(positions[:, : len(CORE_JOINTS)]).all(axis=(1, 2))
    positions = positions[complete] if complete.any() else interpolate(positions)
    present = np.isfinite(positions).all(axis=(0, 2))
    if not present[: len(CORE_JOINTS)].all():
        raise InputError(f"{recording.path}: {skeleton.names[present.argmin()]} is in no frame. Add it at the source.")
    return Motion(tuple(compress(skeleton.names, present)), positions[:, present], fps=np.nan)


def _is_human(recording: Recording, skeleton: Skeleton) -> bool:
    try:
        check_proportions(recording.path, body_of(recording, skeleton))
    except InputError:
        return False
    return True
