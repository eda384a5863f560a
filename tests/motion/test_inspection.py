from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.vectors import unit
from rallyflow.motion.contacts import foot_skate_pct
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.inspection.findings import Grade, Limit, sentence
from rallyflow.motion.motion import Motion
from rallyflow.motion.preconditions import pelvis_is_pinned
from rallyflow.motion.reading import read_motion
from rallyflow.skeletons.joints import SIDES
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.faults import FAULTS, corrupt, span_s
from rallyflow.synthetic.motion import FPS, STEP_LENGTH_M, step_and_swing
from rallyflow.tennis import GRAVITY

START_S = 60.0
UP = np.array([0, 0, 1.0])


def synthetic(**options):
    skeleton = SKELETONS["smpl22"]
    return Motion(skeleton.names, skeleton.select(step_and_swing(**options)), FPS, START_S)


WALK = synthetic()
STANDING = replace(WALK, positions=np.repeat(WALK.positions[:1], 3 * FPS, axis=0))


def inspected(motion):
    return inspect_motion(motion, find_ground(motion))


def found(motion, positions=None):
    motion = motion if positions is None else replace(motion, positions=positions)
    return [(finding.kind, finding.grade) for finding in inspected(motion).findings]


def moved(motion, shifts):
    """Positions, with each named joint shifted by its (frames, 3) or (3,) metres."""
    positions = motion.positions.copy()
    for name, shift in shifts.items():
        positions[:, motion.joints.index(name)] += shift
    return positions


def jump(gravity, height=0.35):
    """A rigid hop under this gravity, with the push and the landing spread over the knees' dip."""
    speed, push_s = np.sqrt(2 * gravity * height), 0.2 * np.sqrt(GRAVITY / gravity)
    times = np.abs(np.arange(len(STANDING)) / FPS - 1.5)
    after = np.clip(times - speed / gravity, 0, 2 * push_s)
    rise = np.where(after > 0, -speed * after * (1 - after / (2 * push_s)) ** 2, height - gravity * times**2 / 2)
    positions = STANDING.positions + rise[:, None, None] * UP
    for side in SIDES:
        for part, share in (("ankle", 1), ("toe", 1), ("knee", 0.5)):
            positions[:, STANDING.joints.index(f"{side}_{part}")] -= share * np.minimum(rise, 0)[:, None] * UP
    return positions


def test_sound_motion_has_no_finding():
    inspection = inspected(WALK)
    assert (inspection.findings, inspection.skate_pct, inspection.balanced_pct) == ([], 0, 100)
    assert found(STANDING) == []


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault not in ("speed up", "slow down")])
def test_a_fault_is_named_with_its_time_on_the_clock_of_the_source(fault):
    start, end = span_s(WALK, fault)
    findings = [finding for finding in inspected(corrupt(WALK, fault)).findings if finding.grade is Grade.FAULT]
    [named, *_] = [finding for finding in findings[:2] if finding.kind in FAULTS[fault].kinds]
    assert max(START_S, start - 0.1) <= named.start_s <= end + 0.1
    of_the_skeleton = ("stretch", "jitter", "reverse knees", "arm through trunk", "swap sides")
    assert named.about == ("skeleton" if fault in of_the_skeleton else "physics")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("rise", "6.0 cm a second"),
        ("glide", "0.5 m/s"),
        ("stretch", "by 30%"),
        ("teleport", "50 cm"),
        ("sink", "12 cm"),
    ],
)
def test_the_sentence_has_the_size_of_the_fault(fault, words):
    assert words in sentence(*inspected(corrupt(STANDING, fault)).findings)


@pytest.mark.parametrize(("speed", "grade"), [(2.6, Grade.FAULT), (0.5, Grade.DOUBT)])
def test_a_walk_at_the_wrong_rate_is_named(speed, grade):
    assert found(replace(synthetic(steps=8), fps=speed * FPS))[0] == ("speed", grade)


