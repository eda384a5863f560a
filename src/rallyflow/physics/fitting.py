"""Fit a humanoid's dimensions and its segments' orientations to a subject's joint positions, from the root outwards."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.geometry.vectors import direction, length, perpendicular
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import JOINTS, LEFT, SOLES, UP, Body, Joint
from rallyflow.physics.grounding import sole_height
from rallyflow.physics.limbs import BALL_M, SHOE_LEG_M, fit_foot, limb_orientations
from rallyflow.skeletons.joints import SIDES

LIMBS = (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
STANCE_M = 0.04
"""Metres from the floor within which the lower foot may be in stance."""
STANCE_SHARE = 0.35
"""The share of its stance frames in which a foot is put on or under the floor. In the others it lands or leaves."""

Orientations = dict[str, Rotation]
"""Each segment's orientation in the world in every frame, by the name of the joint that moves it."""


def fit_body(
    motion: Motion, flat: np.ndarray, has_toes: bool, swing: np.ndarray | None = None
) -> tuple[Body, Orientations]:
    """A body with the subject's dimensions, and its segments' orientations. `flat` and `swing` are from `Ground`."""
    offsets, orientations = _fit_trunk(motion)
    joints = {joint.name: joint for joint in JOINTS}
    for side in SIDES:
        for limb in LIMBS:
            base, hinge, end = (f"{side}_{part}" for part in limb)
            upper = motion.joint(hinge) - motion.joint(base)
            lower = motion.joint(end) - motion.joint(hinge)
            is_leg = joints[base].parent == "pelvis"
            parent = orientations[joints[base].parent]
            rest = parent if is_leg else parent * neutral(joints[base])
            orientations[base], orientations[hinge] = limb_orientations(rest, upper, lower, is_leg)
            offsets[hinge] = -length(upper).mean() * UP
            offsets[end] = -length(lower).mean() * UP
    legs_m = [-offsets[f"{side}_knee"][2] - offsets[f"{side}_ankle"][2] for side in SIDES]
    ball_m = BALL_M * min(legs_m) / SHOE_LEG_M if has_toes else 0.0
    for side, leg_m in zip(SIDES, legs_m, strict=True):
        foot = fit_foot(motion, flat, side, orientations[f"{side}_knee"], leg_m, ball_m, swing)
        orientations[f"{side}_ankle"] = foot.orientation
        offsets[f"{side}_heel"] = foot.heel
        offsets[f"{side}_toe"] = foot.toe
    return replace(Body.from_points(offsets), ball_m=ball_m), orientations


def with_soles_on_floor(body: Body, orientations: Orientations, root: np.ndarray) -> Body:
    """The body with its soles thickened until the stance foot meets the floor, for feet that never lie flat."""
    gaps = np.min([sole_height(body, root, orientations, side) for side in SIDES], axis=0)
    stance = gaps[gaps < STANCE_M]
    offsets = body.offsets.copy()
    offsets[SOLES, 2] -= max(np.quantile(stance, STANCE_SHARE), 0) if len(stance) else 0
    return replace(body, offsets=offsets)


def _fit_trunk(motion: Motion) -> tuple[dict[str, np.ndarray], Orientations]:
    """The offsets of the points on the pelvis, chest and head, and the orientations of those three."""
    root = motion.middle("hip")
    thorax = motion.joint("thorax")
    hips = leftward(motion, "hip")
    waist = motion.joint("spine") if "spine" in motion.joints else (root + thorax) / 2
    pelvis = rotation_from_axes(y=hips, z=perpendicular(waist - root, hips))
    waist_offset = pelvis.inv().apply(waist - root).mean(axis=0)
    waist = root + pelvis.apply(waist_offset)
    chest = rotation_from_axes(y=leftward(motion, "shoulder"), z=thorax - waist)
    head = rotation_from_axes(y=chest.apply(LEFT), z=motion.joint("head") - thorax)

    offsets = {
        "spine": waist_offset,
        "thorax": length(thorax - waist).mean() * UP,
        "head": length(motion.joint("head") - thorax).mean() * UP,
    }
    for side in SIDES:
        offsets[f"{side}_hip"] = pelvis.inv().apply(motion.joint(f"{side}_hip") - root).mean(axis=0)
        offsets[f"{side}_shoulder"] = chest.inv().apply(motion.joint(f"{side}_shoulder") - waist).mean(axis=0)
    return offsets, {"pelvis": pelvis, "spine": chest, "thorax": head}


def leftward(motion: Motion, part: str) -> np.ndarray:
    """(frames, 3) unit vectors from a right joint to the left one, for a `part` such as the hip."""
    return direction(motion.joint(f"left_{part}") - motion.joint(f"right_{part}"))


def neutral(joint: Joint) -> Rotation:
    """The rotation from standing to the middle of a joint's range."""
    return Rotation.from_rotvec(joint.neutral or (0, 0, 0), degrees=True)
