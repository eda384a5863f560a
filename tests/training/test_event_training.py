from pathlib import Path

import numpy as np
import pytest
import torch

from rallyflow.events.systems.rallyarb_plus.features import FEATURES
from rallyflow.events.systems.rallyarb_plus.network import load_network
from rallyflow.training.events.__main__ import losses, train
from rallyflow.training.events.dataset import make_example
from rallyflow.training.events.network import (
    EventNetwork,
    ProbabilityNetwork,
    export_onnx,
    load_checkpoint,
    save_checkpoint,
)
from rallyflow.training.events.play import random_rally
from rallyflow.training.events.tracks import track_greedily


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(1)
    return [make_example(rng, [random_rally(rng)]) for _ in range(3)]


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


def test_the_greedy_tracker_coasts_on_a_line_and_then_gives_up():
    ball = np.linspace((0.1, 0.1), (0.5, 0.3), 80)
    detections = ball[:, None].copy()
    detections[60:] = np.nan
    track = track_greedily(np.random.default_rng(0), detections, fps=25)
    assert track[55:63] == pytest.approx(ball[55:63], abs=1e-4)
    assert np.isnan(track[67:]).all()
