"""From joint positions to the reference that the humanoid is to follow."""

from dataclasses import replace

import numpy as np

from rallyflow.geometry.rotations import rotation_from_axes
from rallyflow.motion.floor import floor_height, foot_contacts
from rallyflow.motion.motion import Motion
from rallyflow.motion.treadmill import belt_velocity, over_belt
from rallyflow.physics.body import FEET, JOINTS, SEGMENTS, UP, paper_body
from rallyflow.physics.fitting import Orientations, fit_body, leftward, neutral, with_soles_on_floor
from rallyflow.physics.grounding import ground_feet
from rallyflow.physics.kinematics import clearances, forward_kinematics, model_qpos
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import preset_of
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.supports import find_supports, fit_padding, hand_reaches, resting_level


def retarget(motion: Motion, settings: PhysicsSettings) -> Reference:
    """The reference that the humanoid is to follow, for a cleaned motion.

    The `paper` preset keeps to the paper's world: a floor that is still, and touched only by the feet.
    """
    is_published = settings.preset == "paper"
    belt = np.zeros(3) if is_published else belt_velocity(motion)
    travelling = over_belt(motion, belt)
    heading = rotation_from_axes(y=leftward(motion, "hip")[:1], z=UP[None]).as_matrix()[0]
    origin = np.append(motion.middle("hip")[0, :2], floor_height(motion) if is_published else resting_level(travelling))
    placed = replace(motion, positions=(travelling.positions - origin) @ heading)
    body, orientations = fit_body(placed, has_toes=settings.body == "scaled")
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

    grounded_root, grounded, toes = ground_feet(body, root, orientations, motion.fps)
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
        contacts=foot_contacts(travelling),
        supports=supports,
        belt=belt,
        to_source=np.column_stack([heading / scale, origin]),
        source_joints=motion.joints,
        source=motion.positions,
        fps=motion.fps,
        start_s=motion.start_s,
    )


def _qpos(root: np.ndarray, orientations: Orientations) -> np.ndarray:
    """(frames, 43): MuJoCo's joint coordinates."""
    columns = [root, orientations["pelvis"].as_quat(scalar_first=True)]
    for joint in JOINTS:
        local = (orientations[joint.parent] * neutral(joint)).inv() * orientations[joint.name]
        columns.append(local.as_rotvec()[:, 1:2] if joint.is_hinge else local.as_quat(scalar_first=True))
    return np.hstack(columns)