@pytest.mark.parametrize(("share", "kinds"), [(1, []), (0.25, ["floating"]), (2.5, ["flight"])])
def test_only_gravity_may_act_in_flight(share, kinds):
    assert [kind for kind, _ in found(STANDING, jump(share * GRAVITY)) if kind in ("floating", "flight")] == kinds


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, len(WALK) - 1),
    st.sampled_from([*WALK.joints, "all"]),
    st.sampled_from([-0.4, 0.3, 3]),
    st.integers(0, 2),
)
def test_a_glitch_of_one_frame_is_noted_and_condemns_nothing(frame, joint, size, axis):
    positions = WALK.positions.copy()
    positions[frame, slice(None) if joint == "all" else WALK.joints.index(joint), axis] += size
    [finding] = inspected(replace(WALK, positions=positions)).findings
    assert (finding.kind, finding.grade) == ("glitch", Grade.NOTE)
    assert finding.start_s == pytest.approx(START_S + frame / FPS, abs=0.021)


@pytest.mark.parametrize(("each_second", "grade"), [(1, Grade.NOTE), (2, Grade.DOUBT), (3, Grade.FAULT)])
def test_glitches_are_graded_by_how_far_they_leap_in_a_second(each_second, grade):
    positions = STANDING.positions.copy()
    for frame in np.linspace(10, len(positions) - 10, 3 * each_second).astype(int):
        positions[frame, frame % len(STANDING.joints), 0] += 0.4
    [finding] = inspected(replace(STANDING, positions=positions)).findings
    assert (finding.kind, finding.grade) == ("glitch", grade)
    gliding = replace(STANDING, positions=positions + np.linspace(0, 6, len(positions))[:, None, None] * (1, 0, 0))
    assert {"glitch", "sliding"} <= {finding.kind for finding in inspected(gliding).findings}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.floats(0, 6.3),
    st.floats(-50, 50),
    st.sampled_from([20, 30, 120]),
    st.sampled_from([None, "lean", "float", "sink", "rise"]),
)
def test_findings_depend_on_neither_the_frame_nor_the_rate(turn, offset, fps, fault):
    motion = corrupt(WALK, fault) if fault else WALK
    positions = CubicSpline(np.arange(len(motion)) / FPS, motion.positions)(np.arange(int(3.95 * fps)) / fps)
    positions = positions @ Rotation.from_euler("z", turn).as_matrix().T + offset
    assert found(replace(motion, fps=fps), positions)[:1] == found(motion)[:1]


@pytest.mark.parametrize(("frames", "fps"), [(2, 5), (5, 20), (6, 25), (24, 120), (401, 2000)])
def test_the_shortest_motions_are_inspected(frames, fps):
    noisy = STANDING.positions[:1] + np.random.default_rng(0).normal(0, 0.2, (frames, *STANDING.positions.shape[1:]))
    assert found(replace(STANDING, fps=fps), np.repeat(STANDING.positions[:1], frames, axis=0)) == []
    assert found(replace(STANDING, fps=fps), noisy)


@pytest.mark.parametrize(("steps", "stair_m"), [(2, 0.17), (6, 0.12), (6, -0.12)])
def test_stairs_are_outside_the_method(steps, stair_m):
    walk = synthetic(steps=steps)
    lifts = {side: walk.joint(f"{side}_ankle")[:, :1] / STEP_LENGTH_M * stair_m * UP for side in SIDES}
    body = (lifts["left"] + lifts["right"]) / 2
    shifts = {f"{side}_{part}": lifts[side] - body for side in SIDES for part in ("ankle", "toe")}
    shifts |= {f"{side}_knee": (lifts[side] - body) / 2 for side in SIDES}
    assert found(walk, moved(walk, shifts) + body[:, None]) == [("stairs", Grade.OUTSIDE)]


def test_a_jump_from_a_box_is_outside_the_method(data):
    with pytest.warns(RallyflowWarning, match="Where hidden"):
        drop_jump = read_motion(data / "movements/forces/opencap_s4_drop_jump.trc")
    assert ("stairs", Grade.OUTSIDE) in found(drop_jump)


def test_a_seat_is_outside_the_method_and_the_floor_is_not():
    legs = {f"{side}_{part}": (0.38, 0, 0.38) for side in SIDES for part in ("knee", "ankle", "toe")}
    assert found(STANDING, moved(STANDING, legs)) == [("furniture", Grade.OUTSIDE)]
    assert found(STANDING, STANDING.positions @ Rotation.from_euler("y", -90, degrees=True).as_matrix().T) == []


def test_one_leg_is_enough_only_under_the_weight():
    raised = moved(STANDING, {"left_knee": (0.2, 0, 0.2), "left_ankle": (0, 0, 0.3), "left_toe": (0, 0, 0.3)})
    height = raised[..., 2:]
    assert found(STANDING, raised + height * (0, -0.09, 0)) == []
    assert found(STANDING, raised + height * (0, -0.35, 0)) == [("balance", Grade.FAULT)]


