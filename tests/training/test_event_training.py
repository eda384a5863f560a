from pathlib import Path

import numpy as np
import pytest
import torch

from rallyflow.events.systems.rallyarb_plus.features import BIN_RATE
from rallyflow.events.systems.rallyarb_plus.network import FEATURES, load_network
from rallyflow.training.events.command import losses, train
from rallyflow.training.events.dataset import TARGETS, recorded_example, simulated_example
from rallyflow.training.events.muon import orthogonalise
from rallyflow.training.events.network import (
    EventNetwork,
    ProbabilityNetwork,
    export_onnx,
    load_checkpoint,
    save_checkpoint,
)
from rallyflow.training.events.play import random_rally
from rallyflow.training.events.recorded import Recording
from rallyflow.training.events.tracks import track_greedily


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(1)
    return [simulated_example(rng, [random_rally(rng)]) for _ in range(3)]


def assert_same_probabilities(export, network, features):
    [exported] = export.run(None, {"features": features})
    np.testing.assert_allclose(exported, ProbabilityNetwork(network)(torch.from_numpy(features)).detach(), atol=1e-4)


def test_the_shipped_export_is_the_definition_with_the_shipped_checkpoint(examples):
    assert_same_probabilities(load_network(), load_checkpoint(), np.array([example.features for example in examples]))


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:The tensor attributes")
def test_a_new_network_survives_its_checkpoint_and_its_export(tmp_path):
    torch.manual_seed(0)
    network = EventNetwork().half().float()
    save_checkpoint(network, tmp_path / "new.npz")
    export_onnx(load_checkpoint(tmp_path / "new.npz"), tmp_path / "new.onnx", steps=8)
    features = np.random.default_rng(0).normal(size=(3, 8, FEATURES)).astype(np.float32)
    assert_same_probabilities(load_network(tmp_path / "new.onnx"), network, features)
    assert bytes(Path(torch.__file__).parent) not in (tmp_path / "new.onnx").read_bytes()


def test_a_few_steps_lower_the_loss_on_a_new_example(examples):
    before, after = (losses(train(steps, seed=0), examples[:1]).sum() for steps in (1, 4))
    assert after < before


def test_a_recording_teaches_its_marks_and_nothing_where_one_may_be_missing():
    rows = np.arange(130)
    ball = np.column_stack([0.2 + rows / 300, 0.3 + 0.1 * np.sin(rows / 9)])
    recording = Recording(ball, [(10, "hit"), (35, "bounce"), (80, "bounce"), (95, "hit")])
    assert recording.is_fully_marked(np.array([5, 20, 60, 90, 110])).tolist() == [True, True, False, True, False]
    totals = recorded_example(np.random.default_rng(0), [recording]).contacts.sum(axis=0)
    by_name = dict(zip(TARGETS, totals, strict=True))
    assert (by_name["hit"], by_name["bounce"], by_name["none"]) == pytest.approx((2, 1, 0), abs=0.05)
    assert 1.4 < by_name["unmarked"] / BIN_RATE < 2.3


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_a_step_of_muon_keeps_the_singular_vectors_and_evens_their_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(left.T @ orthogonalise(matrix) @ right.T, np.eye(8), atol=0.33)


def test_the_greedy_tracker_coasts_on_a_line_and_then_gives_up():
    ball = np.linspace((0.1, 0.1), (0.5, 0.3), 80)
    detections = ball[:, None].copy()
    detections[60:] = np.nan
    track = track_greedily(np.random.default_rng(0), detections, fps=25)
    assert track[55:63] == pytest.approx(ball[55:63], abs=1e-4)
    assert np.isnan(track[67:]).all()
