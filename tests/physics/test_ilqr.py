from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.motion.ground import find_ground
from rallyflow.physics.humanoid import Humanoid
from rallyflow.physics.ilqr import Search, descend
from rallyflow.physics.linearisation import Linearisation
from rallyflow.physics.loss_derivatives import residual_jacobians
from rallyflow.physics.presets import FAST, for_feet
from rallyflow.physics.regulator import Regulator
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulators import MujocoSimulator
from rallyflow.physics.window_problem import Window

STAGES, STATE, CONTROLS = 4, 3, 2


def first_window(walk, frames):
    """In mid-stride, with a contact solver that converges, so that differences of its rollouts are exact."""
    motion = replace(walk, positions=walk.positions[30:60])
    humanoid = Humanoid(retarget(motion, find_ground(motion), PhysicsSettings()), for_feet(FAST, has_toes=False))
    humanoid.model.opt.tolerance, humanoid.model.opt.iterations, humanoid.model.opt.ls_iterations = 1e-14, 50, 50
    return Window(humanoid, 0, frames, humanoid.first_state(), np.zeros((1, 28)))


def random_chain(seed):
    rng = np.random.default_rng(seed)
    causes = STATE + CONTROLS
    return rng.normal(size=(STAGES, STATE, causes)), rng.normal(size=(STAGES, 6, causes)), rng.normal(size=(STAGES, 6))


def run_chain(dynamics, jacobians, steps, gains):
    """The controls under feedback, and the change of the residuals."""
    state, controls, changes = np.zeros(STATE), [], []
    for stage in range(STAGES):
        controls.append(steps[stage] + gains[stage] @ state)
        causes = np.append(state, controls[-1])
        changes.append(jacobians[stage] @ causes)
        state = dynamics[stage] @ causes
    return np.ravel(controls), np.ravel(changes)


@given(st.integers(0, 2**32), st.floats(0.1, 10))
def test_the_regulator_finds_the_damped_least_squares_solution(seed, damping):
    dynamics, jacobians, residuals = random_chain(seed)
    policy = Regulator(dynamics, jacobians, residuals).solve(damping, np.zeros((STAGES, CONTROLS)))
    units = np.eye(STAGES * CONTROLS)
    whole = np.array([run_chain(dynamics, jacobians, unit.reshape(STAGES, -1), 0 * policy.gains)[1] for unit in units])
    gradient = whole @ residuals.ravel()
    expected = -np.linalg.solve(whole @ whole.T + damping * units, gradient)
    np.testing.assert_allclose(run_chain(dynamics, jacobians, policy.steps, policy.gains)[0], expected, atol=1e-8)
    assert policy.saving == pytest.approx(-gradient @ expected)


@given(st.integers(0, 2**32), st.floats(0.1, 10))
def test_a_free_part_of_the_first_state_is_solved_for_as_one_more_stage_of_controls(seed, damping):
    dynamics, jacobians, residuals = random_chain(seed)
    policy = Regulator(dynamics, jacobians, residuals).solve(damping, np.zeros((STAGES, CONTROLS)), free=[1, 2])
    push = np.zeros((1, STATE, STATE + CONTROLS))
    push[0, 1:, STATE:] = np.eye(CONTROLS)
    longer = np.vstack([push, dynamics]), np.vstack([0 * jacobians[:1], jacobians]), np.vstack([np.zeros(6), residuals])
    expected = Regulator(*longer).solve(damping, np.zeros((STAGES + 1, CONTROLS)))
    np.testing.assert_allclose(policy.start, [0, *expected.steps[0]], atol=1e-8)
    assert policy.saving == pytest.approx(expected.saving)


def test_a_control_at_its_limit_may_only_move_back():
    regulator, free = Regulator(*random_chain(0)), np.zeros((STAGES, CONTROLS))
    wanted = regulator.solve(1e3, free).steps
    assert np.abs(regulator.solve(1e3, np.sign(wanted)).steps[-1]).max() < 0.01 * np.abs(wanted[-1]).max()
    np.testing.assert_array_equal(regulator.solve(1e3, -np.sign(wanted)).steps[-1], wanted[-1])


def test_a_steps_derivatives_are_those_of_mujocos_forward_dynamics(walk):
    window = first_window(walk, 5)
    model, trial = window.humanoid.model, Search(window).first_trial()
    assert trial.contacts.ravel()[10] > 0
    data, size = mujoco.MjData(model), 2 * model.nv
    mujoco.mj_setState(model, data, trial.states[10], mujoco.mjtState.mjSTATE_FULLPHYSICS)
    data.ctrl = window.targets[10]
    by_state, by_control = np.empty((size, size)), np.empty((size, model.nu))
    mujoco.mjd_transitionFD(model, data, 1e-6, True, by_state, by_control, None, None)
    [found] = Linearisation(model, window.searched).of_steps(
        trial.states[[10]], window.targets[[10]], trial.states[[11]]
    )
    expected = np.hstack([by_state, by_control[:, window.searched]])
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.02)


def test_the_linear_model_foresees_what_a_small_change_does_to_every_loss(walk):
    window = first_window(walk, 8)
    search, model = Search(window), window.humanoid.model
    trial = search.first_trial()
    change = 1e-4 * np.random.default_rng(0).normal(size=trial.offsets.shape)
    changed = search.roll_out(window.state, change)
    each_step_alone = np.arange(trial.contacts.size).reshape(trial.contacts.shape)
    dynamics = Linearisation(model, window.searched).of_frames(trial.states, window.targets, each_step_alone)
    causes = [np.append(np.zeros(2 * model.nv), change[0])]
    for frame, offsets in zip(dynamics, change[1:], strict=False):
        causes.append(np.append(frame @ causes[-1], offsets))
    jacobians = residual_jacobians(window, trial.states[::4, 1 : 1 + model.nq], trial.trajectory, dynamics)
    assert {*jacobians} == {name for name, residuals in trial.residuals.items() if residuals.any()}
    for name, jacobian in jacobians.items():
        seen = changed.residuals[name] - trial.residuals[name]
        assert np.linalg.norm(np.matvec(jacobian, causes) - seen) < 0.1 * np.linalg.norm(seen), name


def test_the_offsets_keep_their_gain_without_the_feedback_that_found_them(walk):
    window = first_window(walk, 20)
    window.is_first = False
    found = descend(window).offsets
    [blind] = MujocoSimulator([window], [np.eye(len(found))], 1).roll_out(np.array([[window.first_guess, found]]))
    before, after = window.costs(blind)
    assert after < before / 3
    assert np.abs(found).max() <= FAST.max_offset
