"""C3D files: the labelled markers of a motion capture system, or the segments of a markerless one such as Theia3D."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.motion.coordinates import UNITS
from rallyflow.motion.formats.c3d_file import C3DFile
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.motion import Capture

MASS_KEYS = ("PROCESSING:BODYMASS", "SUBJECT:WEIGHT", "SUBJECTS:WEIGHT")
"""The C3D parameters in which Vicon and others put the person's mass in kilograms."""


def read_c3d(path: Path) -> Recording:
    """Read a C3D file's markers by label, with its rate, start time and unit, and the person's mass if it has one.

    A segment counts as a point at its origin, which is the joint that it hangs from.
    """
    file = C3DFile.open(path)
    points, origins = file.points, file.rotations[..., :3, 3]
    names = file.labels("POINT", points.shape[1])
    if origins.size:
        frames = min(len(points), len(origins)) if points.size else len(origins)
        points = np.hstack([points[:frames].reshape(frames, len(names), 3), origins[:frames]])
        names += tuple(name.removesuffix("_4X4") for name in file.labels("ROTATION", origins.shape[1]))
    if not points.size:
        raise InputError(f"{path}: holds no frame of markers or segments. Export it with its labelled trajectories.")
    is_markerless = any("THEIA" in text.upper() for text in file.texts("MANUFACTURER:COMPANY"))
    return Recording(
        path,
        points,
        names,
        file.fps,
        UNITS.get("".join(file.texts("POINT:UNITS")[:1]).lower()),
        usual_up="z",
        start_s=file.start_s,
        mass=next(filter(None, (file.number(key, 0) for key in MASS_KEYS)), None),
        capture=Capture.SEVERAL_CAMERAS if is_markerless else Capture.UNKNOWN,
    )
