import re

import numpy as np
import pandas as pd
import pytest

from rallyflow.biomechanics.dynamics import wrench_of
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.vectors import unit
from rallyflow.motion.reading import read_motion

MASS = 70
STEMS = {
    "left": ("1_ground_force_v", "1_ground_force_p", "1_ground_torque_"),
    "right": ("ground_force_v", "ground_force_p", "ground_torque_"),
}


@pytest.fixture
def table(walked):
    """What plates would have measured under the walk, but with a free moment and 2 cm further ahead."""
    forces, columns = walked.forces, {}
    for side, stems in STEMS.items():
        force, point = (
            np.c_[tuple(forces[side + form.format(axis)] for axis in "xyz")] for form in ("_f{}_n", "_cop_{}")
        )
        force = np.where(np.isnan(point), 0, force)
        for stem, values in zip(
            stems, (force, np.nan_to_num(point + np.array([0.02, 0, 0])), force * (0, 0, 0.005)), strict=True
        ):
            columns |= {stem + axis: values[:, at] for at, axis in enumerate("xyz")}
    return pd.DataFrame({"time": forces["time"], **columns})


@pytest.fixture
def save(tmp_path):
    def write(table, sep="\t", **options):
        (tmp_path / "grf.mot").write_text("grf\nversion=1\nendheader\n" + table.to_csv(index=False, sep=sep, **options))
        return tmp_path / "grf.mot"

    return write


def scaled(table, pattern, factor):
    return table.assign(**{name: table[name] * factor for name in table if re.search(pattern, name)})


def y_up(table):
    return scaled(table, "y$", -1).rename(columns=lambda name: name[:-1] + {"y": "z", "z": "y"}.get(name[-1], name[-1]))


def renamed(table):
    names = {
        "1_ground_force": "ground_force_2",
        "1_ground_torque_": "ground_force_2_m",
        "ground_torque_": "Ground_Force_m",
    }
    return table.rename(
        columns=lambda name: next((name.replace(old, new) for old, new in names.items() if name.startswith(old)), name)
    )


def test_the_plates_give_each_foots_force_pressure_and_free_moment_and_the_mass(analysed, walk, walked, table, save):
    found = analysed(walk, plates=save(table))
    assert found.about["plates"] and found.about["mass_kg"] == pytest.approx(MASS, rel=0.01)
    for side in STEMS:
        ours, before = (
            {name: each[f"{side}_{name}"] for name in ("fz", "cop_x", "free_moment", "ankle_y_torque", "measured")}
            for each in (found.forces, walked.forces)
        )
        alone = before["fz"] > 0.9
        assert ours["measured"][alone].all()
        np.testing.assert_allclose(ours["fz"], before["fz"], atol=0.06)
        assert np.median(ours["cop_x"][alone] - before["cop_x"][alone]) == pytest.approx(0.02, abs=0.001)
        assert np.median(ours["free_moment"][alone]) == pytest.approx(0.005 * 9.81, rel=0.05)
        assert np.median((ours["ankle_y_torque"] - before["ankle_y_torque"])[alone]) == pytest.approx(0.2, abs=0.02)
        np.testing.assert_allclose(found.estimate[f"{side}_fz"], before["fz"])


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (y_up, {}),
        (renamed, {}),
        (lambda table: table.rename(columns=lambda name: name.replace("_", " ")).assign(note="good"), {}),
        (lambda table: scaled(table, "_p|torque", 1000), {}),
        (lambda table: scaled(table, "_v|torque", -1), {}),
        (lambda table: table, {"sep": ";", "decimal": ","}),
        (lambda table: table, {"sep": " ", "lineterminator": "\r\n"}),
    ],
)
def test_a_file_of_another_laboratorys_habits_gives_the_same_loads(change, options, analysed, walk, table, save):
    clean = analysed(walk, MASS, save(table)).forces
    other = analysed(walk, MASS, save(change(table), **options)).forces
    for name in ("left_knee_y_torque", "right_fy", "right_free_moment"):
        np.testing.assert_allclose(other[name], clean[name], atol=1e-6)


def test_both_feet_on_one_plate_share_its_force(analysed, walk, walked, table, save):
    parts = [[table.filter(regex=f"^{stem}").to_numpy() for stem in stems] for stems in STEMS.values()]
    total = sum(wrench_of(force, point) for force, point, _ in parts)
    point = np.cross([0, 0, 1], total[:, 3:]) / total[:, 2:3]
    one = pd.DataFrame(
        np.c_[table["time"], 1.05 * total[:, :3], point],
        columns=["time", *(f"ground_force_{kind}{axis}" for kind in "vp" for axis in "xyz")],
    )
    forces = analysed(walk, MASS, save(one)).forces
    np.testing.assert_allclose(forces["left_fz"], 1.05 * walked.forces["left_fz"], atol=0.06)
    assert forces["total_fz"].mean() == pytest.approx(1.05, abs=0.01)


