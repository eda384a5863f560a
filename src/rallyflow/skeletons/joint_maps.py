"""Read a joint map: a user's YAML file that says which of a motion file's points are which joints."""

import re
from pathlib import Path

from rallyflow.errors import InputError, suggest
from rallyflow.files import read_yaml
from rallyflow.skeletons.joints import CORE_JOINTS, OPTIONAL_JOINTS
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.skeletons.spelling import Points

LAYOUT_KEY = "skeleton"
"""The key in a YAML joint map that names a standard skeleton, which supplies the joints that the map omits."""


def read_joint_map(path: Path, size: int, names: tuple[str, ...] | None) -> tuple[Points, str | None]:
    """Read a YAML joint map: each joint's point indices, and the standard skeleton named for the rest, if any."""
    content = read_yaml(path, as_text=True)
    if not isinstance(content, dict):
        raise InputError(f"{path}: is not a joint map. Write one line for each joint, such as 'left_knee: 5'.")
    layout = str(content.pop(LAYOUT_KEY)).lower() if LAYOUT_KEY in content else None
    if layout is not None and layout not in SKELETONS:
        raise InputError(f"{path}: there is no skeleton '{layout:.60}'. {suggest(layout, SKELETONS)}")
    known = CORE_JOINTS + OPTIONAL_JOINTS
    joints: Points = {}
    for key, points in content.items():
        joint = str(key).lower().replace(" ", "_")
        if joint not in known:
            raise InputError(f"{path}: there is no joint '{key}'. {suggest(str(key), known)}")
        if joint in joints:
            raise InputError(f"{path}: {joint} stands twice. Remove one of its lines.")
        listed = points if isinstance(points, list) and points else [points]
        joints[joint] = tuple(_point_index(f"{path}, {key}", point, size, names) for point in listed)
    return joints, layout


def _point_index(place: str, value: object, size: int, names: tuple[str, ...] | None) -> int:
    """The index of the point that a joint map names or numbers. A subject's prefix up to a colon may be left out."""
    if isinstance(value, list | dict):
        raise InputError(f"{place}: is nested. Give one point, or a plain list such as [LASI, LPSI].")
    point = str(value)
    lowered = [name.lower() for name in names or ()]
    if re.fullmatch(r"[0-9]{1,9}", point) and int(point) < size:
        return int(point)
    for spellings in (lowered, [name.rpartition(":")[2] for name in lowered]):
        if point.lower() in spellings:
            return spellings.index(point.lower())
    cure = suggest(point, lowered) if lowered and not point.isdecimal() else f"Give an index from 0 to {size - 1}."
    raise InputError(f"{place}: the motion has no point '{point}'. {cure}")
