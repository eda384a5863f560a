"""From joint positions to the reference that the humanoid is to follow."""

from dataclasses import replace

import numpy as np

from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.motion.contacts import floor_height, foot_contacts
from rallyflow.motion.ground import Ground, over_belt
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import FEET, JOINTS, SEGMENTS, UP, paper_body
from rallyflow.physics.fitting import Orientations, fit_body, leftward, neutral, with_soles_on_floor
from rallyflow.physics.grounding import ground_feet
from rallyflow.physics.kinematics import clearances, forward_kinematics, model_qpos
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import preset_of
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.supports import find_supports, fit_padding, hand_reaches


def retarget(motion: Motion, ground: Ground, settings: PhysicsSettings) -> Reference:
    """The reference that the humanoid is to follow, for a cleaned motion and the ground under its source.

    The `paper` preset keeps to the paper's world: its own floor, which is still and is touched only by the feet.
    """
    is_published = settings.preset == "paper"
    if is_published:
        ground = replace(ground, belt=np.zeros(3), level_m=floor_height(motion), contacts=foot_contacts(motion))
    heading = rotation_from_axes(y=leftward(motion, "hip")[:1], z=UP[None]).as_matrix()[0]
    origin = np.append(motion.middle("hip")[0, :2], ground.level_m)
    placed = replace(motion, positions=(over_belt(motion, ground.belt).positions - origin) @ heading)
    body, orientations = fit_body(placed, ground.flat, has_toes=settings.body == "scaled", swing=ground.swing)
    root = placed.middle("hip")
    scale = 1.0
    if settings.body == "paper":
        subject, body = body, paper_body()
        if not is_published:
            # Shorter legs take shorter steps: the path is scaled with them, or the feet would slide.
            scale = body.leg_m / subject.leg_m
            root = (root - subject.ankle_height_m * UP) * scale + body.ankle_height_m * UP
    elif not is_published:
        body = with_soles_on_floor(body, orientations, root)

    grounded_root, grounded, toes = ground_feet(body, root, orientations, ground.swing)
    reaches = hand_reaches(placed)
    body = replace(body, has_hands=bool(reaches.any()) and not (is_published or body.is_papers))
    extremities = np.hstack([reaches[:, : len(body.hands)], toes])
    model = build_model(body, preset_of(settings).servo)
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
        contacts=ground.contacts,
        supports=supports,
        belt=ground.belt,
        to_source=np.column_stack([heading / scale, origin]),
        source_joints=motion.joints,
        source=motion.positions,
        fps=motion.fps,
        start_s=motion.start_s,
    )


def _qpos(root: np.ndarray, orientations: Orientations) -> np.ndarray:
    """(frames, 43) MuJoCo's joint coordinates, from the root's path and the segments' orientations."""
    columns = [root, orientations["pelvis"].as_quat(scalar_first=True)]
    for joint in JOINTS:
        local = (orientations[joint.parent] * neutral(joint)).inv() * orientations[joint.name]
        columns.append(local.as_rotvec()[:, 1:2] if joint.is_hinge else local.as_quat(scalar_first=True))
    return np.hstack(columns)
