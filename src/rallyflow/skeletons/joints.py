"""The names of the joints of a 3D motion, and the bones between them."""

from collections.abc import Container

SIDES = ("left", "right")
LIMB_JOINTS = tuple(
    f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
)
"""The limb joints that every skeleton must give, and on which skeletons agree best."""
CORE_JOINTS = ("pelvis", "thorax", "head", *LIMB_JOINTS)
"""The joints that every motion has. The thorax is the neck's base, between the shoulders; the head lies above it."""
OPTIONAL_JOINTS = (
    "spine",
    "nose",
    *(f"{side}_{part}" for side in SIDES for part in ("heel", "toe")),
    "left_hand",
    "right_hand",
    "sacrum",
)
"""The joints that a motion has only where its source does. The toe is the ball of the foot and the hand its knuckles,
or the nearest point. The sacrum is straight behind the middle of the hips, as the pelvis is tilted, and shows that
tilt."""
LIMB_BONES = (
    ("hip", "knee"),
    ("knee", "ankle"),
    ("ankle", "heel"),
    ("ankle", "toe"),
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
    ("wrist", "hand"),
)
"""The (parent, child) joints of each bone of an arm or a leg, without the side."""


def part_of(joint: str) -> str:
    """A joint's name without its side: "knee" for "left_knee"."""
    return joint.rpartition("_")[2]


def both_sides(*parts: str) -> tuple[str, ...]:
    """The left and the right joint's name for each body part: "left_knee" and "right_knee" for "knee"."""
    return tuple(f"{side}_{part}" for side in SIDES for part in parts)


def is_sole(joint: str) -> bool:
    """Whether a joint is a heel or a toe."""
    return part_of(joint) in ("heel", "toe")


def lacking_limbs(joints: Container[str]) -> list[str]:
    """The names of the twelve required limb joints that are missing from `joints`."""
    return [name for name in LIMB_JOINTS if name not in joints]


def bones(joints: tuple[str, ...]) -> list[tuple[str, str]]:
    """The bones of a skeleton with these joints, as (parent, child) pairs of names, parents first."""
    pairs = [("pelvis", "spine"), ("spine", "thorax")] if "spine" in joints else [("pelvis", "thorax")]
    pairs += [("thorax", "head"), ("head", "nose")]
    for side in SIDES:
        pairs += [("pelvis", f"{side}_hip"), ("thorax", f"{side}_shoulder")]
        pairs += [(f"{side}_{parent}", f"{side}_{child}") for parent, child in LIMB_BONES]
    return [(parent, child) for parent, child in pairs if child in joints]
