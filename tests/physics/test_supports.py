"""Bodies on the floor and on treadmills."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.body import SEGMENTS
from rallyflow.physics.metrics import com_error
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import FPS, STEP_LENGTH_M, STEP_S, step_and_swing

PACE_M_S = STEP_LENGTH_M / STEP_S


@pytest.fixture(scope="module")
def marching():
    """The steady part of a long walk along X: two strides."""
    skeleton = SKELETONS["smpl22"]
    motion = clean_motion(Motion(skeleton.names, skeleton.select(step_and_swing(steps=8)), FPS), CleaningSettings())
    return replace(motion, positions=motion.positions[45:110])


def moved(motion, velocity):
    return replace(motion, positions=motion.positions + np.outer(np.arange(len(motion)) / 25, velocity)[:, None])


def test_a_lying_body_rests_its_weight_on_its_trunk_and_has_not_fallen(simulate, standing):
    turn = Rotation.from_euler("y", -90, degrees=True).as_matrix()
    supine = replace(standing, positions=standing.positions[:20] @ turn.T)
    reference, simulation = simulate(supine, iterations=3)
    assert {"pelvis", "chest", "head"} <= set(compress(SEGMENTS, reference.supports[0]))
    assert not any(simulation.fallen)
    assert simulation.other_forces[10:, 2].mean() > 0.8
    assert (simulation.forces.sum(axis=1) + simulation.other_forces)[10:, 2].mean() == pytest.approx(1, abs=0.03)
    assert not retarget(supine, find_ground(supine), PhysicsSettings(preset="paper")).supports.any()


def test_an_upright_body_has_no_support_but_its_feet(walked, toppled):
    assert not walked[0].supports.any()
    assert not toppled[0].supports.any()
    assert not walked[1].other_forces.any()


def test_a_foot_that_sinks_for_a_moment_does_not_take_the_floor_with_it(standing):
    positions = standing.positions.copy()
    positions[20:28, standing.joints.index("left_toe"), 2] -= 0.09
    assert find_ground(replace(standing, positions=positions)).level_m == pytest.approx(0, abs=0.005)


def test_getting_up_on_the_fingertips_is_followed(simulate, data):
    source = read_motion(data / "movements/floor/accad_get_up_from_lying.bvh", start=3, end=4.6)
    reference, simulation = simulate(clean_motion(source, CleaningSettings()))
    assert reference.extremities[:, :2].max() > 0.08
    assert not any(simulation.fallen)
    assert com_error(reference, simulation).max() < 0.06


@given(st.floats(0, 2 * np.pi))
def test_a_belt_is_found_whichever_way_it_runs(marching, heading):
    turn = Rotation.from_euler("z", heading).as_matrix()
    in_place = moved(marching, (-PACE_M_S, 0, 0))
    found = find_ground(replace(in_place, positions=in_place.positions @ turn.T)).belt
    np.testing.assert_allclose(found, turn @ (-PACE_M_S, 0, 0), atol=0.02)


def test_a_toe_that_dips_into_the_floor_does_not_hide_the_belt(marching):
    in_place = moved(marching, (-PACE_M_S, 0, 0))
    in_place.positions[20:28, marching.joints.index("left_toe"), 2] -= 0.15
    np.testing.assert_allclose(find_ground(in_place).belt, (-PACE_M_S, 0, 0), atol=0.02)


def test_a_walk_a_glide_and_a_pinned_pelvis_are_no_treadmill(marching, standing):
    pinned = replace(marching, positions=marching.positions - marching.joint("pelvis")[:, None] * (1, 1, 0))
    for motion in (marching, moved(marching, (0, 0.5, 0)), moved(standing, (-1, 0, 0)), pinned):
        assert not find_ground(motion).belt.any()


def test_a_treadmill_walk_is_followed_and_given_back_in_place(simulate, marching):
    in_place = moved(marching, (-PACE_M_S, 0, 0))
    reference, simulation = simulate(in_place, iterations=6)
    assert np.ptp(simulation.com[:, 0]) > 1.4
    assert com_error(reference, simulation).mean() < 0.015
    np.testing.assert_allclose(simulation.motion.middle("hip"), in_place.middle("hip"), atol=0.04)
