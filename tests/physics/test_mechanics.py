"""Physics with a known answer."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from rallyflow.physics.body import DOF_JOINTS, DOF_NAMES, JOINTS, paper_body
from rallyflow.physics.model import build_model
from rallyflow.physics.presets import FAST, PAPER
from rallyflow.physics.simulation import support_margin

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def aloft(preset):
    model = build_model(paper_body(), preset.servo)
    data = mujoco.MjData(model)
    data.qpos[2] = 100
    return model, data


def test_the_humanoid_is_the_papers():
    model, _ = aloft(PAPER)
    assert (model.njnt - 1, model.nv - 6, model.nu) == (12, 28, 28)
    assert model.body_mass.sum() == pytest.approx(45)


def test_a_standing_bodys_ground_force_is_its_weight(stood):
    _, simulation = stood
    np.testing.assert_allclose(simulation.forces[10:].sum(axis=1).mean(axis=0), [0, 0, 1], atol=0.005)


def test_the_floor_gives_a_walking_body_all_its_momentum(walked):
    reference, simulation = walked
    gained = np.cumsum(simulation.forces.sum(axis=1) - (0, 0, 1), axis=0) * 9.81 / reference.fps
    velocity = np.gradient(simulation.com, axis=0) * reference.fps
    assert velocity[:, 0].max() > 0.3
    np.testing.assert_allclose(velocity[5:-1] - velocity[5], gained[4:-2] - gained[4], atol=0.06)


def test_no_motor_can_move_the_centre_of_a_falling_body():
    model, data = aloft(PAPER)
    mujoco.mj_forward(model, data)
    start = data.subtree_com[1].copy()
    data.ctrl = np.random.default_rng(0).uniform(-0.5, 0.5, model.nu)
    mujoco.mj_step(model, data, 1000)
    mujoco.mj_forward(model, data)
    assert not data.qfrc_actuator[:6].any()
    np.testing.assert_allclose(data.subtree_com[1] - start, [0, 0, -9.81 / 2], atol=0.02)


@pytest.mark.parametrize("preset", [FAST, PAPER])
def test_each_motor_stops_at_its_torque_limit(preset):
    model, data = aloft(preset)
    data.ctrl = 1.5
    mujoco.mj_forward(model, data)
    for joint in JOINTS:
        torque = data.qfrc_actuator[6:][[owner is joint for owner in DOF_JOINTS]]
        assert np.linalg.norm(torque) == pytest.approx(joint.torque)


def test_a_knee_cannot_be_driven_backwards():
    model, data = aloft(FAST)
    data.ctrl[DOF_NAMES.index("left_knee_y")] = -1
    mujoco.mj_step(model, data, 100)
    assert -12 < np.degrees(data.joint("left_knee").qpos[0]) < -5


@pytest.mark.parametrize("preset", [FAST, PAPER])
def test_the_servos_settle_on_their_targets(preset):
    model, data = aloft(preset)
    data.ctrl[DOF_NAMES.index("right_elbow_y")] = -1
    mujoco.mj_step(model, data, round(1 / preset.servo.step_s))
    assert data.joint("right_elbow").qpos[0] == pytest.approx(-1, abs=0.01)


def test_every_part_meets_the_floor():
    model, data = aloft(FAST)
    data.qpos[2] = -1
    mujoco.mj_forward(model, data)
    assert set(data.contact.geom2) == set(range(1, model.ngeom))


@pytest.mark.parametrize(
    ("point", "corners", "margin"),
    [
        ((0.5, 0.2), SQUARE, 0.2),
        ((0.5, -0.3), SQUARE, -0.3),
        ((-3, -4), SQUARE, -5),
        ((0.5, 0.25), SQUARE[:2], -0.25),
        ((3, 0), SQUARE[:2], -2),
        ((3, 4), SQUARE[:1], -5),
        ((0, 0), SQUARE[:1], 0),
        ((0, 0), SQUARE[:0], -np.inf),
    ],
)
def test_the_support_margin_is_the_signed_distance_to_the_hull(point, corners, margin):
    assert support_margin(np.array(point), corners) == pytest.approx(margin)


@given(st.integers(0, 10_000))
def test_the_support_margin_agrees_with_qhull(seed):
    point, *corners = np.random.default_rng(seed).normal(size=(9, 2))
    inside = -(ConvexHull(corners).equations @ [*point, 1]).max()
    margin = support_margin(point, np.array(corners))
    assert margin == pytest.approx(inside) if inside > 0 else margin <= inside + 1e-9


def test_a_warning_of_mujoco_leaves_no_file(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    config = mujoco.MjLogConfig.get()
    config.logto_file = True  # MuJoCo's default, which any earlier test has changed.
    config.set()
    model = build_model(paper_body(), FAST.servo)
    data = mujoco.MjData(model)
    data.qvel[0] = np.nan
    mujoco.mj_step(model, data)
    assert "The simulation is unstable" in "".join(capfd.readouterr())
    assert not list(tmp_path.iterdir())
