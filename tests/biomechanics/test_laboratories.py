"""Real trials against their force plates, which the estimate does not see."""

import warnings

import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.motion.reading import read_motion


@pytest.fixture
def trial(analysed, data):
    def read(name, mass=None, **span):
        path = data / "movements" / "forces" / name
        with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
            motion = read_motion(path, **span)
        return analysed(motion, mass, path if path.suffix == ".c3d" else path.with_name(f"{path.stem}_grf.mot"))

    return read


def test_a_walks_estimate_is_near_what_the_plates_give(trial):
    walk = trial("rajagopal_walk.trc", start=0.46, end=1.97)
    assert walk.about["mass_kg"] == pytest.approx(85.07, rel=0.02)
    for side, steps in walk.gait.items():
        assert np.std(walk.estimate[f"{side}_fx"] - walk.forces[f"{side}_fx"]) < 0.03
        landing = np.abs(walk.forces["time"] - steps.strikes[0] - 0.05) < 0.05
        assert walk.estimate[f"{side}_fx"][landing].mean() < 0
        for joint, sign in (("hip", 1), ("knee", -1), ("ankle", 1)):
            ours, theirs = (sign * each[f"{side}_{joint}_y_torque"] for each in (walk.estimate, walk.forces))
            assert ours.max() == pytest.approx(theirs.max(), abs=0.2)
            assert np.corrcoef(ours, theirs)[0, 1] > 0.9


def test_a_squat_shows_no_false_asymmetry(trial):
    squats = trial("opencap_s4_squats.trc", 60)
    ours, theirs = (
        each["left_ankle_y_torque"].max() - each["right_ankle_y_torque"].max()
        for each in (squats.estimate, squats.forces)
    )
    assert ours == pytest.approx(theirs, abs=0.1)


def test_a_c3d_files_own_plates_are_used_for_the_steps_on_them(trial):
    walk = trial("btk_pig_walk.c3d", 47.5)
    for side, (start, end) in (("right", (2.55, 3.15)), ("left", (3.05, 3.66))):
        measured = walk.forces["time"][walk.forces[f"{side}_measured"] == 1]
        assert measured[[0, -1]] == pytest.approx([start, end], abs=0.05)
        assert np.abs(walk.gait[side].strikes - start).min() < 0.015
        assert 55 < walk.gait[side].stance_pct < 68


def test_the_ankle_has_no_spike_as_the_foot_swings_through_pointing_down(trial):
    angles = trial("btk_pig_walk.c3d", 47.5).angles
    for side, time, plug_in_gait in (("right", 2.25, -8.4), ("left", 3.8, -9.5)):
        ours = np.interp(time, angles["time"], angles[f"{side}_ankle_dorsiflexion"])
        assert ours == pytest.approx(plug_in_gait, abs=5)


def test_a_foot_that_is_leaving_as_the_trial_begins_keeps_its_own_plate(trial, data):
    forces = trial("subject01_walk.trc", 72.6).forces
    time, right = np.loadtxt(data / "movements/forces/subject01_walk_grf.mot", skiprows=7, usecols=(0, 2)).T
    np.testing.assert_allclose(forces["right_fz_n"], np.interp(forces["time"], time, right), atol=30)


def test_the_angles_and_the_ankles_torque_are_opensims(trial, data):
    walk = trial("subject01_walk.trc", 72.6)
    for ending, ours, pairs, tolerance in (
        (
            "angles.mot",
            walk.angles,
            {
                "hip_flexion": ("hip_flexion_r", 1),
                "knee_flexion": ("knee_angle_r", -1),
                "ankle_dorsiflexion": ("ankle_angle_r", 1),
            },
            3,
        ),
        ("inverse_dynamics.sto", walk.forces, {"ankle_y_torque_nm": ("ankle_angle_r_moment", -1)}, 4),
    ):
        text = (data / f"movements/forces/subject01_walk_{ending}").read_text().partition("endheader")[2]
        table = np.genfromtxt(text.strip().splitlines(), names=True)
        for name, (theirs, sign) in pairs.items():
            assert (
                np.std(np.interp(table["time"], ours["time"], ours[f"right_{name}"]) - sign * table[theirs]) < tolerance
            )
