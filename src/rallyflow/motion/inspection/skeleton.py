"""Check a motion for bones that change length, joints bent past their range, and limbs that pass through the trunk."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.geometry.vectors import degrees_between, dot, length, perpendicular, unit
from rallyflow.motion.anatomy import stature
from rallyflow.motion.inspection.findings import Finding, Grade, Limit, odd_frames
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, both_sides

LONG_BONES = {
    "thigh": ("hip", "knee"),
    "shin": ("knee", "ankle"),
    "upper arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}
"""The bones that are rigid, with their end joints. The trunk shortens as it bends, and the shoulders move on it."""
BONE_WINDOW_S = 0.25
"""The width in seconds of the running median over a bone's length, which leaves jitter to its own check."""
STRETCH = Limit(doubt=0.2, fault=0.26)
"""The thresholds on a bone's stretch: its greatest length over its least, less 1. Skin markers give under 0.15."""
MENDING = Limit(doubt=0.05, fault=0.056)
"""The thresholds on how far a wrist or an ankle must move to give stretched bones their usual lengths, as a share of
the body's height: 8.5 and 9.5 cm. Less is only noted, as cleaning mends it. A marker's slip, and most generated motion,
need under 8 cm."""
ASYMMETRY = Limit(doubt=0.2, fault=0.26)
"""The thresholds on a bone's left-right asymmetry: the longer side's median length over the shorter's, less 1."""
POSE_S = 0.25
"""Seconds for which an impossible pose must be held to count. A capture that loses a marker shows one for less."""
BACKWARD_KNEE_DEGREES = Limit(doubt=22, fault=28, lasting_s=0.1)
"""The thresholds on a knee's hyperextension, in degrees. A supple knee straightens 15 degrees past straight."""
BACKWARD_ELBOW_DEGREES = Limit(doubt=35, fault=45, lasting_s=2 * POSE_S)
"""The thresholds on an elbow's hyperextension, in degrees: above a knee's, as a capture finds it less surely."""
REVERSED_DEGREES = 135
"""The angle in degrees of a knee's or elbow's bend axis from its normal direction at which it bends backwards."""
PLANE_DEGREES = 40
"""Degrees by which a thigh must be behind the trunk's plane, or an arm below the shoulder, to count as clearly so."""
NOSE_SINE = 0.25
"""The least sine of the angle between the nose and the neck's line at which the head's heading is judged."""
FOOT_SINE = 0.7
"""The least sine of the angle between foot and shin at which the foot's heading is judged."""
FOLD_DEGREES = Limit(doubt=172, fault=176, lasting_s=POSE_S)
"""The thresholds on the flexion of a knee or an elbow, in degrees. Flesh stops it near 160."""
TWIST_DEGREES = Limit(doubt=100, fault=120, lasting_s=POSE_S)
"""The thresholds in degrees on the twist of the shoulders on the hips, and of the face on the shoulders."""
FOOT_DEGREES = Limit(doubt=135, fault=150, lasting_s=3 * POSE_S)
"""The thresholds in degrees on a foot's turn from the hips' heading. A dancer's is 90, and captures lose toes."""
NECK_DEGREES = Limit(doubt=100, fault=120, lasting_s=POSE_S)
"""The thresholds in degrees on the angle between the trunk and the line from the base of the neck to the head."""
BACKWARD_TRUNK_DEGREES = Limit(doubt=85, fault=110, lasting_s=POSE_S)
"""The thresholds in degrees on how far the trunk is bent back from both thighs. A gymnast's bridge has about 80."""
TRUNK_HALF_DEPTH = 0.055
"""The distance from the middle of a slim trunk to its front, as a share of the body's height."""
TRUNK_CORE = (0.15, 0.8)
"""The range along the trunk, from 0 at the hips to 1 at the shoulders, that is tested for limbs passing through."""
INSIDE_TRUNK = Limit(doubt=0.6, fault=0.7, lasting_s=POSE_S)
"""The thresholds on how deep a limb's axis lies in the trunk, from 0 at the skin to 1 at the middle."""


