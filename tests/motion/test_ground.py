"""The one record of a motion's floor, belt and contacts."""

import time
from dataclasses import replace

import numpy as np
import pytest

from rallyflow.motion.ground import Ground, find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.faults import corrupt
from rallyflow.synthetic.motion import FPS, step_and_swing

SMPL = SKELETONS["smpl22"]
WALK = Motion(SMPL.names, SMPL.select(step_and_swing(steps=12)), FPS, start_s=60.0)
STANDING = replace(WALK, positions=np.repeat(WALK.positions[:1], 3 * FPS, axis=0))


def test_a_ground_survives_its_file_whose_bytes_do_not_depend_on_the_time(tmp_path, monkeypatch):
    find_ground(WALK).save(tmp_path / "now.npz")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    find_ground(WALK).save(tmp_path / "later.npz")
    assert (tmp_path / "now.npz").read_bytes() == (tmp_path / "later.npz").read_bytes()
    np.testing.assert_equal(vars(Ground.load(tmp_path / "now.npz")), vars(find_ground(WALK)))


@pytest.mark.parametrize("height", [-3, 0, 1.5])
def test_the_floor_is_found_at_any_height_with_a_foot_always_on_it(height):
    ground = find_ground(replace(WALK, positions=WALK.positions + np.array([0, 0, height])))
    np.testing.assert_allclose([*ground.floor, ground.level_m], height, atol=0.005)
    assert ground.contacts.any(axis=1).all()
    assert not ground.belt.any()


def test_the_floor_follows_the_tilt_of_a_capture():
    tilted = replace(WALK, positions=WALK.positions + WALK.positions[..., :1] * (0, 0, -0.02))
    ground = find_ground(tilted)
    np.testing.assert_allclose(ground.floor_under(tilted), -0.02 * WALK.middle("hip")[:, 0], atol=0.01)
    assert inspect_motion(tilted, ground).findings == []


def test_the_floor_is_read_by_the_sources_clock():
    ground = replace(find_ground(WALK), floor=np.arange(100) / 25)
    later = replace(WALK, positions=WALK.positions[:3], fps=10, start_s=61.0)
    np.testing.assert_allclose(ground.floor_under(later), [1, 1.1, 1.2])


def test_a_body_that_is_sunk_for_long_is_judged_and_simulated_on_one_floor():
    ground = find_ground(corrupt(STANDING, "sink", 0.3))
    np.testing.assert_allclose(ground.floor, 0, atol=0.005)
    assert ground.level_m == pytest.approx(0, abs=0.02)


def test_the_checks_read_the_ground_that_they_are_given():
    ground = find_ground(STANDING)
    for change, kind in (({"floor": ground.floor + 0.12}, "penetration"), ({"belt": np.array([1.0, 0, 0])}, "sliding")):
        assert [finding.kind for finding in inspect_motion(STANDING, replace(ground, **change)).findings] == [kind]


@pytest.mark.parametrize("has_toes", [True, False])
def test_a_foot_swings_while_the_other_is_flat_and_bears_the_weight(has_toes):
    kept = [index for index, name in enumerate(WALK.joints) if has_toes or not name.endswith("toe")]
    walk = replace(WALK, joints=tuple(WALK.joints[index] for index in kept), positions=WALK.positions[:, kept])
    ground = find_ground(walk)
    speeds = np.stack([np.abs(np.gradient(walk.joint(f"{side}_ankle")[::2, 0])) * 25 for side in ("left", "right")], 1)
    fast, still = speeds > 1.3, speeds < 0.01
    assert fast.sum() > 20 < still.sum()
    assert (ground.swing[fast] > 0.9).all() and not ground.bearing[fast].any() and not ground.flat[fast].any()
    assert (ground.swing[still] == 0).all() and ground.bearing[still].all()


def test_the_checks_take_the_bearing_foot_from_the_ground():
    leaning = replace(STANDING, positions=STANDING.positions + STANDING.positions[..., 2:] * (0, 0.13, 0))
    ground = find_ground(leaning)
    on_both, on_right = (
        inspect_motion(leaning, replace(ground, bearing=ground.bearing & feet)).imbalance_mm
        for feet in ([True, True], [False, True])
    )
    assert on_both < 10 < 100 < on_right
