"""Which of a file's points are which joints."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from rallyflow.errors import InputError, suggest
from rallyflow.files import read_text
from rallyflow.motion.joint_names import match_names
from rallyflow.motion.motion import CORE_JOINTS, OPTIONAL_JOINTS, SIDES

MIDPOINTS = {"pelvis": "hip", "thorax": "shoulder"}
"""Joints that lie halfway between a left and a right one, where a skeleton does not give them."""
HEAD_RISE = 0.3
"""Of the trunk: how far above the thorax the head is put where a skeleton has none, as OpenCap's has not."""
LIMB_JOINTS = tuple(name for name in CORE_JOINTS if name.startswith(SIDES))
"""Those that every skeleton must give, and on which skeletons agree best."""


@dataclass(frozen=True)
class Skeleton:
    size: int
    """How many points a frame has."""
    joints: Mapping[str, tuple[int, ...]]
    """Each joint is the mean of these points."""

    @classmethod
    def of(cls, joints: tuple[str, ...]) -> "Skeleton":
        """For points that already bear our names."""
        return cls(len(joints), {name: (index,) for index, name in enumerate(joints)})

    @property
    def names(self) -> tuple[str, ...]:
        """A heel or toe counts only if both feet have it."""
        lacking = {name.rpartition("_")[2] for name in OPTIONAL_JOINTS if name not in self.joints}
        return CORE_JOINTS + tuple(name for name in OPTIONAL_JOINTS if name.rpartition("_")[2] not in lacking)

    def select(self, points: np.ndarray) -> np.ndarray:
        """(..., points, axes) -> (..., joints, axes), in the order of `names`."""
        middles = {name: self.joints[f"left_{part}"] + self.joints[f"right_{part}"] for name, part in MIDPOINTS.items()}
        found = {name: points[..., list(used), :].mean(axis=-2) for name, used in (middles | dict(self.joints)).items()}
        found.setdefault("head", found["thorax"] + HEAD_RISE * (found["thorax"] - found["pelvis"]))
        return np.stack([found[name] for name in self.names], axis=-2)


def _layout(size: int, middle: Mapping[str, tuple[int, ...]], **pairs: tuple[int, int]) -> Skeleton:
    """`pairs` gives the left and the right point of each paired part."""
    sided = {f"{side}_{part}": (pair[i],) for part, pair in pairs.items() for i, side in enumerate(SIDES)}
    return Skeleton(size, {**middle, **sided})


_COCO = {"shoulder": (5, 6), "elbow": (7, 8), "wrist": (9, 10), "hip": (11, 12), "knee": (13, 14), "ankle": (15, 16)}
_COCO_HEAD = {"nose": (0,), "head": (3, 4)}
_SMPL = {"hip": (1, 2), "knee": (4, 5), "ankle": (7, 8), "shoulder": (16, 17), "elbow": (18, 19), "wrist": (20, 21)}
_SMPL_TRUNK = {"spine": (6,), "thorax": (12,), "head": (15,)}

# fmt: off
SKELETONS = {
    "h36m32": _layout(
        32, {"pelvis": (0,), "spine": (12,), "thorax": (13,), "nose": (14,), "head": (15,)},
        hip=(6, 1), knee=(7, 2), ankle=(8, 3), toe=(9, 4), shoulder=(17, 25), elbow=(18, 26), wrist=(19, 27),
    ),
    "h36m17": _layout(
        17, {"pelvis": (0,), "spine": (7,), "thorax": (8,), "nose": (9,), "head": (10,)},
        hip=(4, 1), knee=(5, 2), ankle=(6, 3), shoulder=(11, 14), elbow=(12, 15), wrist=(13, 16),
    ),
    "mpii16": _layout(
        16, {"pelvis": (6,), "thorax": (7, 8), "head": (8, 9)},
        hip=(3, 2), knee=(4, 1), ankle=(5, 0), shoulder=(13, 12), elbow=(14, 11), wrist=(15, 10),
    ),
    "coco17": _layout(17, _COCO_HEAD, **_COCO),
    "coco23": _layout(23, _COCO_HEAD | {"left_toe": (17, 18), "right_toe": (20, 21)}, **_COCO, heel=(19, 22)),
    "smpl22": _layout(22, _SMPL_TRUNK, **_SMPL, toe=(10, 11)),
    "smpl24": _layout(24, _SMPL_TRUNK, **_SMPL, toe=(10, 11)),
    "blazepose33": _layout(
        33, {"nose": (0,), "head": (7, 8)},
        shoulder=(11, 12), elbow=(13, 14), wrist=(15, 16),
        hip=(23, 24), knee=(25, 26), ankle=(27, 28), heel=(29, 30), toe=(31, 32),
    ),
    "physcap16": _layout(
        16, {"head": (0,), "thorax": (1,)},
        hip=(2, 6), knee=(3, 7), ankle=(4, 8), toe=(5, 9), shoulder=(10, 13), elbow=(11, 14), wrist=(12, 15),
    ),
}
# fmt: on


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


def read_joint_map(path: Path, size: int, names: tuple[str, ...] | None) -> Skeleton:
    """A YAML mapping from our joints to a point's 0-based index or name, or to a list of them to average."""
    try:
        content = yaml.load(read_text(path), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML ({' '.join(str(error).split())}). Mend that line.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: is not a joint map. Write one line for each joint, such as 'left_knee: 5'.")
    joints = {}
    for key, points in content.items():
        joint = key.lower().replace(" ", "_")
        if joint not in CORE_JOINTS + OPTIONAL_JOINTS:
            raise InputError(f"{path}: there is no joint '{key}'. {suggest(key, CORE_JOINTS + OPTIONAL_JOINTS)}")
        listed = points if isinstance(points, list) and points else [points]
        joints[joint] = tuple(_point_index(f"{path}, {key}", str(point), size, names) for point in listed)
    if _lacking(joints):
        raise InputError(f"{path}: does not give {', '.join(_lacking(joints))}. Add a line for each.")
    return Skeleton(size, joints)


def _point_index(place: str, point: str, size: int, names: tuple[str, ...] | None) -> int:
    lowered = [name.lower() for name in names or ()]
    if point.isdecimal() and int(point) < size:
        return int(point)
    if point.lower() in lowered:
        return lowered.index(point.lower())
    cure = suggest(point, lowered) if lowered and not point.isdecimal() else f"Give an index from 0 to {size - 1}."
    raise InputError(f"{place}: the motion has no point '{point}'. {cure}")


def _lacking(joints: Mapping[str, tuple[int, ...]]) -> list[str]:
    return [name for name in LIMB_JOINTS if name not in joints]