def test_a_step_that_is_partly_or_wholly_beside_the_plates_is_estimated(analysed, walk, walked, table, save):
    (start, _), *_ = walked.gait["left"].cycles
    step = (table["time"] > start - 0.1) & (table["time"] < start + 1.1)
    table.loc[step, table.columns.str.startswith("1_ground_force_v")] *= 0.5
    table.loc[table["time"] > start + 1.1, table.columns.str.startswith("1_ground_force_v")] = 0
    with pytest.warns(RallyflowWarning, match="the left foot is only partly on the force plates") as caught:
        forces = analysed(walk, MASS, save(table)).forces
    later = table["time"] > start - 0.1
    assert len(caught) == 1 and not forces["left_measured"][later].any() and forces["right_measured"][later].any()
    np.testing.assert_allclose(forces["left_fz"][later], walked.forces["left_fz"][later], atol=0.02)


@pytest.mark.parametrize("stated", [50, 154], ids=["another person's", "in pounds"])
def test_a_mass_that_the_plates_contradict_gives_way_to_theirs(stated, analysed, walk, walked, table, save):
    with pytest.warns(RallyflowWarning, match=f"plates bear 70 kg, but mass is {stated} kg"):
        found = analysed(walk, stated, save(table))
    assert found.about["mass_kg"] == pytest.approx(MASS, rel=0.01)
    for column in ("left_fz", "left_fz_n"):
        assert found.forces[column].mean() == pytest.approx(walked.forces[column].mean(), rel=0.02)


@pytest.mark.filterwarnings("ignore")
def test_plates_weigh_nobody_while_they_sit(analysed, data, save):
    rising = read_motion(data / "reported/sit_to_stand_start.trc")
    forces, to_file = analysed(rising, MASS).forces, np.linalg.inv(rising.from_file)
    table = pd.DataFrame({"time": forces["time"]})
    for side, (force, point, _) in STEMS.items():
        table[[force + axis for axis in "xyz"]] = np.outer(
            np.nan_to_num(forces[f"{side}_fz_n"], nan=50), unit(to_file[:, 2])
        )
        table[[point + axis for axis in "xyz"]] = rising.joint(f"{side}_ankle") * (1, 1, 0) @ to_file.T
    assert analysed(rising, None, save(table)).about["mass_kg"] == pytest.approx(MASS, rel=0.03)
    assert analysed(rising, 90, save(table)).about["mass_kg"] == 90
    with pytest.raises(InputError, match=r"cannot weigh it\. Set mass"):
        analysed(rising, None, save(table[np.isnan(forces["total_fz"]).cumprod() > 0]))


def test_one_foot_that_is_half_on_its_plate_does_not_contradict_the_mass(analysed, walk, table, save):
    half = scaled(table, "^ground_force_v", 0.5).filter(regex="^(time|ground)")
    with pytest.warns(RallyflowWarning, match="bear 35 kg of|only partly on"):
        assert analysed(walk, MASS, save(half)).about["mass_kg"] == MASS


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(time=table["time"] - 10), "from 0.00 to 5.28 s, are never under the feet"),
        (lambda table: table.assign(**{name: table[name] + 1 for name in table.filter(like="_py")}), "never under"),
        (lambda table: table.drop(columns="ground_force_px"), "lacks some of the columns ground_force_vx"),
        (lambda table: table[["time"]].assign(knee_angle_r=1), "no column of a ground force.*'knee_angle_r'"),
        (lambda table: table.assign(time=table["time"].round(1)), "row 6: its time is not after"),
        (
            lambda table: table.assign(ground_force_vz=table["ground_force_vz"].shift()),
            "row 5: lacks a value of ground_force_v",
        ),
        (lambda table: table.assign(ground_force_px=np.nan), "row 5: lacks a value"),
        (lambda table: table.drop(columns="time"), "no row of names"),
    ],
)
def test_forces_that_cannot_be_this_motions_are_refused(change, message, analysed, walk, table, save):
    with pytest.raises(InputError, match=f"grf.mot.*{message}"):
        analysed(walk, MASS, save(change(table)))
