"""MuJoCo Warp against MuJoCo. Warp runs here on the CPU, through the same kernels and captured graph as on a GPU."""

from dataclasses import fields, replace

import numpy as np
import pytest

from rallyflow.errors import InputError
from rallyflow.motion.ground import find_ground
from rallyflow.physics import simulator_choice, simulators
from rallyflow.physics.assessment import assess
from rallyflow.physics.evolution import KNOTS, spline_basis
from rallyflow.physics.motion_search import MotionSearch
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulator_choice import choose_simulator
from rallyflow.physics.simulators import MujocoSimulator
from rallyflow.physics.trajectory_optimisation import optimise, optimise_together

wp, mjw = pytest.importorskip("warp"), pytest.importorskip("mujoco_warp")

from rallyflow.physics.warp_simulator import BODY_FIELDS, WarpSimulator  # noqa: E402

PAPER = PhysicsSettings(preset="paper", iterations=3, population=4)
BY_WARP = PAPER.model_copy(update={"simulator": "warp"})


def reference_of(motion, frames, size=1.0):
    motion = replace(motion, positions=size * motion.positions[frames])
    return retarget(motion, find_ground(motion), PAPER)


@pytest.fixture(scope="module")
def references(walk):
    """Two bodies of other sizes in motions of other lengths, and one with no toes, whose model has other joints."""
    toeless = walk.with_joints([name for name in walk.joints if "toe" not in name])
    return [reference_of(walk, slice(30, 42)), reference_of(walk, slice(50, 58), 0.8), reference_of(toeless, slice(8))]


def first_windows(references):
    return [MotionSearch(reference, PAPER, 0, None).window for reference in references]


@pytest.mark.parametrize(("spread", "tolerance"), [(0.03, 1e-3), (1.0, 0.02)], ids=["mild", "at the torque limits"])
def test_both_simulators_give_the_same_rollouts_for_bodies_of_other_sizes(references, spread, tolerance):
    windows = first_windows(references[:2])
    bases = [spline_basis(len(window.targets), KNOTS) for window in windows]
    coefficients = np.random.default_rng(0).normal(0, spread, (2, PAPER.population, KNOTS, 28))
    warp = WarpSimulator(windows, bases, "cpu")
    warp.roll_out(-coefficients)  # A generation must leave nothing behind.
    by_mujoco, by_warp = MujocoSimulator(windows, bases, 1).roll_out(coefficients), warp.roll_out(coefficients)
    for window, expected, rollouts in zip(windows, by_mujoco, by_warp, strict=True):
        for name in ("qpos", "sensors", "foot_heights"):
            np.testing.assert_allclose(getattr(rollouts, name), getattr(expected, name), atol=tolerance)
        np.testing.assert_allclose(window.costs(rollouts), window.costs(expected), rtol=10 * tolerance)


def test_our_kernels_compile_for_a_gpu(tmp_path):
    [program] = wp.compile_aot_module("rallyflow.physics.warp_kernels", arch=90, module_dir=tmp_path, use_ptx=True)
    assert "drive_servos" in program.read_text()


def test_each_world_gets_every_field_in_which_bodies_differ(references):
    one, other = (window.humanoid.model for window in first_windows(references[:2]))
    names = [field.name for field in fields(mjw.Model) if isinstance(getattr(one, field.name, None), np.ndarray)]
    differing = {name for name in names if not np.array_equal(getattr(one, name), getattr(other, name))}
    assert "body_pos" in differing
    only_for_actuators_and_sleep = {"actuator_acc0", "dof_length"}
    assert differing - only_for_actuators_and_sleep <= set(BODY_FIELDS)


def test_a_search_in_step_by_warp_gives_the_verdicts_and_scores_of_mujoco(references, walk):
    together = optimise_together(references, BY_WARP, 0, 2, [None] * 3, "cpu")
    for reference, simulation in zip(references, together, strict=True):
        source = replace(walk, joints=reference.source_joints, positions=reference.source)
        by_warp, by_mujoco = (
            assess(source, find_ground(source), reference, each, PAPER)
            for each in (simulation, optimise(reference, PAPER))
        )
        assert (by_warp["simulator"], by_mujoco["simulator"]) == ("warp", "mujoco")
        assert (by_warp["verdict"], by_warp["steps"]) == (by_mujoco["verdict"], by_mujoco["steps"])
        assert by_warp["cd_mm"] == pytest.approx(by_mujoco["cd_mm"], rel=0.02)


def test_no_more_motions_are_in_step_than_the_memory_allows_and_finished_ones_need_no_gpu(
    references, tmp_path, monkeypatch
):
    sizes, folders = [], [tmp_path / name for name in "abc"]

    def counted(windows, bases, device):
        sizes.append(len(windows))
        return MujocoSimulator(windows, bases, 1)

    monkeypatch.setattr(simulator_choice, "MOST_WORLDS", 2 * PAPER.population)
    monkeypatch.setattr("rallyflow.physics.warp_simulator.WarpSimulator", counted)
    optimise_together([references[1]] * 3, BY_WARP, 0, 1, folders, "cuda")
    optimise(references[1], BY_WARP, checkpoints=folders[2], device="cuda")
    assert sizes == [2, 1]


@pytest.mark.parametrize(
    ("settings", "device", "has_gpu", "motions", "simulator"),
    [
        ({"preset": "paper"}, "auto", True, 4, "warp"),
        ({"preset": "paper"}, "cuda", False, 80, "warp"),
        ({"preset": "paper"}, "auto", True, 3, "mujoco"),
        ({"preset": "paper", "population": 4}, "auto", True, 80, "mujoco"),
        ({"preset": "paper"}, "auto", False, 80, "mujoco"),
        ({"preset": "paper"}, "auto", "too old", 80, "mujoco"),
        ({"preset": "paper"}, "cpu", True, 80, "mujoco"),
        ({"preset": "paper", "simulator": "mujoco"}, "cuda", True, 80, "mujoco"),
        ({"preset": "fast"}, "cuda", True, 5000, "mujoco"),
    ],
)
def test_warp_is_chosen_only_where_it_gains(monkeypatch, settings, device, has_gpu, motions, simulator):
    monkeypatch.setattr("shutil.which", lambda program: program if has_gpu else None)
    monkeypatch.setattr(wp, "is_cuda_available", lambda: has_gpu != "too old")
    assert choose_simulator(PhysicsSettings(**settings), device, motions) == simulator


def test_what_warp_lacks_is_named(references, monkeypatch):
    with pytest.raises(InputError, match="serves the preset paper alone"):
        PhysicsSettings.checked(simulator="warp")
    monkeypatch.setattr(wp, "is_cuda_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        optimise(references[1], BY_WARP)
    monkeypatch.setattr(simulators, "is_warp_installed", lambda: False)
    with pytest.raises(InputError, match="extra warp"):
        optimise(references[1], BY_WARP)
