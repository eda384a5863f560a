"""The standard body, on which motions are measured alike whatever their skeleton and size."""

from dataclasses import replace

from rallyflow.motion.anatomy import stature
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import CORE_JOINTS, both_sides

STANDARD_HEIGHT_M = 1.7
TOES = both_sides("toe")
ANKLES = "ankle_"
"""The prefix of the key of a sliding score that leaves out the toes, for comparing with a skeleton that has none."""


def has_toes(motion: Motion) -> bool:
    return set(TOES) <= set(motion.joints)


def standard_body(motion: Motion, with_toes: bool = False) -> Motion:
    """The motion with only the 15 joints of every skeleton, and any toes if asked, scaled to a person of 1.7 m."""
    core = motion.with_joints(CORE_JOINTS + TOES if with_toes and has_toes(motion) else CORE_JOINTS)
    return replace(core, positions=core.positions * STANDARD_HEIGHT_M / stature(core))