_Angle = tuple[Limit, np.ndarray, str, tuple[str, ...]]
"""One joint angle to check: its thresholds, its (frames,) degrees, its description, and the joints that form it."""


def long_bone_lengths(motion: Motion) -> np.ndarray:
    """(frames, 8) the lengths in metres of thigh, shin, upper arm and forearm on the left, and then on the right."""
    return np.stack([length(_bone(motion, side, bone)) for side in SIDES for bone in LONG_BONES], axis=1)


def bone_lengths(motion: Motion) -> Iterator[Finding]:
    names, lengths = [(side, bone) for side in SIDES for bone in LONG_BONES], long_bone_lengths(motion)
    lengths = np.maximum(median_filter(lengths, odd_frames(BONE_WINDOW_S, motion.fps), axes=0, mode="mirror"), 1e-6)
    stretch = lengths.max(axis=0) / lengths.min(axis=0) - 1
    left, right = np.median(lengths, axis=0).reshape(2, -1)
    if excess := STRETCH.excess(stretch[None], motion.fps):
        own = lengths[:, excess.column]
        change = np.abs(np.log(own / own[0]))
        changed = np.flatnonzero(change > change.max() / 4)
        others = int((stretch > STRETCH.doubt).sum()) - 1
        what = f"the {' '.join(names[excess.column])} stretches by {excess.value:.0%}"
        what += f", as do {others} other bones" if others > 1 else ""
        frames, joints = range(changed[0], changed[-1] + 1), _ends(*names[excess.column])
        limbs = (lengths - np.median(lengths, axis=0)).reshape(len(lengths), -1, 2)
        metres = np.abs(np.cumsum(limbs, axis=2)).max()
        if mending := MENDING.excess(np.array([metres / stature(motion)]), motion.fps):
            grade = Grade.FAULT if excess.grade is mending.grade is Grade.FAULT else Grade.DOUBT
            yield Finding.during(motion, frames, "bones", grade, f"{what}, though a bone keeps its length", joints)
            return
        what += f", which is mended by moving a joint {100 * metres:.0f} cm at most"
        yield Finding.during(motion, frames, "bones", Grade.NOTE, what, joints)
    if excess := ASYMMETRY.excess((np.maximum(left / right, right / left) - 1)[None], motion.fps):
        what = f"the bone of one {names[excess.column][1]} is {excess.value:.0%} longer than that of the other"
        joints = both_sides(*LONG_BONES[names[excess.column][1]])
        yield Finding.during(motion, range(len(motion)), "bones", excess.grade, what, joints)


def joint_angles(motion: Motion) -> Iterator[Finding]:
    for limit, degrees, what, joints in _angles(motion):
        if excess := limit.excess(degrees, motion.fps):
            what = f"the {what} by {excess.value:.0f} degrees, beyond the range of a human joint"
            yield Finding.during(motion, excess.frames, "angle", excess.grade, what, joints)


def limbs_in_trunk(motion: Motion) -> Iterator[Finding]:
    hips = motion.middle("hip")
    trunk = motion.middle("shoulder") - hips
    names, depths = [(side, bone) for side in SIDES for bone in ("forearm", "shin")], []
    for side, bone in names:
        start = motion.joint(f"{side}_{LONG_BONES[bone][0]}") - hips
        points = start + np.linspace(0, 1, 9)[:, None, None] * _bone(motion, side, bone)
        along = np.clip(dot(points, trunk) / np.maximum(dot(trunk, trunk), 1e-12), *TRUNK_CORE)
        depths.append(1 - length(points - along * trunk).min(axis=0) / (TRUNK_HALF_DEPTH * stature(motion)))
    if excess := INSIDE_TRUNK.excess(np.stack(depths, axis=1), motion.fps):
        what = f"the {' '.join(names[excess.column])} passes through the trunk"
        yield Finding.during(motion, excess.frames, "overlap", excess.grade, what, _ends(*names[excess.column]))


