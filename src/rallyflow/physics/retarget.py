"""From joint positions to the humanoid's joint angles, by change of basis from the root outwards."""

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.motion.floor import floor_height, foot_contacts
from rallyflow.motion.motion import SIDES, Motion
from rallyflow.physics.body import JOINTS, Body, Joint, paper_body
from rallyflow.physics.feet import fit_foot
from rallyflow.physics.geometry import LEFT, UP, across, basis, norm, unit
from rallyflow.physics.grounding import ground
from rallyflow.physics.limbs import limb_frames
from rallyflow.physics.model import build_model, forward_kinematics
from rallyflow.physics.presets import preset_of
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings

LIMBS = (("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist"))


def retarget(motion: Motion, settings: PhysicsSettings) -> Reference:
    """The reference for a cleaned motion."""
    turn, origin = _placement(motion)
    placed = Motion(motion.joints, (motion.positions - origin) @ turn, motion.fps)
    body, frames = _fit(placed)
    root, scale = placed.middle("hip"), 1.0
    if settings.body == "paper":
        # Shorter legs take shorter steps: the path is scaled with them, or the feet would slide.
        fitted, body = body, paper_body()
        scale = body.leg_m / fitted.leg_m
        root = (root - _sole_depth(fitted) * UP) * scale + _sole_depth(body) * UP

    qpos = _coordinates(root, frames)
    kinematics = forward_kinematics(build_model(body, preset_of(settings).servo), qpos)
    return Reference(
        body=body,
        qpos=qpos,
        grounded=_coordinates(*ground(body, root, frames, motion.fps)),
        points=kinematics.points,
        com=kinematics.com,
        contacts=foot_contacts(motion),
        to_source=np.column_stack([turn / scale, origin]),
        source_joints=motion.joints,
        source=motion.positions,
        fps=motion.fps,
    )


def _placement(motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """The heading of the first frame, as a matrix, and the floor point under its pelvis."""
    heading = basis(_sideways(motion, "hip")[:1], UP[None]).as_matrix()[0]
    return heading, np.append(motion.middle("hip")[0, :2], floor_height(motion))


def _sideways(motion: Motion, part: str) -> np.ndarray:
    return unit(motion.joint(f"left_{part}") - motion.joint(f"right_{part}"))


def _sole_depth(body: Body) -> float:
    return float(-np.mean([body.offset(f"{side}_heel")[2] for side in SIDES]))


def _fit(motion: Motion) -> tuple[Body, dict[str, Rotation]]:
    """The subject's dimensions, and the frame of the segment that each joint moves."""
    offsets, frames = _fit_trunk(motion)
    for side in SIDES:
        for limb in LIMBS:
            first, second, end = (f"{side}_{part}" for part in limb)
            joint = next(joint for joint in JOINTS if joint.name == first)
            upper, lower = motion.joint(second) - motion.joint(first), motion.joint(end) - motion.joint(second)
            is_leg = joint.parent == "pelvis"
            rest = frames[joint.parent] if is_leg else frames[joint.parent] * _neutral(joint)
            frames[first], frames[second] = limb_frames(rest, upper, lower, is_leg)
            offsets[second], offsets[end] = -norm(upper).mean() * UP, -norm(lower).mean() * UP
        leg_m = -offsets[f"{side}_knee"][2] - offsets[f"{side}_ankle"][2]
        foot = fit_foot(motion, side, frames[f"{side}_knee"], leg_m)
        frames[f"{side}_ankle"], offsets[f"{side}_heel"], offsets[f"{side}_toe"] = foot.frames, foot.heel, foot.toe
    return Body.from_points(offsets), frames


def _fit_trunk(motion: Motion) -> tuple[dict[str, np.ndarray], dict[str, Rotation]]:
    root, thorax, hips = motion.middle("hip"), motion.joint("thorax"), _sideways(motion, "hip")
    waist = motion.joint("spine") if "spine" in motion.joints else (root + thorax) / 2
    pelvis = basis(hips, across(waist - root, hips))
    waist_offset = pelvis.inv().apply(waist - root).mean(axis=0)
    waist = root + pelvis.apply(waist_offset)
    chest = basis(_sideways(motion, "shoulder"), thorax - waist)
    head = basis(chest.apply(LEFT), motion.joint("head") - thorax)

    offsets = {
        "spine": waist_offset,
        "thorax": norm(thorax - waist).mean() * UP,
        "head": norm(motion.joint("head") - thorax).mean() * UP,
    }
    for side in SIDES:
        offsets[f"{side}_hip"] = pelvis.inv().apply(motion.joint(f"{side}_hip") - root).mean(axis=0)
        offsets[f"{side}_shoulder"] = chest.inv().apply(motion.joint(f"{side}_shoulder") - waist).mean(axis=0)
    return offsets, {"pelvis": pelvis, "spine": chest, "thorax": head}


def _neutral(joint: Joint) -> Rotation:
    return Rotation.from_rotvec(joint.neutral or (0, 0, 0), degrees=True)


def _coordinates(root: np.ndarray, frames: dict[str, Rotation]) -> np.ndarray:
    """MuJoCo's qpos."""
    columns = [root, frames["pelvis"].as_quat(scalar_first=True)]
    for joint in JOINTS:
        local = (frames[joint.parent] * _neutral(joint)).inv() * frames[joint.name]
        columns.append(local.as_rotvec()[:, 1:2] if joint.neutral is None else local.as_quat(scalar_first=True))
    return np.hstack(columns)
