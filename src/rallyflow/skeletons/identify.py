"""Find a file's skeleton: by a joint map, by the names that rigs and pose models give their joints, or by count."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rallyflow.errors import InputError, quoted, suggest, warn
from rallyflow.skeletons.joint_maps import LAYOUT_KEY, read_joint_map
from rallyflow.skeletons.joints import SIDES, lacking_limbs
from rallyflow.skeletons.layouts import SKELETONS, Skeleton, layouts_for
from rallyflow.skeletons.spelling import Points, sided, subjects

PAIRED_ALIASES = {
    "hip": ("upleg", "upperleg", "thigh", "hjc", "hip", "femur"),
    "knee": ("knee", "kjc", "lowerleg", "lowleg", "shin", "calf", "leg", "tibia", "shank"),
    "ankle": ("ankle", "ajc", "foot"),
    "heel": ("heel",),
    "toe": ("toebase", "ball", "toe", "toes", "toe0", "bigtoe", "footindex", "foot", "footend", "ankleend"),
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "shldrbend", "sjc", "shoulder", "humerus", "uarm"),
    "elbow": ("elbow", "ejc", "forearm", "forearmbend", "lowerarm", "lowarm", "radius", "larm", "farm"),
    "wrist": ("wrist", "wjc", "hand"),
    "hand": ("handmiddle1", "middle1", "middle01", "mid1", "finger2", "handindex1", "hand", "wristend", "handend"),
}
"""The names that animation rigs and pose models give each left or right joint, best first. A point is taken once. A rig
names the bone that starts at a joint: its "shoulder" is the collar bone if there is also an "arm", and its "foot" is
the ankle unless there is an "ankle"."""
UNPAIRED_ALIASES = {
    "thorax": (("thorax",),),
    "head": (("headtop",), ("headtopend",), ("headend",), ("head",), ("lear", "rear"), ("leye", "reye"), ("nose",)),
    "nose": (("nose",),),
}
"""The names that rigs give the joints on the midline, best first; a pair is averaged. Rigs put their pelvis, spine and
neck anywhere, so those names are not used."""


def find_skeleton(
    path: Path,
    size: int,
    names: tuple[str, ...] | None,
    declared: str | Path | None,
    is_body: Callable[[Skeleton], bool] = lambda _: True,
) -> Skeleton:
    """Identify which of a motion file's `size` points are which joints: by joint map, names, skeleton name or count.

    A map that gives all twelve limb joints stands alone; any other overrides what is found without it. Of several
    layouts of that size, the one is taken for which `is_body` holds.
    """
    mapped, layout = read_joint_map(declared, size, names) if isinstance(declared, Path) else ({}, declared)
    if layout is not None and layout not in SKELETONS:
        raise InputError(f"{path}: there is no skeleton '{layout}'. {suggest(layout, SKELETONS)}")
    named = match_names(names or ())
    for joints in ({} if layout else mapped, named | mapped if named else {}):
        if not lacking_limbs(joints):
            return Skeleton(size, joints)
    fitting = {name: skeleton.overridden(mapped) for name, skeleton in layouts_for(size).items()}
    if layout in fitting:
        return fitting[str(layout)]
    if layout is None and not named:
        bodies = list(filter(is_body, fitting.values())) if len(fitting) > 1 else list(fitting.values())
        if bodies and all(body == bodies[0] for body in bodies):
            return bodies[0]
    if isinstance(declared, Path) and layout is None:
        or_layout = "" if named or not fitting else f", or the line '{LAYOUT_KEY}: {' or '.join(fitting)}'"
        lacking = ", ".join(lacking_limbs(named | mapped))
        raise InputError(f"{declared}: does not give {lacking}. Add a line for each{or_layout}.")
    if named:
        raise InputError(
            f"{path}: no point is named as {', '.join(lacking_limbs(named))}. "
            "Add what is missing, or set skeleton to a YAML joint map that says which points those are."
        )
    cure = f"Set skeleton to {' or '.join([*fitting, 'a YAML joint map'])}"
    if names and not layout and not fitting:
        raise InputError(
            f"{path}: the names of its {size} points ({quoted(names)}) are not known. "
            f"{cure} that says which of them make each joint, such as 'left_knee: [{names[0]:.40}, {names[-1]:.40}]'."
        )
    cause = f", but {layout} has {SKELETONS[layout].size}" if layout else ", which does not tell their order"
    raise InputError(f"{path}: has {size} joints{cause}. {cure}.")


def match_names(names: Sequence[str]) -> Points:
    """For each body joint that a motion file's point names identify, the indices of the points that make it."""
    return first_person(names, subjects(names, sided("left", PAIRED_ALIASES["knee"]), _match))


def first_person(names: Sequence[str], found: Sequence[Points]) -> Points:
    """The points of the first person found in a motion file. Warns if a second has over half as many joints."""
    first, *others = found
    if others and len(others[0]) > len(first) / 2 and not set(first.values()) & set(others[0].values()):
        mine, theirs = (names[min(points.values())[0]] for points in (first, others[0]))
        warn(
            f"The file holds several people. The one with the point '{mine:.60}' is used, and not the one with "
            f"'{theirs:.60}'. Export each to a file of their own."
        )
    return first


def _match(indices: Mapping[str, int]) -> Points:
    unused = dict(indices)
    joints: Points = {}
    for side in SIDES:
        for part, aliases in PAIRED_ALIASES.items():
            if found := next((spelling for spelling in sided(side, aliases) if spelling in unused), None):
                joints[f"{side}_{part}"] = (unused.pop(found),)
    for joint, choices in UNPAIRED_ALIASES.items():
        if points := next((choice for choice in choices if all(name in unused for name in choice)), None):
            joints[joint] = tuple(unused[name] for name in points)
    return joints
