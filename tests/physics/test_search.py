from contextvars import copy_context
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow import progress
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics import presets
from rallyflow.physics import trajectory_optimisation as module
from rallyflow.physics.gauss_newton import GaussNewton, OrthogonalSampler
from rallyflow.physics.presets import FAST, PAPER, expected_cpu_seconds, windows
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulator import Simulator
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.physics.window_problem import Window

QUICK = PhysicsSettings(iterations=2, population=8)
QUICK_PAPER = PhysicsSettings(preset="paper", iterations=2, population=4)


def reference_of(motion, settings):
    return retarget(motion, find_ground(motion), settings)


@pytest.fixture(scope="module")
def reference(walk):
    """Three windows of `fast`, and two of `paper`."""
    return reference_of(replace(walk, positions=walk.positions[:35]), QUICK)


@pytest.fixture
def searches(monkeypatch):
    """The windows that have been searched."""
    searched, search = [], module.search
    monkeypatch.setattr(module, "search", lambda *given, **named: searched.append(given) or search(*given, **named))
    return searched


@given(st.integers(5, 3000), st.sampled_from([FAST, PAPER]))
def test_windows_keep_every_frame_once(frames, preset):
    spans = windows(frames, preset)
    assert (spans[0][0], spans[-1][1]) == (0, frames - 1)
    assert all(start < keep <= stop <= start + preset.horizon_frames for start, keep, stop in spans)
    assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))


def test_the_paper_preset_has_700_unknowns_and_seven_losses(reference):
    simulator = Simulator(reference, PAPER, 1)
    window = Window(simulator, 0, 25, simulator.first_state(), np.zeros((1, 28)))
    terms = window.residuals_by_loss(np.zeros((1, window.unknowns)))
    assert (window.unknowns, simulator.steps) == (700, 1001)
    assert [name for name, term in terms.items() if term.any()] == [
        *("com", "com_velocity", "orientation", "pose", "velocity", "acceleration", "feet")
    ]


@pytest.mark.parametrize("settings", [QUICK, QUICK_PAPER])
def test_the_seed_decides_the_result_and_the_threads_do_not(reference, settings):
    one, many, other = (optimise(reference, settings, seed, threads) for seed, threads in ((0, 1), (0, 16), (1, 1)))
    np.testing.assert_array_equal(one.qpos, many.qpos)
    assert not np.array_equal(one.qpos, other.qpos)


def test_the_controls_alone_reproduce_the_motion_across_windows(stood):
    reference, simulation = stood
    simulator = Simulator(reference, FAST, 1)
    states, _ = simulator.roll_out(simulator.first_state(), simulation.controls[None])
    np.testing.assert_allclose(states[0, 3::4, 1:][:, simulator.qpos_columns], simulation.qpos[1:], atol=0.002)


def test_the_paper_preset_states_its_cost_before_it_searches(reference, capsys, monkeypatch):
    monkeypatch.setattr(module, "search", None)
    with pytest.raises(TypeError):
        optimise(reference, PhysicsSettings(preset="paper"))
    minutes = expected_cpu_seconds(35, PhysicsSettings(preset="paper")) / 60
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
    later = reference_of(replace(walk, positions=walk.positions[1:36]), QUICK)
    runs = [
        (reference, QUICK, 0),
        (reference, QUICK, 1),
        (reference, PhysicsSettings(iterations=1), 0),
        (later, QUICK, 0),
    ]
    for run in runs:
        optimise(*run, checkpoints=tmp_path)
    assert len(searches) == 3 * len(runs)


@pytest.mark.parametrize("settings", [QUICK, PhysicsSettings(iterations=2, population=120)])
def test_the_shortest_motion_is_simulated(walk, settings):
    reference = reference_of(replace(walk, positions=walk.positions[:5]), settings)
    np.testing.assert_allclose(optimise(reference, settings).com, reference.com, atol=0.01)


def test_wild_poses_end_in_a_fall_and_not_in_overflow(walk):
    wild = walk.positions[:50] + np.random.default_rng(0).normal(0, 0.3, walk.positions[:50].shape)
    simulation = optimise(reference_of(replace(walk, positions=wild), QUICK), QUICK)
    assert any(simulation.fallen)
    assert np.abs(simulation.com).max() < 30


def test_gauss_newton_solves_a_linear_problem_from_its_candidates_alone():
    rng = np.random.default_rng(0)
    matrix, solution = 10 * rng.normal(size=(30, 6)), rng.normal(size=6)

    def residuals(points):
        return (points - solution) @ matrix.T

    solver, sample = GaussNewton(residuals, 6), OrthogonalSampler(rng, 6)
    for _ in range(3):
        solver.step(0.1 * sample(6, 6))
    np.testing.assert_allclose(solver.best, solution, atol=1e-3)


def test_the_search_tells_how_far_it_has_come(reference, monkeypatch):
    monkeypatch.setattr(progress, "INTERVAL_S", -1)
    shares, context = [], copy_context()
    context.run(progress.listener.set, shares.append)
    context.run(optimise, reference, QUICK)
    assert shares == pytest.approx([0, 1 / 3, 2 / 3])


def test_a_window_that_strays_is_searched_again_for_less_cost_and_a_sound_one_is_not(walk, walked):
    swayed = walk.positions[:21] + np.outer(0.1 * np.sin(np.arange(21) / 4) ** 2, (0, 1, 0))[:, None]
    simulator = Simulator(reference_of(replace(walk, positions=swayed), QUICK), replace(FAST, iterations=4), 1)
    window = Window(simulator, 0, 20, simulator.first_state(), np.zeros((1, 28)))
    once, again = (module.search(window, np.random.default_rng(0), may_retry) for may_retry in (False, True))
    costs = [np.square(found.window.residuals(found.candidate[None])).sum() for found in (once, again)]
    assert once.attempts == 1 < again.attempts
    assert costs[1] < 0.95 * costs[0]
    assert (walked[1].attempts == 1).all()


def test_a_motion_that_is_hard_throughout_is_searched_again_to_its_end(walk, monkeypatch):
    monkeypatch.setattr(presets, "FAST", replace(FAST, retries_m=(0,)))
    standing = replace(walk, positions=np.repeat(walk.positions[:1], 91, axis=0))
    assert (optimise(reference_of(standing, QUICK), QUICK).attempts == 2).all()


def test_a_sprint_is_followed(simulate, data):
    sprint = read_motion(data / "movements/forces/sprint_JA1Gait35.c3d", start=0.26, end=1.24)
    reference, simulation = simulate(clean_motion(sprint, CleaningSettings()))
    assert reference.pace_m_s == pytest.approx(9.5, abs=0.2)
    assert np.linalg.norm(simulation.com - reference.com, axis=1).max() < 0.08


def test_a_search_leaves_nothing_behind_for_the_next_motion(reference, twin, tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "FAST", replace(FAST, retries_m=(0,)))  # So that CMA-ES runs too.
    optimise(reference, QUICK).save(tmp_path / "first.npz")
    optimise(reference_of(twin, QUICK), QUICK, seed=1)
    optimise(reference, QUICK).save(tmp_path / "again.npz")
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "again.npz").read_bytes()
