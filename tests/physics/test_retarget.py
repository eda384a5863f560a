from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import unit
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import DOF_NAMES, JOINTS, POINTS, paper_body
from rallyflow.physics.kinematics import forward_kinematics, joint_angle_errors, joint_angles
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import FAST
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.skeletons.joints import SIDES

LIMB_BONES = [
    (f"{side}_{start}", f"{side}_{end}")
    for side in SIDES
    for start, end in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))
]


def random_poses(seed, bends=(0, 165), frames=5):
    generator = np.random.default_rng(seed)
    columns = [generator.normal(size=(frames, 3)), Rotation.random(frames, generator).as_quat(scalar_first=True)]
    for joint in JOINTS:
        if joint.neutral is None:
            columns.append(np.sign(sum(joint.limits)) * np.radians(generator.uniform(*bends, (frames, 1))))
        else:
            turns = unit(generator.normal(size=(frames, 3))) * generator.uniform(0, 0.6 * joint.limits[1], (frames, 1))
            columns.append(Rotation.from_rotvec(turns, degrees=True).as_quat(scalar_first=True))
    return np.hstack(columns)


def as_motion(reference):
    return Motion(POINTS, reference.in_source_frame(reference.points), reference.fps)


def direction(motion, start, end):
    return unit(motion.joint(end) - motion.joint(start))


def there_and_back(qpos):
    source = Motion(POINTS, forward_kinematics(build_model(paper_body(), FAST.servo), qpos).points, 25)
    return source, as_motion(retarget(source, PhysicsSettings()))


@given(st.integers(0, 10_000))
def test_hands_and_feet_land_exactly_even_where_a_straight_limb_hides_its_twist(seed):
    source, found = there_and_back(random_poses(seed))
    for joint in ("left_ankle", "right_ankle", "left_wrist", "right_wrist"):
        np.testing.assert_allclose(found.joint(joint), source.joint(joint), atol=1e-4)


@given(st.integers(0, 10_000))
def test_forward_kinematics_returns_the_bone_directions(seed):
    source, found = there_and_back(random_poses(seed, bends=(50, 130)))
    for bone in [*LIMB_BONES, ("pelvis", "spine"), ("spine", "thorax"), ("thorax", "head")]:
        np.testing.assert_allclose(direction(found, *bone), direction(source, *bone), atol=1e-4, err_msg=str(bone))


def test_the_scaled_body_puts_its_joints_where_the_subjects_are(walk):
    found = as_motion(retarget(walk, PhysicsSettings()))
    for joint in ("left_ankle", "right_knee", "thorax", "right_wrist"):
        assert np.linalg.norm(found.joint(joint) - walk.joint(joint), axis=1).mean() < 0.01


def test_the_papers_body_keeps_its_own_bones_and_the_subjects_directions(walk):
    tall = replace(walk, positions=1.15 * walk.positions)
    reference = retarget(tall, PhysicsSettings(body="paper"))
    assert reference.body.leg_m == pytest.approx(0.83)
    assert np.abs(reference.points[0, -4:, 2]).max() < 0.01
    for bone in LIMB_BONES:
        np.testing.assert_allclose(direction(as_motion(reference), *bone), direction(tall, *bone), atol=1e-3)


def test_place_and_heading_do_not_change_the_reference(walk):
    moved = walk.positions @ Rotation.from_euler("z", 2.4).as_matrix().T + (900, -400, 12)
    here, there = (retarget(replace(walk, positions=points), PhysicsSettings()) for points in (walk.positions, moved))
    np.testing.assert_allclose(there.points, here.points, atol=1e-5)
    assert there.floor_m - here.floor_m == pytest.approx(12)


def test_a_skeleton_without_toes_stands_flat(standing):
    kept = [index for index, name in enumerate(standing.joints) if not name.endswith(("toe", "spine"))]
    ankles_only = Motion(tuple(standing.joints[index] for index in kept), standing.positions[:, kept], 25)
    np.testing.assert_allclose(retarget(ankles_only, PhysicsSettings()).points[:, -4:, 2], 0, atol=1e-3)


@given(st.integers(0, 10_000))
def test_pose_errors_from_the_neutral_pose_are_the_joint_angles(seed):
    qpos, neutral = random_poses(seed), build_model(paper_body(), FAST.servo).qpos0
    assert joint_angles(qpos).shape == (5, len(DOF_NAMES))
    np.testing.assert_allclose(joint_angle_errors(qpos, neutral[None]), joint_angles(qpos), atol=1e-8)


def test_a_reference_survives_its_file(walk, tmp_path):
    reference = retarget(walk, PhysicsSettings())
    reference.save(tmp_path / "reference.npz")
    loaded = Reference.load(tmp_path / "reference.npz")
    np.testing.assert_equal(
        vars(loaded) | {"body": vars(loaded.body)}, vars(reference) | {"body": vars(reference.body)}
    )
