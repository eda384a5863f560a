from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.motion import Motion
from rallyflow.physics.summary import metric_correlations, psd_by_action, scores_by_method
from rallyflow.skeletons.joints import CORE_JOINTS

SCORES = pd.DataFrame(
    {
        "method": ["mocap", "mocap", "mocap", "video", None],
        "action": ["walk", "walk", "serve", "walk", "walk"],
        "cd_mm": [10, 20, 30, 900, 40],
        "psd": [100, 90, 65, 5, 60],
        "mpjpe_mm": [None, None, None, 80, None],
    }
)


def test_a_shift_is_a_global_error_only(walk):
    shifted = replace(walk, positions=walk.positions + np.array([0.03, 0.04, 0]))
    assert pose_errors(shifted, walk) == pytest.approx({"mpjpe_mm": 0, "mpjpe_g_mm": 50}, abs=1e-9)


def test_only_shared_joints_count(walk):
    positions = walk.positions[:, : len(CORE_JOINTS)].copy()
    positions[:, CORE_JOINTS.index("left_wrist"), 2] += 0.15
    assert pose_errors(Motion(CORE_JOINTS, positions, 50), walk) == pytest.approx({"mpjpe_mm": 10, "mpjpe_g_mm": 10})


def test_motions_are_compared_in_time_not_by_frame(walk):
    assert pose_errors(Motion(walk.joints, walk.positions[::2], 25), walk)["mpjpe_g_mm"] == pytest.approx(0, abs=1e-9)
    with pytest.warns(RallyflowWarning, match="its reference 2.00 s"):
        assert pose_errors(walk, replace(walk, positions=walk.positions[:100]))["mpjpe_g_mm"] == pytest.approx(0)


@pytest.mark.parametrize("units", [1, 0.001])
def test_ten_centimetres_at_five_metres_are_twenty_pixels(units, walk, save_cameras):
    looking_along_y = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
    camera = Camera(looking_along_y, np.array([0, -5.0, 1]), np.full(2, 1000.0), np.full(2, 500.0))
    flat = replace(walk, positions=walk.positions * (1, 0, 1))
    shifted = replace(flat, positions=flat.positions + np.array([0.1, 0, 0]))
    assert pose_errors(shifted, flat, save_cameras([camera], units))["mpjpe_2d_px"] == pytest.approx(20)


def test_table_1_averages_each_method():
    table = scores_by_method(SCORES).set_index("method")
    assert table.index.tolist() == ["mocap", "video", "(none)"]
    assert table.loc["mocap", ["motions", "cd_mm", "psd"]].to_dict() == {"motions": 3, "cd_mm": 20, "psd": 85}
    assert table.loc["video", "mpjpe_mm"] == 80


def test_table_2_gives_each_action_one_vote():
    assert psd_by_action(SCORES).iloc[0].to_dict() == {"method": "mocap", "serve": 65, "walk": 95, "average": 80}


def test_correlations_are_of_ranks_and_need_three_motions():
    table = metric_correlations(SCORES).set_index("metric")
    assert table.loc["cd_mm", "psd"] == pytest.approx(-1)
    assert np.isnan(table.loc["cd_mm", "mpjpe_mm"])
