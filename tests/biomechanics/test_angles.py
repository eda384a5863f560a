from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.biomechanics.charts import cycle_charts
from rallyflow.synthetic.motion import STEP_S, WAIT_S

DOWN = np.array([0, 0, -0.3])


def turn(order, *degrees):
    return Rotation.from_euler(order, degrees, degrees=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_limb_that_is_posed_by_known_angles_gives_them_back(seed, analysed, standing, moved):
    flexion, adduction, knee, plane, elevation, rotation, elbow = np.random.default_rng(seed).uniform(
        (-10, -20, 60, -30, 30, -70, 40), (80, 20, 110, 120, 150, 70, 120)
    )
    thigh = turn("YX", -flexion, adduction)
    arm = turn("ZXZ", plane, -elevation, rotation)
    knees, elbows = standing.joint("right_hip") + thigh.apply(DOWN), standing.joint("right_shoulder") + arm.apply(DOWN)
    ankles = knees + (thigh * turn("Y", knee)).apply(DOWN)
    posed = moved(
        standing,
        right_knee=knees,
        right_ankle=ankles,
        right_toe=ankles + (thigh * turn("Y", knee)).apply([0.13, 0, -0.05]),
        right_elbow=elbows,
        right_wrist=elbows + (arm * turn("Y", -elbow)).apply(DOWN),
    )
    angles = analysed(posed).angles
    expected = {"hip_flexion": flexion, "hip_adduction": adduction, "knee_flexion": knee, "elbow_flexion": elbow}
    expected |= {"shoulder_plane": plane, "shoulder_elevation": elevation, "shoulder_internal_rotation": rotation}
    assert {name: angles[f"right_{name}"][30] for name in expected} == pytest.approx(expected, abs=1)


def test_a_spin_is_counted_past_a_whole_turn_and_has_its_speed(analysed, standing):
    spin = [turn("Z", 10 * frame).apply(pose) for frame, pose in enumerate(standing.positions)]
    angles = analysed(replace(standing, positions=np.array(spin))).angles
    assert angles["pelvis_rotation"][-1] == pytest.approx(590, abs=1)
    np.testing.assert_allclose(angles["pelvis_rotation_speed"][5:-5], 500, atol=2)
    assert np.isnan(angles["left_shoulder_plane"]).all()


def test_a_marker_sets_pelvis_has_its_own_tilt(analysed, standing):
    sacrum = standing.middle("hip") + turn("Y", 15).apply([-0.1, 0, 0])
    marked = replace(
        standing, joints=(*standing.joints, "sacrum"), positions=np.hstack([standing.positions, sacrum[:, None]])
    )
    tilted, plain = analysed(marked).angles, analysed(standing).angles
    assert (tilted["pelvis_tilt"][30], tilted["trunk_flexion"][30]) == pytest.approx((15, -15), abs=0.1)
    assert tilted["left_hip_flexion"][30] - plain["left_hip_flexion"][30] == pytest.approx(15, abs=0.1)


def test_a_walk_has_its_steps_and_cycles_and_standing_has_none(analysed, walked, standing):
    strikes = np.sort(np.r_[walked.gait["left"].strikes, walked.gait["right"].strikes])
    np.testing.assert_allclose(np.diff(strikes[:4]), STEP_S, atol=0.05)
    assert strikes[0] == pytest.approx(10 + WAIT_S + STEP_S - 0.2, abs=0.1)
    for side, steps in walked.gait.items():
        assert 60 < steps.stance_pct < 75
        flagged = walked.angles["time"][walked.angles[f"{side}_heel_strike"] == 1]
        np.testing.assert_allclose(flagged, steps.strikes, atol=0.01)
        assert 97 < np.nanmax(walked.angles[f"{side}_cycle_pct"]) < 100
    force = cycle_charts(walked)[-1].curves[0].values
    assert force[30] == pytest.approx(1, abs=0.1) and force[85] == 0
    still = analysed(standing)
    assert not cycle_charts(still) and not still.angles["left_toe_off"].any()
