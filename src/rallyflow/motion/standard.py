"""Normalise a motion to a standard skeleton and height, so that motions of any skeleton and size are scored alike."""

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
    """A motion reduced to the 15 joints that all skeletons have, and toes if asked, and scaled to a height of 1.7 m."""
    core = motion.with_joints(CORE_JOINTS + TOES if with_toes and has_toes(motion) else CORE_JOINTS)
    return replace(core, positions=core.positions * STANDARD_HEIGHT_M / stature(core))
