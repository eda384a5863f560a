import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.physics.body import POINTS
from rallyflow.physics.charts import ASTRAY
from rallyflow.physics.force_plot import draw_forces
from rallyflow.physics.forces import force_columns, write_forces


def total(columns):
    return np.column_stack([columns[f"total_f{axis}"] for axis in "xyz"])


def test_the_table_is_on_the_sources_clock_and_has_newtons_only_with_a_mass(stood, tmp_path):
    reference, simulation = stood
    tables = []
    for mass in (None, 80):
        write_forces(replace(reference, start_s=12.5), simulation, mass, tmp_path / "forces.csv")
        tables.append(list(csv.DictReader((tmp_path / "forces.csv").read_text().splitlines())))
    plain, weighed = tables
    assert [float(row["time"]) for row in (plain[0], plain[1], plain[-1])] == [12.5, 12.51, 14.46]
    assert {f"{part}_f{axis}" for part in ("total", "left", "right", "other") for axis in "xyz"} < set(plain[0])
    assert not [name for name in plain[0] if name.endswith(("_n", "_nm"))]
    last = {name: float(cell) for name, cell in weighed[-1].items()}
    assert last["total_fz_n"] == pytest.approx(80 * 9.81, rel=0.02)
    assert (last["left_fz"], last["right_fz"], last["other_fz"]) == pytest.approx((0.5, 0.5, 0), abs=0.1)
    assert last["left_knee_y_torque_nm"] == pytest.approx(80 * last["left_knee_y_torque"], abs=0.01)


def test_the_ankles_hold_the_moment_of_a_standing_bodys_weight(stood):
    reference, simulation = stood
    columns = force_columns(reference, simulation)
    lever = simulation.com[10:, 0] - simulation.points[10:, POINTS.index("left_ankle"), 0]
    held = (columns["left_ankle_y_torque"] + columns["right_ankle_y_torque"])[40:].mean()
    assert lever.mean() > 0.02
    assert held == pytest.approx(9.81 * lever.mean(), abs=0.04)


def test_the_forces_are_in_the_sources_axes(simulate, walk):
    turn = Rotation.from_euler("z", 2).as_matrix()
    reference, simulation = simulate(replace(walk, positions=walk.positions[:30] @ turn.T), iterations=4)
    gained = total(force_columns(reference, simulation))[:112, :2].sum(axis=0) * 9.81 / 100
    velocities = np.gradient(reference.in_source_frame(simulation.com[:, None])[:, 0, :2], axis=0) * 25
    assert np.linalg.norm(gained) > 0.15
    np.testing.assert_allclose(gained, velocities[28] - velocities[0], atol=0.04)


def test_the_plot_is_shaded_only_where_the_body_left_the_motion(stood, toppled, tmp_path):
    shaded = []
    for run in (stood, toppled):
        draw_forces(*run, tmp_path / "forces.png")
        image = cv2.imread(tmp_path / "forces.png", cv2.IMREAD_COLOR_RGB)
        shaded.append((image == list(bytes.fromhex(ASTRAY[1:]))).all(axis=2).mean())
    assert shaded[0] < 0.001
    assert shaded[1] > 0.2
