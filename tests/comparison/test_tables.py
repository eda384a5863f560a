"""The tables of methods, from rows of scores with known answers."""

import numpy as np
import pandas as pd
import pytest

from rallyflow.comparison.bootstrap import mean_intervals
from rallyflow.comparison.columns import COLUMNS, ERRORS, PROTOCOL, REAL_MOTION, REMARKS
from rallyflow.comparison.latex import as_latex
from rallyflow.comparison.summary import method_differences, metric_correlations, psd_by_action, scores_by_method
from rallyflow.comparison.values import real_motion

SCORES = pd.DataFrame(
    [
        ("a", "mocap", "walk", None, "plausible", 10, 100),
        ("b", "mocap", "walk", None, "plausible", 110, 90),
        ("c", "mocap", "serve", None, "uncertain", 210, 80),
        ("d", "mocap", "sit", None, "outside the method", 870, 10),
        ("e", "video", "walk", "a", "implausible", 14, 100),
        ("f", "video", "walk", "b", "plausible", 115, 90),
        ("g", "video", "serve", "c", "implausible", 216, 80),
        ("h", "model", "serve", None, "plausible", 200, 80),
        ("i", "other", None, None, "plausible", 20, 80),
    ],
    columns=["motion", "method", "action", "reference", "verdict", "cd_mm", "psd_pct"],
)


def like_real(*methods):
    """A motion for each (method, changes), whose other scores are those of real motion."""
    real = {name: value for name, value in real_motion().items() if name in COLUMNS}
    real |= {"protocol_cd_mm": real["cd_mm"], "protocol_window_s": 2, "duration_s": 4, "has_toes": True}
    return pd.DataFrame([real | {"motion": name, "method": name} | changes for name, changes in methods])


def by_method(scores):
    return scores_by_method(scores).set_index("method")


def test_motions_outside_the_method_are_counted_apart():
    mocap = by_method(SCORES).loc["mocap"]
    assert mocap[["plausible_pct", "implausible_pct", "uncertain_pct", "outside_pct"]].tolist() == [50, 0, 25, 25]
    assert mocap[["motions", "outside_motions", "cd_mm", "cd_mm_within"]].tolist() == [4, 1, 300, 110]


def test_table_2_gives_each_action_one_vote():
    assert psd_by_action(SCORES).iloc[0][["average", "average_within"]].tolist() == pytest.approx([185 / 3, 87.5])


def test_an_interval_is_that_of_the_mean_and_needs_two_values():
    values = np.random.default_rng(0).normal(50, 10, 400)
    bounds = mean_intervals(0, pd.DataFrame({"full": values, "one": np.r_[1, np.full(399, np.nan)]}))
    assert bounds["full"].tolist() == pytest.approx(
        values.mean() + values.std() / 20 * np.array([-1.96, 1.96]), abs=0.05
    )
    assert bounds["one"].isna().all()


@pytest.mark.parametrize("motions", [2, 3, 5, 20])
@pytest.mark.parametrize("is_paired", [True, False])
def test_equal_methods_seldom_seem_to_differ_however_few_their_motions(motions, is_paired):
    tables = map(pd.DataFrame, np.random.default_rng(motions).normal(size=(1 if is_paired else 2, motions, 400)))
    low, high = mean_intervals(0, *tables).to_numpy()
    assert np.mean((low > 0) | (high < 0)) < 0.08


def test_an_interval_holds_no_value_that_its_metric_cannot_have():
    mocap = by_method(SCORES).loc["mocap"]
    assert mocap[["cd_mm_low", "plausible_pct_low", "plausible_pct_high"]].tolist() == [0, 0, 100]


def test_methods_are_paired_by_reference_or_else_by_action_or_sequence():
    table = method_differences(SCORES).query("metric == 'cd_mm' and method == 'mocap'").set_index("baseline")
    assert table[["paired_by", "pairs", "difference"]].to_numpy().tolist() == [
        ["reference", 3, -5],
        ["action", 1, 10],
        ["nothing", 0, 90],
    ]
    assert table.loc["video", ["low", "high"]].tolist() == pytest.approx(
        [-7.5, -2.5], abs=0.2
    )  # Student's t gives these.
    assert method_differences(SCORES[:4]).empty
    named = method_differences(SCORES[:7].assign(reference=None, sequence=list("xyzwxyz"))).set_index("metric")
    assert named.loc["cd_mm", ["paired_by", "pairs", "difference"]].tolist() == ["sequence", 3, -5]


