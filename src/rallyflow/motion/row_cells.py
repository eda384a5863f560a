"""Infer a motion file's cells in motions.tsv from its content: its skeleton, frame rate, unit and up axis."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.motion.anatomy import check_proportions, stature
from rallyflow.motion.body_model import NoModelError
from rallyflow.motion.coordinates import TYPICAL_HEIGHT_M, UP_AXES, metres_per_unit, turn_to_z_up, unit_name
from rallyflow.motion.formats.arrays import stated_rate
from rallyflow.motion.formats.contents import entries_of_file
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.formats.shapes import batch_size
from rallyflow.motion.formats.smpl import with_habits
from rallyflow.motion.reading import body_of, find_joints, read_points
from rallyflow.skeletons.layouts import SKELETONS

BELIEVED_MASSES_KG = (15, 200)
"""The range in kg within which a file's stated body mass is used. Others are placeholders, or weights in newtons."""
LIKELY_FPS = 30.0
"""The frame rate assumed for a motion file that states none, only to tell still feet when finding its up axis."""
MAX_PROMPT = 300
"""The most characters of a text-to-motion prompt that are copied into a motion's `action` cell."""


def describe_motions(path: Path) -> list[dict[str, str | float | None]]:
    """The inferred cells of motions.tsv for each motion in a file. Those of a batch have a `sample`."""
    if (size := batch_size(path)) == 1:
        return [describe_motion(path)]
    return [describe_motion(path, sample) | {"sample": sample} for sample in range(size)]


def describe_motion(path: Path, sample: int | None = None) -> dict[str, str | float | None]:
    """A motion file's `skeleton`, `fps`, `units` and `up`, each None if in doubt. An unreadable file is refused.

    A file that names its joints needs no `skeleton`. A camera's frame gives `up` as "auto", which levels it.
    `mass` and `action` are there only if the file states a mass or a prompt, and `usual_fps` if its kind has one.
    """
    try:
        recording = read_points(path, sample)
    except NoModelError:
        arrays = entries_of_file(path)[sample or 0]  # These cells can be filled without a body model.
        recording = with_habits(Recording(path, np.empty((0, 0, 3)), fps=stated_rate(path, arrays)), arrays)
    cells: dict[str, str | float | None] = {"skeleton": None, "fps": recording.fps, "units": None, "up": None}
    if recording.usual_fps and not recording.fps:
        cells["usual_fps"] = recording.usual_fps
    if recording.mass and BELIEVED_MASSES_KG[0] <= recording.mass <= BELIEVED_MASSES_KG[1]:
        cells["mass"] = f"{recording.mass:.4g}"
    if prompt := "".join(filter(str.isprintable, " ".join((recording.prompt or "").split())))[:MAX_PROMPT]:
        cells["action"] = prompt
    if not recording.points.size:
        return cells
    with suppress(InputError):
        recording, skeleton = find_joints(recording, None)
        cells["skeleton"] = next((name for name, layout in SKELETONS.items() if layout is skeleton), None)
        body = body_of(recording, skeleton)
        check_proportions(path, body)
        with suppress(InputError):
            cells["units"] = unit_name(metres_per_unit(path, stature(body), None, recording.units))
        life_size = replace(body, positions=body.positions * TYPICAL_HEIGHT_M / stature(body))
        life_size = replace(life_size, fps=recording.fps or recording.usual_fps or LIKELY_FPS)
        with warnings.catch_warnings(action="ignore"):
            rotation, doubt_deg = turn_to_z_up(path, life_size, recording.up, recording.usual_up)
        axes = (up for up, turn in UP_AXES.items() if np.array_equal(turn, rotation))
        cells["up"] = "auto" if doubt_deg else next(axes)
    return cells
