import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.contacts import foot_skate_pct
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.metrics import measure
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.synthetic.motion import FPS, step_and_swing

SETTINGS = PhysicsSettings()
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def scores_with(run, settings=SETTINGS, **changes):
    reference, simulation = run
    return measure(reference, replace(simulation, **changes), settings)


def test_cd_is_the_mean_distance_in_millimetres(stood):
    com = stood[0].com.copy()
    com[:25] += (0.03, 0, 0.04)
    assert scores_with(stood, com=com)["cd_mm"] == pytest.approx(25)


@pytest.mark.parametrize(
    ("outside", "fall", "psd"), [(0, None, 50), (7, None, 43), (7, 45, 43), (7, 20, 20), (0, 0, 0)]
)
def test_psd_is_equation_10(stood, outside, fall, psd):
    frames = np.arange(50)
    support, fallen = np.where(frames < outside, -0.01, 0.01), np.where(frames == fall, "head", "")
    scores = scores_with(stood, support_m=support, fallen=fallen)
    assert (scores["psd"], scores["fell"]) == (psd, fall is not None)
    assert scores["fall_s"] == scores["failure_s"] == (None if fall is None else fall / 25)


def test_the_hull_margin_forgives_only_what_lies_within_it(stood):
    support = np.repeat([-0.15, -0.05], 25)
    assert scores_with(stood, PhysicsSettings(hull_margin_m=0.1), support_m=support)["psd"] == 25


def test_a_moving_body_need_not_be_over_its_feet(stood):
    reference, simulation = stood
    for speed, psd in ((0.24, 0), (0.26, 50)):
        moving = replace(reference, com=np.outer(np.arange(50) / 25, [speed, 0, 0]))
        assert scores_with((moving, simulation), support_m=np.full(50, -1))["psd"] == psd


def test_only_a_lasting_loss_of_balance_that_ends_badly_is_a_failure(stood):
    support = np.repeat([1, -1, 1, -1, 1], [5, 9, 6, 10, 20])
    assert scores_with(stood, support_m=support)["failure_s"] is None
    scores = scores_with(stood, support_m=support, fallen=np.where(np.arange(50) == 40, "head", ""))
    assert scores["failure_s"] == 20 / 25
    assert "outside its support" in scores["failure_reason"]


def test_the_sound_demo_passes_and_its_twin_falls(walked, toppled):
    sound, twin = measure(*walked, SETTINGS), measure(*toppled, SETTINGS)
    assert sound["cd_mm"] < 10
    assert sound["psd"] >= 90
    assert sound["failure_s"] is None
    assert twin["cd_mm"] > 100
    assert twin["psd"] < 70
    assert 0.3 < twin["failure_s"] < twin["fall_s"]
    assert json.loads(json.dumps(twin, allow_nan=False)) == twin


def test_a_glide_is_named_as_sliding(simulate, standing):
    glide = replace(standing, positions=standing.positions + np.outer(np.arange(50) / 25, [0, 0.5, 0])[:, None])
    scores = measure(*simulate(glide, iterations=6), SETTINGS)
    assert scores["slide_mm_s"] == pytest.approx(500)
    assert "slide" in scores["failure_reason"]


def test_nothing_holds_up_a_floating_body(simulate, standing):
    floating = standing.positions + np.outer(np.clip(np.arange(50) - 10, 0, 25) / 25, [0, 0, 0.4])[:, None]
    scores = measure(*simulate(replace(standing, positions=floating), iterations=3), SETTINGS)
    assert scores["cd_mm"] > 100
    assert "below the reference" in scores["failure_reason"]


@pytest.mark.parametrize(
    ("fps", "units", "scale", "up", "axes"), [(20, "cm", 100, "y", Y_UP), (120, "mm", 1000, "-y", Y_UP.T)]
)
def test_one_walk_scores_alike_however_it_is_stored(simulate, walked, tmp_path, fps, units, scale, up, axes):
    points = step_and_swing()
    points = CubicSpline(np.arange(len(points)) / FPS, points)(np.arange(4 * fps + 1) / fps)
    points = points @ Rotation.from_euler("z", 2).as_matrix().T + (300, -200, 1.5)
    np.save(tmp_path / "walk.npy", points @ axes.T * scale)
    motion = clean_motion(read_motion(tmp_path / "walk.npy", "smpl22", fps, units, up), CleaningSettings())
    scores, expected = measure(*simulate(motion), SETTINGS), measure(*walked, SETTINGS)
    assert scores["cd_mm"] == pytest.approx(expected["cd_mm"], rel=0.15)
    assert scores["psd_pct"] == pytest.approx(expected["psd_pct"], abs=3)
    assert scores["floor_m"] == pytest.approx(1.5, abs=0.005)


@pytest.mark.parametrize(
    ("name", "fps"), [("h36m/mocap/S9_Walking_1.npy", 50), ("motion_files/cmu_02_01_walk.bvh", None)]
)
def test_a_real_walk_is_followed(simulate, data, name, fps):
    scores = measure(*simulate(clean_motion(read_motion(data / name, fps=fps), CleaningSettings())), SETTINGS)
    assert scores["cd_mm"] < 30
    assert scores["psd_pct"] >= 90
    assert scores["failure_s"] is None


def test_foot_skate_takes_its_contacts_from_the_same_moments_of_a_truth_that_starts_earlier(walk, simulate):
    later = replace(walk, positions=walk.positions[37:62], start_s=37 / walk.fps)
    assert foot_skate_pct(later, walk) > 20
    assert measure(*simulate(later, iterations=1), PhysicsSettings(), truth=walk)["footskate_pct"] == 0
