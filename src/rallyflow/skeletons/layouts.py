"""Standard skeletons: the order in which data sets and pose models store their points, and the joints those make."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rallyflow.skeletons.joints import CORE_JOINTS, OPTIONAL_JOINTS, SIDES, part_of

MIDPOINTS = {"pelvis": "hip", "thorax": "shoulder"}
"""The joints that default to the midpoint of a left and right pair, with that pair's body part."""
HEAD_RISE = 0.3
"""The head's height above the thorax, in trunk lengths, for a skeleton that has no head, such as OpenCap's."""


@dataclass(frozen=True)
class Skeleton:
    """A mapping from the points of a motion file, by index, to named body joints."""

    size: int
    """The number of points in each frame of a motion file."""
    joints: Mapping[str, tuple[int, ...]]
    """For each body joint, the indices of a motion file's points that are averaged to give it."""

    @classmethod
    def of(cls, joints: tuple[str, ...]) -> "Skeleton":
        """The skeleton in which each point is one joint, for points that already have rallyflow's joint names."""
        return cls(len(joints), {name: (index,) for index, name in enumerate(joints)})

    def overridden(self, joints: Mapping[str, tuple[int, ...]]) -> "Skeleton":
        """A copy of a skeleton in which the given joints' point indices replace its own."""
        return Skeleton(self.size, {**self.joints, **joints}) if joints else self

    @property
    def names(self) -> tuple[str, ...]:
        """The names of a skeleton's joints, in order. A heel, toe or hand counts only if both sides have it."""
        lacking = {part_of(name) for name in OPTIONAL_JOINTS if name not in self.joints}
        return CORE_JOINTS + tuple(name for name in OPTIONAL_JOINTS if part_of(name) not in lacking)

    def select(self, points: np.ndarray) -> np.ndarray:
        """(..., joints, axes) the joints' positions in the order of `names`, from a file's (..., points, axes)."""
        middles = {name: self.joints[f"left_{part}"] + self.joints[f"right_{part}"] for name, part in MIDPOINTS.items()}
        sources = middles | dict(self.joints)
        found = {name: points[..., list(indices), :].mean(axis=-2) for name, indices in sources.items()}
        found.setdefault("head", found["thorax"] + HEAD_RISE * (found["thorax"] - found["pelvis"]))
        return np.stack([found[name] for name in self.names], axis=-2)


def _layout(size: int, middle: Mapping[str, tuple[int, ...]], **pairs: tuple[int, int]) -> Skeleton:
    """A skeleton from the points of its unpaired joints, and the left and the right point of each paired part."""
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

LONGER_SIZES = {
    "smpl22": (45, 52, 55, 73, 127, 144),
    "smpl24": (45,),
    "blazepose33": (75, 543, 553),
    "coco23": (133,),
}
"""By standard skeleton, the point counts of files that begin with it and go on with hands, face or landmarks: those of
the smplx package, of MediaPipe Holistic and FreeMoCap, and of COCO-WholeBody."""


def layouts_for(size: int) -> dict[str, Skeleton]:
    """The standard skeletons, by name, that a motion file with `size` points a frame may have."""
    longer = {name: Skeleton(size, SKELETONS[name].joints) for name, sizes in LONGER_SIZES.items() if size in sizes}
    return {name: skeleton for name, skeleton in SKELETONS.items() if skeleton.size == size} | longer
