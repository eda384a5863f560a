import bvhio
import numpy as np
import pandas as pd
import pytest

from rallyflow.biomechanics.analysis import read_columns, write_columns
from rallyflow.biomechanics.bvh import NAMES, write_bvh
from rallyflow.biomechanics.opensim import write_ground_forces, write_trc
from rallyflow.biomechanics.posture import find_posture
from rallyflow.biomechanics.trust import GROUND_COLUMNS, Untold, without_untold
from rallyflow.errors import RallyflowWarning
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.skeletons.joints import LIMB_JOINTS


def y_up(points):
    return points[..., [0, 2, 1]] * (1, 1, -1)


def test_pandas_reads_the_trc_file_and_so_does_a_study(walk, tmp_path):
    write_trc(walk, path := tmp_path / "joints.trc")
    facts = pd.read_csv(path, sep="\t", skiprows=1, nrows=1).iloc[0]
    assert facts[["DataRate", "NumFrames", "NumMarkers", "Units"]].tolist() == [50, len(walk), len(walk.joints), "m"]
    table = pd.read_csv(path, sep="\t", skiprows=[0, 1, 2, 4])
    knee = table.columns.get_loc("left_knee")
    np.testing.assert_allclose(table.iloc[:, knee : knee + 3], y_up(walk.joint("left_knee")), atol=1e-6)
    again = read_motion(path)
    assert (again.start_s, table["Time"][1]) == (10, 10.02)
    for name in again.joints:
        np.testing.assert_allclose(again.joint(name), walk.joint(name), atol=1e-6)


def test_pandas_reads_the_mot_file_and_it_fits_the_trc_file_as_plates(analysed, walk, walked, tmp_path):
    write_columns(walked.forces, tmp_path / "forces.csv")
    write_ground_forces(walk, read_columns(tmp_path / "forces.csv"), 70, path := tmp_path / "ground_forces.mot")
    header = path.read_text().partition("endheader")[0].splitlines()
    table = pd.read_csv(path, sep="\t", skiprows=len(header) + 1)
    assert {f"nRows={len(table)}", f"nColumns={table.shape[1]}"} < set(header) and table.notna().all(axis=None)
    np.testing.assert_allclose(table["ground_force_l_vy"], walked.forces["left_fz_n"], atol=0.1)
    np.testing.assert_allclose(table["ground_force_r_vz"], -walked.forces["right_fy_n"], atol=0.1)
    write_trc(walk, tmp_path / "joints.trc")
    again = analysed(read_motion(tmp_path / "joints.trc"), 70, path).forces
    assert np.median(np.abs(again["left_knee_y_torque"] - walked.forces["left_knee_y_torque"])) < 0.01


@pytest.mark.parametrize(("mass", "rows", "cure"), [(None, slice(None), "Set mass"), (70, slice(20, 40), "set start")])
def test_the_mot_file_has_no_number_for_an_unknown_load(mass, rows, cure, walk, walked, tmp_path):
    is_unknown = np.zeros(len(walk), bool)
    is_unknown[rows] = True
    forces = without_untold(walked.forces, [Untold(GROUND_COLUMNS, is_unknown, "", "")] if mass else [])
    with pytest.warns(RallyflowWarning, match=cure):
        write_ground_forces(walk, forces, mass, path := tmp_path / "ground_forces.mot")
    loads = pd.read_csv(path, sep="\t", skiprows=6).filter(regex="_v.$|torque")
    assert loads.shape[1] == 12 and (loads.isna().to_numpy() == is_unknown[:, None]).all()


def test_bvhio_finds_the_joints_of_the_bvh_file_where_they_were(walk, tmp_path):
    write_bvh(find_posture(walk, find_ground(walk)), path := tmp_path / "motion.bvh")
    root = bvhio.readAsHierarchy(str(path))
    for frame in range(0, len(walk), 20):
        root.loadPose(frame)
        places = {joint.Name: joint.PositionWorld for joint, _, _ in root.layout()}
        for name in LIMB_JOINTS:
            np.testing.assert_allclose(places[NAMES[name]], y_up(walk.joint(name)[frame]), atol=0.02)
    again = read_motion(path)
    assert (len(again), again.fps) == (len(walk), 50)
