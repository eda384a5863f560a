"""Find a file's skeleton: by a joint map, by the names that rigs and marker sets give their points, or by count."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rallyflow.errors import InputError, suggest
from rallyflow.files import read_yaml
from rallyflow.skeletons.joints import CORE_JOINTS, LIMB_JOINTS, OPTIONAL_JOINTS, SIDES
from rallyflow.skeletons.layouts import SKELETONS, Skeleton

PAIRED_ALIASES = {
    "hip": ("upleg", "upperleg", "thigh", "hjc", "hip"),
    "knee": ("knee", "kjc", "lowerleg", "lowleg", "shin", "calf", "leg"),
    "ankle": ("ankle", "ajc", "foot"),
    "heel": ("heel",),
    "toe": ("toebase", "ball", "toe", "toes", "toe0", "bigtoe", "footindex", "foot", "footend", "ankleend"),
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "sjc", "shoulder"),
    "elbow": ("elbow", "ejc", "forearm", "lowerarm", "lowarm"),
    "wrist": ("wrist", "wjc", "hand"),
}
"""Best first, and a point is taken once. A rig names the bone that starts at a joint: its "shoulder" is the collar
bone if there is also an "arm", and its "foot" is the ankle unless there is an "ankle"."""
UNPAIRED_ALIASES = {
    "thorax": (("thorax",),),
    "head": (("headtop",), ("headtopend",), ("headend",), ("head",), ("lear", "rear"), ("leye", "reye"), ("nose",)),
    "nose": (("nose",),),
}
"""Best first; a pair is averaged. Rigs put their pelvis, spine and neck anywhere, so those names are not used."""


def find_skeleton(path: Path, size: int, names: tuple[str, ...] | None, declared: str | Path | None) -> Skeleton:
    """The skeleton of a file with `size` points: by a joint map, the points' names, a layout's name, or the count."""
    if isinstance(declared, Path):
        return read_joint_map(declared, size, names)
    if declared is not None and declared not in SKELETONS:
        raise InputError(f"{path}: there is no skeleton '{declared}'. {suggest(declared, SKELETONS)}")
    named = match_names(names or ())
    if named and not _lacking(named):
        return Skeleton(size, named)
    fitting = [name for name, skeleton in SKELETONS.items() if skeleton.size == size]
    if declared in fitting:
        return SKELETONS[str(declared)]
    if named:
        raise InputError(
            f"{path}: no point is named as {', '.join(_lacking(named))}. "
            "Add what is missing, or set skeleton to a YAML joint map that says which point is which joint."
        )
    if declared is None and len(fitting) == 1:
        return SKELETONS[fitting[0]]
    cause = f", but {declared} has {SKELETONS[declared].size}" if declared else ", which does not tell their order"
    raise InputError(
        f"{path}: has {size} joints{cause}. Set skeleton to {' or '.join([*fitting, 'a YAML joint map'])}."
    )


def match_names(names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The indices of the points that make each joint that can be recognised by its name."""
    indices: dict[str, int] = {}
    for index, name in enumerate(names):
        indices.setdefault(_plain_spelling(name), index)
    joints: dict[str, tuple[int, ...]] = {}
    for side in SIDES:
        for part, aliases in PAIRED_ALIASES.items():
            spellings = (spelling for alias in aliases for spelling in (side[0] + alias, alias + side[0]))
            if found := next((spelling for spelling in spellings if spelling in indices), None):
                joints[f"{side}_{part}"] = (indices.pop(found),)
    for joint, choices in UNPAIRED_ALIASES.items():
        if points := next((choice for choice in choices if all(name in indices for name in choice)), None):
            joints[joint] = tuple(indices[name] for name in points)
    return joints


def read_joint_map(path: Path, size: int, names: tuple[str, ...] | None) -> Skeleton:
    """The skeleton that a YAML file gives: for each joint a point's 0-based index or name, or a list to average."""
    content = read_yaml(path, as_text=True)
    if not isinstance(content, dict):
        raise InputError(f"{path}: is not a joint map. Write one line for each joint, such as 'left_knee: 5'.")
    known = CORE_JOINTS + OPTIONAL_JOINTS
    joints: dict[str, tuple[int, ...]] = {}
    for key, points in content.items():
        joint = str(key).lower().replace(" ", "_")
        if joint not in known:
            raise InputError(f"{path}: there is no joint '{key}'. {suggest(str(key), known)}")
        if joint in joints:
            raise InputError(f"{path}: {joint} stands twice. Remove one of its lines.")
        listed = points if isinstance(points, list) and points else [points]
        joints[joint] = tuple(_point_index(f"{path}, {key}", point, size, names) for point in listed)
    if _lacking(joints):
        raise InputError(f"{path}: does not give {', '.join(_lacking(joints))}. Add a line for each.")
    return Skeleton(size, joints)


def _point_index(place: str, value: object, size: int, names: tuple[str, ...] | None) -> int:
    """The index of the point that a joint map names or numbers."""
    if isinstance(value, list | dict):
        raise InputError(f"{place}: is nested. Give one point, or a plain list such as [LASI, LPSI].")
    point = str(value)
    lowered = [name.lower() for name in names or ()]
    if re.fullmatch(r"[0-9]{1,9}", point) and int(point) < size:
        return int(point)
    if point.lower() in lowered:
        return lowered.index(point.lower())
    cure = suggest(point, lowered) if lowered and not point.isdecimal() else f"Give an index from 0 to {size - 1}."
    raise InputError(f"{place}: the motion has no point '{point}'. {cure}")


def _lacking(joints: Mapping[str, tuple[int, ...]]) -> list[str]:
    return [name for name in LIMB_JOINTS if name not in joints]


def _plain_spelling(name: str) -> str:
    """One spelling for all: mixamorig:LeftUpLeg gives lupleg, and KNEE_RIGHT gives kneer."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower().rpartition(":")[2])
    return re.sub(r"^(mixamorig\d*|bip\d+|character\d+)", "", letters).replace("left", "l").replace("right", "r")
