from contextvars import copy_context
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow import api, progress
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics import evolution, motion_search
from rallyflow.physics.evolution import Strategy
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.ilqr import descend
from rallyflow.physics.presets import FAST, PAPER, expected_cpu_seconds, windows
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulators import MujocoSimulator
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.physics.window_problem import Window
from rallyflow.synthetic.faults import corrupt

QUICK = PhysicsSettings(iterations=2)
QUICK_PAPER = PhysicsSettings(preset="paper", iterations=2, population=4)


def reference_of(motion, settings):
    return retarget(motion, find_ground(motion), settings)


@pytest.fixture(scope="module")
def reference(walk):
    """Three windows of `fast`, and two of `paper`."""
    return reference_of(replace(walk, positions=walk.positions[:34]), QUICK)


@pytest.fixture
def searches(monkeypatch):
    """The windows that have been searched."""
    searched = []
    monkeypatch.setattr(motion_search, "Window", lambda *given: searched.append(given) or Window(*given))
    return searched


@given(st.integers(5, 3000), st.sampled_from([FAST, PAPER]))
def test_windows_keep_every_frame_once(frames, preset):
    spans = windows(frames, preset)
    assert (spans[0][0], spans[-1][1]) == (0, frames - 1)
    assert all(start < keep <= stop <= start + preset.horizon_frames for start, keep, stop in spans)
    assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))


def test_the_paper_preset_has_700_unknowns_and_seven_losses(reference):
    humanoid = Humanoid(reference, PAPER)
    window = Window(humanoid, 0, 25, humanoid.first_state(), np.zeros((1, 28)))
    strategy = Strategy(window, [0])
    coefficients = strategy.ask()
    [rollouts] = MujocoSimulator([window], [strategy.basis], 1).roll_out(coefficients[None, :1])
    terms = window.residuals(window.trajectory(rollouts))
    assert (coefficients.shape, len(strategy.basis)) == ((100, 25, 28), 1001)
    assert [name for name, term in terms.items() if term.any()] == [
        *("com", "com_velocity", "orientation", "pose", "velocity", "acceleration", "feet")
    ]


@pytest.mark.parametrize("settings", [QUICK, QUICK_PAPER])
def test_the_seed_decides_the_papers_search_alone_and_the_threads_decide_none(reference, settings):
    one, many, other = (optimise(reference, settings, seed, threads) for seed, threads in ((0, 1), (0, 16), (1, 1)))
    np.testing.assert_array_equal(one.qpos, many.qpos)
    assert np.array_equal(one.qpos, other.qpos) == (settings.preset == "fast")


def test_the_controls_alone_reproduce_the_motion_across_windows(stood):
    reference, simulation = stood
    humanoid = Humanoid(reference, FAST)
    first = descend(Window(humanoid, 0, FAST.horizon_frames, humanoid.first_state(), np.zeros((1, 28)))).state
    states = humanoid.perform(first, simulation.controls)
    np.testing.assert_allclose(states[3::4, 1:][:, humanoid.qpos_columns], simulation.qpos[1:], atol=0.002)


def test_a_still_body_that_leans_is_given_no_push_to_save_it(standing):
    leaning = reference_of(corrupt(standing, "lean", 12), QUICK)
    humanoid = Humanoid(leaning, FAST)
    window = Window(humanoid, 0, FAST.horizon_frames, humanoid.first_state(), np.zeros((1, 28)))
    np.testing.assert_allclose(descend(window).state, window.state, atol=1e-4)


def test_a_motion_that_starts_in_mid_kick_is_followed_though_its_first_frames_mislead(data):
    [path] = data.glob("**/bandai_kick.bvh")
    assert api.score_motion(path)["verdict"] == "plausible"


def test_the_paper_preset_states_its_cost_before_it_searches(reference, capsys, monkeypatch):
    monkeypatch.setattr(evolution, "evolve", None)
    with pytest.raises(TypeError):
        optimise(reference, PhysicsSettings(preset="paper"))
    minutes = expected_cpu_seconds(34, PhysicsSettings(preset="paper")) / 60
    assert f"{np.ceil(minutes):.0f} min of CPU time" in capsys.readouterr().err


def test_a_killed_search_goes_on_from_its_last_window(reference, tmp_path, searches):
    whole = optimise(reference, QUICK_PAPER, checkpoints=tmp_path)
    max(tmp_path.iterdir()).unlink()
    resumed = optimise(reference, QUICK_PAPER, checkpoints=tmp_path)
    assert len(searches) == 2 + 1
    np.testing.assert_array_equal(resumed.qpos, whole.qpos)
    assert resumed.steps == whole.steps


def test_a_damaged_checkpoint_is_made_again(reference, tmp_path):
    whole = optimise(reference, QUICK, checkpoints=tmp_path)
    first = min(tmp_path.iterdir())
    first.write_bytes(first.read_bytes()[:999])
    np.testing.assert_array_equal(optimise(reference, QUICK, checkpoints=tmp_path).qpos, whole.qpos)


def test_checkpoints_of_another_seed_budget_or_motion_are_not_taken(reference, walk, tmp_path, searches):
    later = reference_of(replace(walk, positions=walk.positions[1:35]), QUICK)
    runs = [
        (reference, QUICK, 0),
        (reference, QUICK, 1),
        (reference, PhysicsSettings(iterations=1), 0),
        (later, QUICK, 0),
    ]
    for run in runs:
        optimise(*run, checkpoints=tmp_path)
    assert len(searches) == 3 * len(runs)


def test_the_shortest_motion_is_simulated(walk):
    reference = reference_of(replace(walk, positions=walk.positions[:5]), QUICK)
    np.testing.assert_allclose(optimise(reference, QUICK).com, reference.com, atol=0.01)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_wild_poses_end_in_a_fall_and_not_in_overflow(walk):
    wild = walk.positions[:50] + np.random.default_rng(0).normal(0, 0.3, walk.positions[:50].shape)
    simulation = optimise(reference_of(replace(walk, positions=wild), QUICK), QUICK)
    assert any(simulation.fallen)
    assert np.abs(simulation.com).max() < 30


def test_the_search_tells_how_far_it_has_come(reference, monkeypatch):
    monkeypatch.setattr(progress, "INTERVAL_S", -1)
    shares, context = [], copy_context()
    context.run(progress.listener.set, shares.append)
    context.run(optimise, reference, QUICK)
    assert shares == pytest.approx([0, 1 / 3, 2 / 3])


def test_a_sound_motion_takes_few_steps_and_a_fallen_body_none(walked, toppled):
    assert walked[1].steps < 100_000
    assert walked[1].attempts.all()
    assert not toppled[1].attempts[-10:].any()


def test_a_sprint_is_followed(simulate, data):
    sprint = read_motion(data / "movements/forces/sprint_JA1Gait35.c3d", start=0.26, end=1.24)
    reference, simulation = simulate(clean_motion(sprint, CleaningSettings()))
    assert reference.pace_m_s == pytest.approx(9.5, abs=0.2)
    assert np.linalg.norm(simulation.com - reference.com, axis=1).max() < 0.08


@pytest.mark.parametrize("settings", [QUICK, QUICK_PAPER])
def test_a_search_leaves_nothing_behind_for_the_next_motion(reference, twin, tmp_path, settings):
    optimise(reference, settings).save(tmp_path / "first.npz")
    optimise(reference_of(replace(twin, positions=twin.positions[:20]), settings), settings, seed=1)
    optimise(reference, settings).save(tmp_path / "again.npz")
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "again.npz").read_bytes()
