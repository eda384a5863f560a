import numpy as np
import pytest
import torch

from rallyflow.events.systems.rallyarb_plus.features import FEATURES
from rallyflow.events.systems.rallyarb_plus.network import WEIGHTS, packaged_network
from rallyflow.files import read_arrays
from rallyflow.training.events.__main__ import loss, train
from rallyflow.training.events.examples import make_example
from rallyflow.training.events.network import TrainableNetwork
from rallyflow.training.events.play import random_rally


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


def test_numpy_runs_the_network_that_torch_trained():
    network = TrainableNetwork()
    network.load_state_dict({name: torch.from_numpy(array) for name, array in read_arrays(WEIGHTS).items()})
    features = np.random.default_rng(0).normal(size=(2, 48, FEATURES)).astype(np.float32)
    for ours, theirs in zip(packaged_network()(features), network(torch.from_numpy(features)), strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=2e-3)


def test_a_few_steps_lower_the_loss_on_a_new_example():
    rng = np.random.default_rng(1)
    example = [torch.tensor(part[None]).float() for part in make_example(rng, [random_rally(rng)])]
    before, after = (loss(train(steps, seed=0), *example).sum() for steps in (1, 4))
    assert after < before