def _angles(motion: Motion) -> Iterator[_Angle]:
    trunk = unit(motion.middle("shoulder") - motion.middle("hip"))
    hips, shoulders = _leftward(motion, "hip"), _leftward(motion, "shoulder")
    neck = unit(motion.joint("head") - motion.joint("thorax"))
    for side in SIDES:
        yield from _leg_angles(motion, side, hips)
        yield from _arm_angles(motion, side, trunk, shoulders)
    yield (
        TWIST_DEGREES,
        _twist(hips, shoulders, trunk),
        "shoulders are twisted on the hips",
        both_sides("shoulder", "hip"),
    )
    yield NECK_DEGREES, degrees_between(neck, trunk), "neck is bent", ("thorax", "head")
    if "nose" in motion.joints:
        face = unit(motion.joint("nose") - motion.joint("thorax"))
        shows = length(np.cross(face, neck)) > NOSE_SINE
        yield TWIST_DEGREES, shows * _twist(face, np.cross(shoulders, neck), neck), "head is turned", ("head", "nose")
    thighs = np.stack([unit(_bone(motion, side, "thigh")) for side in SIDES])
    behind = degrees_between(thighs, np.cross(trunk, hips)) < 90 - PLANE_DEGREES
    backwards = (behind * degrees_between(thighs, -trunk)).min(axis=0)
    yield BACKWARD_TRUNK_DEGREES, backwards, "trunk is bent backwards", ("pelvis", "thorax")


def _leg_angles(motion: Motion, side: str, hips: np.ndarray) -> Iterator[_Angle]:
    thigh, shin = unit(_bone(motion, side, "thigh")), unit(_bone(motion, side, "shin"))
    bend = degrees_between(thigh, shin)
    is_reversed = degrees_between(np.cross(thigh, shin), hips) > REVERSED_DEGREES
    leg = (f"{side}_hip", *_ends(side, "shin"))
    yield BACKWARD_KNEE_DEGREES, bend * is_reversed, f"{side} knee bends backwards", leg
    yield FOLD_DEGREES, bend, f"{side} knee is folded", leg
    if f"{side}_toe" in motion.joints:
        axis = np.cross(unit(motion.joint(f"{side}_toe") - motion.joint(f"{side}_ankle")), shin)
        turn = degrees_between(axis, hips) * (length(axis) > FOOT_SINE)
        yield FOOT_DEGREES, turn, f"{side} foot is turned", (f"{side}_ankle", f"{side}_toe")


def _arm_angles(motion: Motion, side: str, trunk: np.ndarray, shoulders: np.ndarray) -> Iterator[_Angle]:
    arm, forearm = unit(_bone(motion, side, "upper arm")), unit(_bone(motion, side, "forearm"))
    bend = degrees_between(arm, forearm)
    # A raised arm can turn its elbow almost any way.
    hangs = degrees_between(arm, -trunk) < 90 - PLANE_DEGREES
    is_reversed = degrees_between(np.cross(forearm, arm), shoulders) > REVERSED_DEGREES
    joints = (f"{side}_shoulder", *_ends(side, "forearm"))
    yield BACKWARD_ELBOW_DEGREES, bend * hangs * is_reversed, f"{side} elbow bends backwards", joints
    yield FOLD_DEGREES, bend, f"{side} elbow is folded", joints


def _leftward(motion: Motion, part: str) -> np.ndarray:
    return unit(motion.joint(f"left_{part}") - motion.joint(f"right_{part}"))


def _ends(side: str, bone: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in LONG_BONES[bone])


def _bone(motion: Motion, side: str, bone: str) -> np.ndarray:
    start, end = _ends(side, bone)
    return motion.joint(end) - motion.joint(start)


def _twist(first: np.ndarray, second: np.ndarray, axis: np.ndarray) -> np.ndarray:
    return degrees_between(perpendicular(first, axis), perpendicular(second, axis))