def test_poses_with_no_global_position_are_named():
    assert found(WALK, WALK.positions - WALK.joint("pelvis")[:, None])[0][0] == "pinned"


def test_feet_that_are_drawn_up_under_a_pinned_pelvis_are_not_on_stairs():
    rise = np.clip(np.arange(len(STANDING)) / FPS - 1, 0, 0.25)[:, None] * (0.4, 0, 1)
    legs = {f"{side}_{part}": rise / share for side in SIDES for part, share in (("ankle", 1), ("toe", 1), ("knee", 2))}
    kinds = dict(found(STANDING, moved(STANDING, legs)))
    assert kinds["pinned"] is Grade.FAULT
    assert "stairs" not in kinds


def test_feet_that_move_only_in_flight_show_no_pinned_pelvis():
    hop, apart = jump(GRAVITY), np.clip(np.arange(len(STANDING)) / FPS - 1.35, 0, 0.3)[:, None] * (0, 1, 0)
    jack = moved(replace(STANDING, positions=hop), {"left_ankle": apart, "right_ankle": -apart})
    assert not pelvis_is_pinned(replace(STANDING, positions=jack))
    assert pelvis_is_pinned(replace(WALK, positions=WALK.positions - WALK.joint("pelvis")[:, None] * (1, 1, 0)))


def test_feet_that_start_under_the_floor_are_named():
    depth = 0.12 * np.clip(1 - np.arange(len(WALK)) / FPS / 0.4, 0, 1)
    findings = inspected(replace(WALK, positions=WALK.positions - depth[:, None, None] * UP)).findings
    assert "the feet start 12 cm under the floor" in sentence(*findings)


@pytest.mark.parametrize(("metres", "grade"), [(0.07, Grade.NOTE), (0.12, Grade.FAULT)])
def test_a_bone_is_judged_by_how_far_mending_it_moves_a_joint(metres, grade):
    forearm = unit(STANDING.joint("left_wrist") - STANDING.joint("left_elbow"))
    stretch = metres * np.clip(2 * np.arange(len(STANDING)) / FPS - 4, 0, 1)[:, None] * forearm
    [finding] = inspected(replace(STANDING, positions=moved(STANDING, {"left_wrist": stretch}))).findings
    assert (finding.kind, finding.grade, finding.about) == ("bones", grade, "skeleton")


def test_a_limit_counts_only_what_lasts():
    values = np.repeat([0, 9, 0, 1.5, 3, 0], [5, 2, 5, 4, 10, 5])
    excess = Limit(doubt=2, fault=5, lasting_s=0.5).excess(values, fps=10)
    assert (excess.grade, excess.frames, excess.value) == (Grade.DOUBT, range(12, 26), 3)


def test_a_real_walk_hardly_skates(data):
    walk = read_motion(data / "h36m/mocap/S11_Walking_1.npy", fps=50)
    assert inspected(walk).skate_pct < 5 < 25 < foot_skate_pct(walk)
    assert inspected(corrupt(walk, "glide")).skate_pct > 80


@pytest.mark.parametrize(
    ("name", "start", "end", "findings"),
    [
        ("tennis/jduribe_serve.bvh", 5, 8, [("glitch", Grade.NOTE)]),
        ("forces/rajagopal_run_treadmill.trc", 0.1, 3, []),
        ("floor/accad_get_up_from_lying.bvh", 1.5, 5.5, []),
        ("furniture/opencap_s4_sit_to_stand.trc", 0, 4, [("furniture", Grade.OUTSIDE)]),
    ],
)
@pytest.mark.filterwarnings("ignore::rallyflow.errors.RallyflowWarning")
def test_real_motion_is_not_accused(data, name, start, end, findings):
    assert found(read_motion(data / "movements" / name, start=start, end=end)) == findings


@pytest.mark.parametrize(("speed", "words"), [(0.5, "slowed down"), (2, "sped up")])
def test_gravity_is_the_clock_of_uneven_steps(data, speed, words):
    real = read_motion(data / "h36m/mocap/S9_WalkDog_1.npy", fps=50)
    [finding] = [each for each in inspected(replace(real, fps=speed * real.fps)).findings if "tips" in each.what]
    assert words in finding.what
