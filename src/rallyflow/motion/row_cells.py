"""What a motion file reveals about itself, as the cells of its row in motions.tsv."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.motion.anatomy import check_proportions, stature
from rallyflow.motion.coordinates import TYPICAL_HEIGHT_M, UP_AXES, metres_per_unit, rotation_to_z_up, unit_name
from rallyflow.motion.reading import body_of, find_joints, read_points
from rallyflow.skeletons.layouts import SKELETONS


def describe_motion(path: Path) -> dict[str, str | float | None]:
    """`skeleton`, `fps`, `units` and `up`, each None where the file leaves doubt. An unreadable file is refused.

    A file that names its joints needs no `skeleton`. A tilted frame gives `up` as "auto", which levels it.
    """
    recording = read_points(path)
    cells: dict[str, str | float | None] = {"skeleton": None, "fps": recording.fps, "units": None, "up": None}
    with suppress(InputError):
        recording, skeleton = find_joints(recording, None)
        cells["skeleton"] = next((name for name, layout in SKELETONS.items() if layout is skeleton), None)
        body = body_of(recording, skeleton)
        check_proportions(path, body)
        with suppress(InputError):
            cells["units"] = unit_name(metres_per_unit(path, stature(body), None, recording.units))
        life_size = replace(body, positions=body.positions * TYPICAL_HEIGHT_M / stature(body))
        with warnings.catch_warnings(action="ignore"):
            rotation = rotation_to_z_up(path, life_size, recording.up, recording.usual_up)
        cells["up"] = next((up for up, turn in UP_AXES.items() if np.array_equal(turn, rotation)), "auto")
    return cells
