from dataclasses import replace

import numpy as np
import pytest

from rallyflow.errors import InputError
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.contacts import floor_height, foot_contacts, foot_skate_pct, penetration_mm
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.skeletons.joints import bones


def gliding(standing, fps=25, speed=1.0, seconds=2):
    time = np.arange(round(seconds * fps) + 1) / fps
    return Motion(standing.joints, standing.positions[0] + np.outer(time, [speed, 0, 0])[:, None], fps)


@pytest.mark.parametrize("fps", [20, 25, 29.97, 50, 120])
def test_steady_motion_is_the_same_from_any_rate(standing, fps):
    cleaned = clean_motion(gliding(standing, fps), CleaningSettings())
    assert cleaned.fps == 25
    np.testing.assert_allclose(cleaned.positions, gliding(standing).positions, atol=1e-6)


@pytest.mark.parametrize("frame", [0, 20, -1])
def test_a_spike_is_removed_even_at_an_end(standing, frame):
    spiked = standing.positions.copy()
    spiked[frame, standing.joints.index("left_wrist")] += 0.5
    cleaned = clean_motion(replace(standing, positions=spiked), CleaningSettings())
    np.testing.assert_allclose(cleaned.positions, standing.positions, atol=1e-6)


def test_bones_get_their_mean_length_and_keep_their_direction(walk):
    noisy = replace(walk, positions=walk.positions + np.random.default_rng(0).normal(0, 0.02, walk.positions.shape))
    cleaned = clean_motion(noisy, CleaningSettings(median_frames=1))
    for parent, child in bones(walk.joints):
        bone = noisy.joint(child) - noisy.joint(parent)
        lengths = np.linalg.norm(bone, axis=1, keepdims=True)
        np.testing.assert_allclose(cleaned.joint(child) - cleaned.joint(parent), bone / lengths * lengths.mean())


def test_too_short_a_motion_is_refused(standing):
    with pytest.raises(InputError, match="too short"):
        clean_motion(gliding(standing, seconds=0.12), CleaningSettings())


def test_the_floor_is_found_at_any_height(walk):
    assert floor_height(replace(walk, positions=walk.positions - 3)) == pytest.approx(-3, abs=0.005)


def test_a_foot_is_in_contact_only_while_low_and_still(walk, standing):
    assert foot_contacts(walk)[[0, 19, 35]].tolist() == [[True, True], [False, True], [True, False]]
    assert not foot_contacts(gliding(standing)).any()


def test_feet_skate_above_two_centimetres_a_frame(standing):
    assert foot_skate_pct(gliding(standing, speed=0.45)) == 0
    assert foot_skate_pct(gliding(standing, speed=0.55)) == 100


def test_foot_skate_takes_its_contacts_from_the_truth(walk, standing):
    assert foot_skate_pct(walk, truth=walk) == 0
    assert foot_skate_pct(gliding(standing), truth=gliding(standing)) == 0
    assert foot_skate_pct(gliding(standing), truth=standing) == 100


def test_penetration_is_the_mean_depth_of_what_is_below_the_floor(standing):
    sunk = standing.positions.copy()
    sunk[:2, standing.joints.index("left_wrist"), 2] = standing.joint("left_toe")[0, 2] - np.array([0.01, 0.03])
    assert penetration_mm(standing) == 0
    assert penetration_mm(replace(standing, positions=sunk)) == pytest.approx(20, abs=0.01)


def test_the_bounce_of_a_run_survives_the_median(standing):
    bounce = 0.04 * np.cos(2 * np.pi * 3 * np.arange(len(standing)) / 25)
    running = replace(standing, positions=standing.positions + np.outer(bounce, (0, 0, 1))[:, None], start_s=7)
    cleaned = clean_motion(running, CleaningSettings())
    np.testing.assert_allclose(cleaned.positions[1:-1], running.positions[1:-1], atol=0.003)
    assert cleaned.start_s == 7
