"""Methods compared through the API, on arrays whose faults are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from rallyflow import api
from rallyflow.comparison.protocol import protocol_scores, windows_of
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.inspection.measures import measures
from rallyflow.motion.reading import read_motion
from rallyflow.physics import presets
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.skeletons.joints import CORE_JOINTS
from rallyflow.synthetic.faults import corrupt
from rallyflow.synthetic.motion import step_and_swing
from rallyflow.synthetic.subtle_faults import SUBTLE_FAULTS, frozen


@pytest.fixture(scope="module")
def points():
    return step_and_swing()


@pytest.fixture(scope="module")
def walk(points):
    return read_motion(points, fps=50)


def named(motion, positions):
    return {"positions": positions, "joints": motion.joints}


def test_the_measures_give_back_what_was_put_in(walk):
    still = replace(walk, positions=frozen(walk))
    scale = measures(corrupt(still, "glide", 0.1))["drift_mm_s"] / 100  # The body is scaled to 1.7 m.
    assert scale == pytest.approx(1, abs=0.1)
    assert measures(corrupt(still, "jitter", 0.01))["jitter_mm"] == pytest.approx(10 * scale, rel=0.1)
    swaying = measures(corrupt(still, "sway", 0.01))
    assert swaying["wobble_mm_s"] == pytest.approx(40 * scale, rel=0.1)
    assert swaying["drift_mm_s"] < 5
    for fault, measure in (("hover", "floating_mm"), ("sink", "sinking_mm")):
        assert measures(corrupt(still, fault, 0.05))[measure] == pytest.approx(50 * 3 / 8 * scale, rel=0.25)
    waving = still.positions.copy()
    waving[:, still.joints.index("left_wrist"), 0] += 0.05 * np.sin(2 * np.pi * 2 * np.arange(len(still)) / 50)
    assert measures(replace(still, positions=waving))["sharpness_hz"] == pytest.approx(2, rel=0.05)


def test_the_protocol_sees_neither_size_nor_toes_nor_cuts(walk):
    def cd(motion):
        return protocol_scores(motion, PhysicsSettings(iterations=1, population=4))["cd_mm"]

    whole = cd(walk)
    assert cd(replace(walk, positions=0.8 * walk.positions).with_joints(CORE_JOINTS)) == pytest.approx(whole, rel=0.01)
    halves = [cd(replace(walk, positions=half)) for half in np.split(walk.positions, 2)]
    assert np.mean(halves) == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize(("frames", "lengths"), [(40, [20]), (100, [50]), (150, [50, 50]), (200, [50, 50])])
def test_windows_are_of_one_length_and_reach_the_end(walk, frames, lengths):
    windows = windows_of(replace(walk, positions=walk.positions[:frames]))
    assert list(map(len, windows)) == lengths
    np.testing.assert_allclose(windows[-1].positions[-1], walk.positions[frames - 2], atol=1e-9)


def test_pa_mpjpe_forgives_a_turn_and_a_scale_but_no_mirror(walk):
    turned = 1.2 * walk.positions @ Rotation.random(rng=0).as_matrix() + 3
    assert pose_errors(replace(walk, positions=turned), walk)["pa_mpjpe_mm"] == pytest.approx(0, abs=1e-6)
    assert pose_errors(replace(walk, positions=walk.positions * (1, -1, 1)), walk)["pa_mpjpe_mm"] > 50


def test_the_error_of_acceleration_is_the_same_at_any_rate(walk):
    positions = walk.positions.copy()
    positions[:, -1, 0] += len(walk.joints) * 0.01 / 2 * (np.arange(len(walk)) / 50) ** 2
    for step in (1, 2):
        estimate = replace(walk, positions=positions[::step], fps=50 / step)
        assert pose_errors(estimate, walk)["accel_error_m_s2"] == pytest.approx(0.01)


@pytest.mark.filterwarnings("ignore::rallyflow.errors.RallyflowWarning")
def test_levelling_two_motions_of_one_camera_adds_no_error(points):
    seen = points @ Rotation.from_euler("x", 105, degrees=True).as_matrix().T + (0, 1, 5)
    error = np.zeros_like(seen)
    error[:, 12:, 2] = 0.12  # The upper body is too far away, and so seems to lean.
    truth, estimate = read_motion(seen, fps=50), read_motion(seen + error, fps=50)
    expected = np.linalg.norm(
        estimate.positions @ estimate.from_file - truth.positions @ truth.from_file, axis=2
    ).mean()
    assert not np.allclose(truth.from_file, estimate.from_file, atol=1e-3)
    assert pose_errors(estimate, truth)["mpjpe_g_mm"] == pytest.approx(1000 * expected)


def test_check_motion_takes_a_tensor_and_names_the_limb(points, walk):
    sound = api.check_motion(torch.tensor(points, requires_grad=True), fps=50, reference=points - (0, 0, 0.03))
    assert (sound["verdict"], sound["findings"], "cd_mm" in sound) == ("plausible", [], False)
    assert (sound["mpjpe_g_mm"], sound["hover_mm"]) == pytest.approx((30, 30))
    [finding] = api.check_motion(named(walk, corrupt(walk, "arm through trunk").positions), fps=50)["findings"]
    assert (finding["about"], finding["joints"]) == ("skeleton", ["right_elbow", "right_wrist"])


@pytest.fixture(scope="module")
def captured(data):
    return {path.stem: read_motion(path, fps=50) for path in sorted(data.glob("h36m/mocap/S11*.npy"))[::2]}


@pytest.mark.parametrize("reference", ["truth", None])
def test_each_subtle_fault_is_named_and_neither_freezing_nor_smoothing_wins(captured, reference):
    changes = {"frozen": frozen, "truth": lambda motion: motion.positions}
    changes |= {name: fault.apply for name, fault in SUBTLE_FAULTS.items()}
    methods = {
        name: {key: named(each, change(each)) for key, each in captured.items()} for name, change in changes.items()
    }
    result = api.compare_methods(methods, reference=reference, fps=50, preset="checks")
    table = result.by_method.set_index("method")
    assert table.loc[["frozen", "smoothing"], "remark"].tolist() == ["frozen", "smoothed"]
    assert table.loc[["frozen", "smoothing"], "rank"].isna().all()
    assert table.index[0] == "truth"
    less_the_fault = result.differences.query("method == 'truth'").set_index(["baseline", "metric"])["high"]
    for name, fault in SUBTLE_FAULTS.items():
        if reference or name != "hovering throughout":
            assert (less_the_fault[name][list(fault.columns)] < 0).all(), name


def test_momasks_foot_ik_is_seen_to_lessen_the_sliding(data):
    before, after = (api.check_motion(data / f"model_outputs/momask{name}.bvh") for name in ("", "_after_foot_ik"))
    assert after["skate_mm_s"] < 0.8 * before["skate_mm_s"]


def test_errors_are_over_the_joints_that_all_methods_have(points, walk):
    toes_off = walk.positions + 0.1 * np.array([[name.endswith("toe")] for name in walk.joints])
    core = walk.with_joints(CORE_JOINTS)
    methods = {
        "truth": {"a": points},
        "toed": {"a": named(walk, toes_off)},
        "plain": {"a": named(core, core.positions)},
    }
    result = api.compare_methods(methods, reference="truth", fps=50, preset="checks")
    assert result.scores.set_index("method").loc["toed", "mpjpe_mm"] > 10
    assert result.by_method.set_index("method").loc[["toed", "plain"], "mpjpe_mm"].tolist() == [0, 0]


def test_a_batch_in_memory_gives_a_sequence_for_each_of_its_motions(points):
    result = api.compare_methods({"ours": {"walk": np.stack([points, 1.1 * points])}}, fps=50, preset="checks")
    assert result.scores["sequence"].tolist() == ["walk_0", "walk_1"]


def test_warp_searches_all_the_methods_and_the_table_says_so(points, monkeypatch):
    pytest.importorskip("mujoco_warp")
    monkeypatch.setattr(presets, "PAPER", replace(presets.PAPER, iterations=1, population=4))
    methods = {"truth": {"a": points[:32]}, "ours": {"a": 1.1 * points[:32]}}
    result = api.compare_methods(methods, fps=50, preset="paper", simulator="warp", device="cpu", cores=1)
    assert result.scores["simulator"].tolist() == ["warp", "warp"] and result.by_method["cd_mm"][:2].notna().all()


def test_a_mistake_names_its_method_and_sequence(points):
    with pytest.raises(api.InputError, match="Did you mean 'truth'"):
        api.compare_methods({"truth": {"a": points}}, reference="trth")
    with pytest.raises(api.InputError, match="'ours' has no dict of sequences"):
        api.compare_methods({"ours": points})
    with pytest.raises(api.InputError, match=r"^ours/b: the array"):
        api.compare_methods({"ours": {"a": points, "b": points[:, :7]}}, fps=50, preset="checks")
    with pytest.raises(api.InputError, match="Two motions would be named 'ours/big/a'"):
        api.compare_methods({"ours": {"big/a": points}, "ours/big": {"a": points}}, fps=50, preset="checks")
    with pytest.warns(api.RallyflowWarning, match="no sequence of the same name for 'ours/b'"):
        api.compare_methods({"gt": {"a": points}, "ours": {"b": points}}, reference="gt", fps=50, preset="checks")
