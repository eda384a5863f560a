from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import unit
from rallyflow.motion.contacts import floor_height, foot_contacts
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.body import DOF_NAMES, FEET, JOINTS, POINTS, paper_body
from rallyflow.physics.fitting import neutral
from rallyflow.physics.kinematics import clearances, forward_kinematics, joint_angle_errors, joint_angles
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import FAST, PAPER, cleaning_for
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.skeletons.joints import CORE_JOINTS, SIDES

LIMB_BONES = [
    (f"{side}_{start}", f"{side}_{end}")
    for side in SIDES
    for start, end in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))
]


def reference_of(motion, settings):
    return retarget(motion, find_ground(motion), settings)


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
    return source, as_motion(reference_of(source, PhysicsSettings()))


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
    found = as_motion(reference_of(walk, PhysicsSettings()))
    for joint in ("left_ankle", "right_knee", "thorax", "right_wrist"):
        assert np.linalg.norm(found.joint(joint) - walk.joint(joint), axis=1).mean() < 0.01


def test_the_papers_body_keeps_its_own_bones_and_the_subjects_directions(walk):
    tall = replace(walk, positions=1.15 * walk.positions)
    reference = reference_of(tall, PhysicsSettings(body="paper"))
    assert reference.body.leg_m == pytest.approx(0.83)
    assert np.abs(reference.points[0, -4:, 2]).max() < 0.01
    for bone in LIMB_BONES:
        np.testing.assert_allclose(direction(as_motion(reference), *bone), direction(tall, *bone), atol=1e-3)


def test_place_and_heading_do_not_change_the_reference(walk):
    moved = walk.positions @ Rotation.from_euler("z", 2.4).as_matrix().T + (900, -400, 12)
    here, there = (
        reference_of(replace(walk, positions=points), PhysicsSettings()) for points in (walk.positions, moved)
    )
    np.testing.assert_allclose(there.points, here.points, atol=1e-5)
    assert there.floor_m - here.floor_m == pytest.approx(12)


def test_a_skeleton_without_toes_stands_flat(standing):
    kept = [index for index, name in enumerate(standing.joints) if not name.endswith(("toe", "spine"))]
    ankles_only = Motion(tuple(standing.joints[index] for index in kept), standing.positions[:, kept], 25)
    np.testing.assert_allclose(reference_of(ankles_only, PhysicsSettings()).points[:, -4:, 2], 0, atol=1e-3)


@given(st.integers(0, 10_000))
def test_pose_errors_from_the_neutral_pose_are_the_joint_angles(seed):
    qpos, neutral = random_poses(seed), build_model(paper_body(), FAST.servo).qpos0
    assert joint_angles(qpos).shape == (5, len(DOF_NAMES))
    np.testing.assert_allclose(joint_angle_errors(qpos, neutral[None]), joint_angles(qpos), atol=1e-8)


def test_a_reference_survives_its_file(walk, tmp_path):
    reference = reference_of(walk, PhysicsSettings())
    reference.save(tmp_path / "reference.npz")
    loaded = Reference.load(tmp_path / "reference.npz")
    np.testing.assert_equal(
        vars(loaded) | {"body": vars(loaded.body)}, vars(reference) | {"body": vars(reference.body)}
    )


@pytest.mark.parametrize("hip", [(0, -170, 0), (80, -60, 90)], ids=["overhead", "turned out"])
def test_a_bent_knee_lands_where_it_is_in_a_kick(hip):
    model = build_model(paper_body(), FAST.servo)
    qpos, at = np.tile(model.qpos0, (5, 1)), model.joint("left_hip").qposadr[0]
    turn = neutral(JOINTS[POINTS.index("left_hip") - 1]).inv() * Rotation.from_rotvec(hip, degrees=True)
    qpos[:, at : at + 5] = [*turn.as_quat(scalar_first=True), np.radians(100)]
    source, found = there_and_back(qpos)
    np.testing.assert_allclose(found.joint("left_knee"), source.joint("left_knee"), atol=0.005)


def test_the_toes_stay_on_the_floor_as_the_heel_rises(standing):
    positions = standing.positions.copy()
    toes = [standing.joints.index(f"{side}_toe") for side in SIDES]
    foot = standing.joint("left_ankle")[0] - standing.joint("left_toe")[0]
    rise = Rotation.from_euler("y", 35, degrees=True).apply(foot) - foot
    positions[30:, np.delete(np.arange(len(standing.joints)), toes)] += rise
    reference = reference_of(replace(standing, positions=positions), PhysicsSettings())
    np.testing.assert_allclose(np.degrees(reference.extremities[[5, 45]]), [[0, 0], [-35, -35]], atol=7)
    heel, tip = (reference.points[45, POINTS.index(f"left_{end}"), 2] for end in ("heel", "toe"))
    assert heel > 0.1
    assert abs(tip) < 0.02


def test_the_published_set_up_starts_on_its_reference_with_a_hard_foot_on_the_floor(walk):
    settings = PhysicsSettings(preset="paper", body="paper", iterations=1, population=4)
    reference = reference_of(replace(walk, positions=1.15 * walk.positions[:5]), settings)
    model = build_model(reference.body, PAPER.servo)
    assert clearances(model, reference.qpos[:1], FEET).min() == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(2 * model.geom("left foot").size, (0.177, 0.09, 0.055), atol=1e-6)
    np.testing.assert_allclose(optimise(reference, settings).com[0], reference.com[0], atol=1e-9)


def test_the_paper_preset_has_the_papers_filter_unless_another_is_set():
    paper = PhysicsSettings(preset="paper")
    assert cleaning_for(paper, CleaningSettings()).median_frames == 15
    assert cleaning_for(paper, CleaningSettings(median_frames=3)).median_frames == 3
    assert cleaning_for(PhysicsSettings()).median_frames == 3


def test_the_reference_stands_on_the_ground_that_it_is_given_but_for_the_papers(walk):
    found = find_ground(walk)
    given = replace(found, level_m=-0.01, belt=np.array([1.0, 0, 0]), contacts=~found.contacts)
    ours, papers = (retarget(walk, given, PhysicsSettings(preset=preset)) for preset in ("fast", "paper"))
    np.testing.assert_equal((ours.floor_m, ours.belt, ours.contacts), (given.level_m, given.belt, given.contacts))
    np.testing.assert_equal(
        (papers.floor_m, papers.belt, papers.contacts), (floor_height(walk), 0, foot_contacts(walk))
    )


def test_a_planted_foot_with_no_toe_keeps_its_heading_as_the_hips_turn_above_it(standing):
    body = standing.with_joints(CORE_JOINTS)
    turns = Rotation.from_rotvec(np.outer(np.linspace(-20, 20, len(body)), (0, 0, 1)), degrees=True).as_matrix()
    centre = body.middle("ankle")[0]
    turned = (body.positions - centre) @ turns.mT + centre
    is_ankle = np.array([[name.endswith("ankle")] for name in body.joints])
    points = reference_of(replace(body, positions=np.where(is_ankle, body.positions, turned)), PhysicsSettings()).points
    assert np.ptp(points[:, POINTS.index("left_toe"), :2], axis=0).max() < 0.03  # With the hips it would move 0.15 m.
