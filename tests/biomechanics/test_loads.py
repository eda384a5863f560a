from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.constants import g
from scipy.spatial.transform import Rotation

from rallyflow.biomechanics.charts import load_charts
from rallyflow.biomechanics.dynamics import SEGMENTS, mass_centre
from rallyflow.biomechanics.plot import draw_loads
from rallyflow.biomechanics.posture import find_posture
from rallyflow.biomechanics.smoothing import cutoff_for, low_pass
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Capture
from rallyflow.motion.reading import read_motion
from rallyflow.physics.body import DOF_NAMES
from rallyflow.physics.charts import STILL
from rallyflow.synthetic.motion import FOREARM_M, UPPER_ARM_M, step_and_swing


@pytest.mark.parametrize("fps", [30, 100, 2000])
def test_the_filter_halves_its_cutoff_and_keeps_a_steady_acceleration_to_the_ends(fps):
    time = np.arange(4 * fps) / fps
    wave = np.sin(2 * np.pi * 7 * time)
    np.testing.assert_allclose(low_pass(wave, fps, 7)[fps:-fps], wave[fps:-fps] / 2, atol=0.002)
    parabola = np.polyval(np.random.default_rng(fps).normal(size=3), time)
    np.testing.assert_allclose(low_pass(parabola, fps, 7), parabola, atol=1e-3)


def test_the_cutoff_rises_with_vigour_and_falls_with_noise(walk):
    noisy = replace(walk, positions=np.random.default_rng(0).normal(walk.positions, 0.015))
    assert [cutoff_for(each) for each in (noisy, walk, replace(walk, fps=200))] == [4, 7, 12]


def test_a_standing_body_has_half_its_weight_on_each_foot_and_its_ankles_hold_its_lean(analysed, standing):
    assert sum(segment.mass for segment in SEGMENTS.values()) == pytest.approx(1, abs=1e-3)
    leaning = replace(standing, positions=standing.positions + 0.09 * standing.positions[..., 2:] * (1, 0, 0))
    at = {name: values[30] for name, values in analysed(leaning, 80).forces.items()}
    assert (at["left_fz"], at["right_fz"], at["other_fz"], at["total_fx"]) == pytest.approx((0.5, 0.5, 0, 0), abs=0.005)
    assert at["total_fz_n"] == pytest.approx(80 * g, rel=0.002)
    ahead = mass_centre(find_posture(leaning, find_ground(leaning)))[30, 0]
    assert (at["left_cop_x"], at["right_cop_x"]) == pytest.approx((ahead, ahead), abs=0.005)
    lever = ahead - leaning.joint("left_ankle")[0, 0]
    assert lever > 0.03
    assert at["left_ankle_y_torque"] == pytest.approx(g * lever / 2, abs=0.03)
    assert at["left_ankle_y_torque_nm"] == pytest.approx(80 * at["left_ankle_y_torque"])
    assert at["com_error_mm"] < 5


def test_an_arm_that_is_held_out_takes_the_moment_of_its_weight(analysed, standing, moved):
    elbow = standing.joint("right_shoulder") + np.array([UPPER_ARM_M, 0, 0])
    raised = np.array([np.cos(0.5), 0, np.sin(0.5)])
    forces = analysed(moved(standing, right_elbow=elbow, right_wrist=elbow + FOREARM_M * raised)).forces
    forearm = 0.0209 * g * 0.68 * FOREARM_M * raised[0]
    whole = forearm + (0.0209 + 0.0263 * 0.58) * g * UPPER_ARM_M
    assert forces["right_elbow_y_torque"][30] == pytest.approx(-forearm, abs=0.002)
    assert forces["right_shoulder_y_torque"][30] == pytest.approx(-whole, abs=0.002)


def test_a_jump_has_no_force_in_flight_and_the_impulse_of_its_speed(analysed, standing):
    push = np.sin(np.linspace(0, np.pi, 21))[1:-1]
    push *= 10 / push.sum() * 2
    upward = np.r_[np.zeros(20), push / 2, -np.ones(20), push / 2, np.zeros(20)]
    height = np.cumsum(np.cumsum(upward)) * g / 50**2
    lift = np.where(standing.positions[0, :, 2] > 0.2, height[:, None], np.maximum(height - height[38], 0)[:, None])
    jump = replace(standing, positions=standing.positions[0] + lift[..., None] * (0, 0, 1))
    force = analysed(jump).forces["total_fz"]
    assert not force[44:54].any()
    assert force[:49].sum() == pytest.approx(49, rel=0.05)


