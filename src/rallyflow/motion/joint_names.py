"""Joints by the names that animation rigs, pose estimators and marker sets give them."""

import re
from collections.abc import Sequence

from rallyflow.motion.motion import SIDES

PAIRED = {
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
SINGLE = {
    "thorax": (("thorax",),),
    "head": (("headtop",), ("headtopend",), ("headend",), ("head",), ("lear", "rear"), ("leye", "reye"), ("nose",)),
    "nose": (("nose",),),
}
"""Best first; a pair is averaged. Rigs put their pelvis, spine and neck anywhere, so those names are not used."""


def match_names(names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The indices of the points that make each joint that can be recognised."""
    spelt = {_plain(name): index for index, name in reversed(list(enumerate(names)))}
    joints: dict[str, tuple[int, ...]] = {}
    for side in SIDES:
        for part, aliases in PAIRED.items():
            spellings = (spelling for alias in aliases for spelling in (side[0] + alias, alias + side[0]))
            if found := next((spelling for spelling in spellings if spelling in spelt), None):
                joints[f"{side}_{part}"] = (spelt.pop(found),)
    for joint, choices in SINGLE.items():
        if points := next((choice for choice in choices if all(name in spelt for name in choice)), None):
            joints[joint] = tuple(spelt[name] for name in points)
    return joints


def _plain(name: str) -> str:
    """One spelling for all: mixamorig:LeftUpLeg gives lupleg, and KNEE_RIGHT gives kneer."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower().rpartition(":")[2])
    return re.sub(r"^(mixamorig\d*|bip\d+|character\d+)", "", letters).replace("left", "l").replace("right", "r")
