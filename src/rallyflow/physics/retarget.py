"""From joint positions to the humanoid's joint angles, by change of basis from the root outwards."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.geometry.vectors import direction, length, perpendicular
from rallyflow.motion.floor import floor_height, foot_contacts
from rallyflow.motion.motion import Motion
from rallyflow.motion.treadmill import belt_velocity, over_belt
from rallyflow.physics.body import FEET, JOINTS, LEFT, SEGMENTS, SOLES, UP, Body, Joint, paper_body
from rallyflow.physics.grounding import ground_feet, sole_height
from rallyflow.physics.kinematics import clearances, forward_kinematics, model_qpos
from rallyflow.physics.limbs import BALL_M, SHOE_LEG_M, fit_foot, limb_orientations
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import preset_of
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.supports import find_supports, fit_padding, hand_reaches, resting_level
from rallyflow.skeletons.joints import SIDES

LIMBS = (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))
STANCE_M = 0.04
"""The lower foot may be in stance when it is this near the floor."""
STANCE_SHARE = 0.35
"""In this share of those frames it is put on or under the floor. In the others it may be landing or leaving."""

Orientations = dict[str, Rotation]
"""By joint: how the segment that it moves is turned in the world, in each frame."""


def retarget(motion: Motion, settings: PhysicsSettings) -> Reference:
    """The reference that the humanoid is to follow, for a cleaned motion.

    The `paper` preset keeps to the paper's world: a floor that is still, and touched only by the feet.
    """
    is_published = settings.preset == "paper"
    belt = np.zeros(3) if is_published else belt_velocity(motion)
    travelling = over_belt(motion, belt)
    heading = rotation_from_axes(y=_leftward(motion, "hip")[:1], z=UP[None]).as_matrix()[0]
    origin = np.append(motion.middle("hip")[0, :2], floor_height(motion) if is_published else resting_level(travelling))
    placed = replace(motion, positions=(travelling.positions - origin) @ heading)
    body, orientations = _fit_body(placed, has_toes=settings.body == "scaled")
    root = placed.middle("hip")
    scale = 1.0
    if settings.body == "paper":
        subject, body = body, paper_body()
        if not is_published:
            # Shorter legs take shorter steps: the path is scaled with them, or the feet would slide.
            scale = body.leg_m / subject.leg_m
            root = (root - subject.ankle_height_m * UP) * scale + body.ankle_height_m * UP

    servo = preset_of(settings).servo
    if not is_published:
        body = _with_soles_on_floor(body, orientations, root)
    grounded_root, grounded, toes = ground_feet(body, root, orientations, motion.fps)
    reaches = hand_reaches(placed)
    body = replace(body, has_hands=bool(reaches.any()) and not (is_published or body.is_papers))
    extremities = np.hstack([reaches[:, : len(body.hands)], toes])
    model = build_model(body, servo)
    heights = clearances(model, model_qpos(model, _qpos(root, orientations), extremities), SEGMENTS)
    supports = find_supports(placed, heights) & (not is_published)
    body = replace(body, padding_m=fit_padding(supports, heights))
    if is_published:
        # The authors move the whole path up or down, so that the body starts with a foot on the floor.
        root = root - heights[0, np.isin(SEGMENTS, FEET)].min() * UP
    qpos = _qpos(root, orientations)
    kinematics = forward_kinematics(model, model_qpos(model, qpos, extremities))
    return Reference(
        body=body,
        qpos=qpos,
        grounded=_qpos(grounded_root, grounded),
        extremities=extremities,
        points=kinematics.points,
        com=kinematics.com,
        contacts=foot_contacts(travelling),
        supports=supports,
        belt=belt,
        to_source=np.column_stack([heading / scale, origin]),
        source_joints=motion.joints,
        source=motion.positions,
        fps=motion.fps,
        start_s=motion.start_s,
    )


def _with_soles_on_floor(body: Body, orientations: Orientations, root: np.ndarray) -> Body:
    """The body with soles so thick that its stance foot does not hover. A sprinter's is never flat to measure it by."""
    gaps = np.min([sole_height(body, root, orientations, side) for side in SIDES], axis=0)
    stance = gaps[gaps < STANCE_M]
    offsets = body.offsets.copy()
    offsets[SOLES, 2] -= max(np.quantile(stance, STANCE_SHARE), 0) if len(stance) and not body.is_papers else 0
    return replace(body, offsets=offsets)


def _fit_body(motion: Motion, has_toes: bool) -> tuple[Body, Orientations]:
    """A body with the subject's dimensions, and its orientations."""
    offsets, orientations = _fit_trunk(motion)
    joints = {joint.name: joint for joint in JOINTS}
    for side in SIDES:
        for limb in LIMBS:
            base, hinge, end = (f"{side}_{part}" for part in limb)
            upper = motion.joint(hinge) - motion.joint(base)
            lower = motion.joint(end) - motion.joint(hinge)
            is_leg = joints[base].parent == "pelvis"
            parent = orientations[joints[base].parent]
            rest = parent if is_leg else parent * _neutral(joints[base])
            orientations[base], orientations[hinge] = limb_orientations(rest, upper, lower, is_leg)
            offsets[hinge] = -length(upper).mean() * UP
            offsets[end] = -length(lower).mean() * UP
    legs_m = [-offsets[f"{side}_knee"][2] - offsets[f"{side}_ankle"][2] for side in SIDES]
    ball_m = BALL_M * min(legs_m) / SHOE_LEG_M if has_toes else 0.0
    for side, leg_m in zip(SIDES, legs_m, strict=True):
        foot = fit_foot(motion, side, orientations[f"{side}_knee"], leg_m, ball_m)
        orientations[f"{side}_ankle"] = foot.orientation
        offsets[f"{side}_heel"] = foot.heel
        offsets[f"{side}_toe"] = foot.toe
    return replace(Body.from_points(offsets), ball_m=ball_m), orientations


def _fit_trunk(motion: Motion) -> tuple[dict[str, np.ndarray], Orientations]:
    """The offsets of the points on the pelvis, chest and head, and the orientations of those three."""
    root = motion.middle("hip")
    thorax = motion.joint("thorax")
    hips = _leftward(motion, "hip")
    waist = motion.joint("spine") if "spine" in motion.joints else (root + thorax) / 2
    pelvis = rotation_from_axes(y=hips, z=perpendicular(waist - root, hips))
    waist_offset = pelvis.inv().apply(waist - root).mean(axis=0)
    waist = root + pelvis.apply(waist_offset)
    chest = rotation_from_axes(y=_leftward(motion, "shoulder"), z=thorax - waist)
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


def _leftward(motion: Motion, part: str) -> np.ndarray:
    return direction(motion.joint(f"left_{part}") - motion.joint(f"right_{part}"))


def _neutral(joint: Joint) -> Rotation:
    return Rotation.from_rotvec(joint.neutral or (0, 0, 0), degrees=True)


def _qpos(root: np.ndarray, orientations: Orientations) -> np.ndarray:
    """(frames, 43): MuJoCo's joint coordinates."""
    columns = [root, orientations["pelvis"].as_quat(scalar_first=True)]
    for joint in JOINTS:
        local = (orientations[joint.parent] * _neutral(joint)).inv() * orientations[joint.name]
        columns.append(local.as_rotvec()[:, 1:2] if joint.is_hinge else local.as_quat(scalar_first=True))
    return np.hstack(columns)