def test_correlations_are_of_ranks_and_need_three_motions():
    table = metric_correlations(SCORES[:4].assign(mpjpe_mm=[1, 2, None, None])).set_index("metric")
    assert table.loc["cd_mm", "psd"] == pytest.approx(-1)
    assert np.isnan(table.loc["cd_mm", "mpjpe_mm"])


def test_a_longer_clip_has_no_better_psd():
    table = by_method(like_real(("long", {"psd": 75, "psd_pct": 100}), ("short", {"psd": 50, "psd_pct": 100})))
    assert table.loc[["long", "short"], "psd"].tolist() == [100, 100]


def test_foot_skate_has_one_definition_where_only_some_motions_have_a_reference():
    own = SCORES.assign(footskate_pct=[30, 30, 30, 30, 5, 5, 5, 30, 30])
    assert by_method(own)["footskate_pct"].dropna().to_dict() == {"mocap": 0, "video": 5}
    assert set(by_method(own.assign(protocol_footskate_pct=28))["footskate_pct"]) == {28}


def test_toes_count_only_if_every_motion_has_them():
    toed = {"skate_mm_s": 10, "ankle_skate_mm_s": 40}
    assert by_method(like_real(("a", toed), ("b", toed))).loc["a", ["skate_mm_s", "feet"]].tolist() == [10, "toes"]
    mixed = by_method(like_real(("a", toed), ("b", {"skate_mm_s": 40, "ankle_skate_mm_s": 40, "has_toes": False})))
    assert mixed["skate_mm_s"].tolist() == [40, 40, real_motion("ankles")["skate_mm_s"]]


def test_doing_better_than_real_motion_earns_nothing():
    real = real_motion()
    worse = {"jitter_mm": 2**9 * real["jitter_mm"], "protocol_cd_mm": 0.1, "skate_mm_s": 0}
    table = by_method(like_real(("worse", worse), ("sound", {})))
    assert table.index.tolist() == ["sound", "worse", REAL_MOTION]
    assert table[["rank", "excess"]][:2].to_numpy().tolist() == [[1, 1], [2, pytest.approx(2)]]
    calm = {"joint_speed_m_s": real["joint_speed_m_s"] / 3, "protocol_cd_mm": 1}
    assert by_method(like_real(("calm", calm), ("sound", {})))["rank"][:2].to_dict() == {"sound": 1, "calm": 2}


@pytest.mark.parametrize(
    ("remark", "changes"),
    [
        ("incomplete", {"duration_s": 3}),
        ("short clips", {"protocol_window_s": 1}),
        ("damped", {"vigour": 0.01}),
        ("one-camera fit", {"assumed": "planted feet"}),
    ],
)
def test_a_method_that_makes_its_task_easier_is_not_ranked(remark, changes):
    estimate = {"reference": "truth", "mpjpe_mm": 30}
    table = by_method(like_real(("easy", estimate | changes), ("honest", estimate | {"mpjpe_mm": 90}), ("truth", {})))
    assert table["remark"].to_dict() == {"truth": "reference", "honest": "", "easy": remark, REAL_MOTION: ""}
    assert table["rank"].dropna().to_dict() == {"honest": 1} and remark in REMARKS


def test_methods_that_were_all_fitted_to_one_camera_are_ranked():
    fitted = {"reference": "truth", "assumed": "planted feet"}
    table = by_method(like_real(("a", fitted | {"mpjpe_mm": 30}), ("b", fitted | {"mpjpe_mm": 90}), ("truth", {})))
    assert table["rank"].dropna().to_dict() == {"a": 1, "b": 2}


def test_latex_keeps_names_as_text_and_makes_only_a_ranked_method_bold():
    methods = (
        (r"[1] a_b & 5% \x", {"jitter_mm": 7}),
        ("b", {"jitter_mm": 9}),
        ("still", {"jitter_mm": 0, "sharpness_hz": 0}),
    )
    first, second, third = as_latex(scores_by_method(like_real(*methods))).splitlines()[6:9]
    assert first.startswith(r"{[}1] a\_b \& 5\% \textbackslash{}x & 1 &")
    assert r"\textbf{7.0}" in first
    assert "textbf" not in second + third
    assert third.startswith(r"still \textit{(smoothed)}")


def test_the_row_of_real_motion_is_of_this_protocol():
    assert real_motion("protocol") == PROTOCOL
    assert COLUMNS.keys() - ERRORS.keys() <= real_motion("toes").keys() & real_motion("ankles").keys()