def test_loads_do_not_depend_on_the_heading_or_the_place_and_a_mirror_swaps_the_sides(analysed, walk, walked):
    turn = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    turned = analysed(replace(walk, positions=walk.positions @ turn.T + (300, -200, 5))).forces
    np.testing.assert_allclose(turned["left_fy"], walked.forces["left_fx"], atol=1e-3)
    np.testing.assert_allclose(turned["right_knee_y_torque"], walked.forces["right_knee_y_torque"], atol=1e-3)
    sides = {"left": "right", "right": "left"}
    swapped = tuple("_".join(sides.get(word, word) for word in name.split("_")) for name in walk.joints)
    mirrored = analysed(replace(walk, joints=swapped, positions=walk.positions * (1, -1, 1)))
    np.testing.assert_allclose(mirrored.forces["left_hip_y_torque"], walked.forces["right_hip_y_torque"], atol=1e-3)
    for name in (name for name in walked.angles if name.startswith("right")):
        np.testing.assert_allclose(mirrored.angles[name.replace("right", "left")], walked.angles[name], atol=0.01)


def test_the_table_has_every_joints_torque_at_the_sources_rate_and_the_charts_have_its_signs(walk, walked):
    assert {f"{name}_torque" for name in (*DOF_NAMES, "left_ball_y", "right_ball_y")} < set(walked.forces)
    np.testing.assert_allclose(walked.forces["time"], 10 + np.arange(len(walk)) / 50)
    assert not walked.about["left_empty"]
    knees = next(chart for chart in load_charts(walked) if chart.title.startswith("Knee torque, + flexes"))
    np.testing.assert_array_equal(knees.curves[0].values, walked.forces["left_knee_y_torque"])
    assert walked.forces["left_knee_y_torque"][:10].max() < -0.1  # Bent knees are held by their extensors.


def test_a_lean_that_no_floor_can_hold_leaves_the_legs_empty_and_shaded(analysed, as_motion, walked, tmp_path):
    twin = analysed(as_motion(step_and_swing(plausible=False)), 70)
    assert all(np.isnan(twin.forces[name]).mean() > 0.5 for name in ("left_fz", "total_fz_n", "left_knee_y_torque"))
    assert np.isfinite(twin.forces["left_elbow_y_torque"]).all()
    assert "a level floor cannot carry" in " ".join(twin.about["left_empty"])
    shaded = []
    for analysis in (walked, twin):
        draw_loads(analysis, 11.0, tmp_path / "forces.png")
        shaded.append((cv2.imread(tmp_path / "forces.png") == list(bytes.fromhex(STILL[1:]))).all(axis=2).mean())
    assert shaded[0] < 0.01 < 0.1 < shaded[1]


def test_an_arm_that_the_capture_lost_or_one_camera_saw_is_left_empty(analysed, walk, moved):
    wrist = walk.joint("right_wrist").copy()
    wrist[100, 2] += 0.2
    lost = analysed(moved(walk, right_wrist=wrist))
    assert np.flatnonzero(np.isnan(lost.forces["right_elbow_y_torque"])).tolist() == list(range(95, 106))
    assert np.isfinite(lost.forces["left_elbow_y_torque"]).all()
    assert "right arm's torques are left empty from 11.90 to 12.10 s" in lost.about["left_empty"][0]
    filmed = analysed(replace(walk, capture=Capture.ONE_CAMERA))
    assert np.isnan(filmed.forces["left_shoulder_x_torque"]).all()
    assert filmed.about["trust"][0].startswith("The motion is from one camera")


@pytest.mark.parametrize(("frames", "fps"), [(2, 5), (3, 10), (9, 50), (400, 2000)])
def test_the_shortest_motions_have_loads(frames, fps, analysed, standing):
    brief = replace(standing, positions=np.repeat(standing.positions[:1], frames, axis=0), fps=fps)
    np.testing.assert_allclose(analysed(brief).forces["total_fz"], 1, atol=0.01)


@pytest.mark.filterwarnings("ignore:Where hidden")
def test_a_sprinters_hand_bears_nothing_though_it_is_slower_than_the_feet(analysed, data):
    sprint = analysed(read_motion(data / "movements/forces/sprint_JA1Gait35.c3d")).forces
    assert np.nanmax(sprint["other_fz"]) < 1e-9 and np.nanmax(sprint["total_fz"]) > 2.5


def test_hands_and_knees_bear_a_crawl_and_a_seat_is_not_guessed_at(analysed, data):
    crawl = analysed(read_motion(data / "movements/floor/accad_crawl_forward.bvh")).forces
    assert np.nanmean(crawl["other_fz"]) > 0.7
    seated = analysed(read_motion(data / "reported/sit_to_stand_start.trc"))
    assert np.isnan(seated.forces["left_knee_y_torque"][:20]).all()
    assert np.isfinite(seated.forces["left_knee_y_torque"][100])
