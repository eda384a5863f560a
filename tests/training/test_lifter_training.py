"""The lifter's examples, its training, and the agreement of the shipped export with its definition."""

import numpy as np
import pytest
import torch

from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import length
from rallyflow.motion.lifting.lifter import EXPORT, load_network
from rallyflow.motion.lifting.windows import FPS, JOINTS
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import step_and_swing
from rallyflow.training.lifter.command import losses
from rallyflow.training.lifter.examples import Examples
from rallyflow.training.lifter.footwork import long_runs, with_arms_of
from rallyflow.training.lifter.network import Lifter, load_weights
from rallyflow.training.lifter.recordings import Recording

WALK = SKELETONS["smpl22"].select(step_and_swing())[::2, :JOINTS]
HURRIED = WALK + np.arange(len(WALK))[:, None, None] / FPS * (2, 0, 0)


@pytest.fixture(scope="module")
def batch():
    camera = Camera.looking_at([4, 3, 1.6], [0, 0, 1], focal=1)
    filmed = Recording("a", WALK, camera, camera.project(WALK))
    sources = {
        "h36m": [filmed],
        "tennis": [Recording("b", WALK)],
        "cmu": [Recording("c", WALK), Recording("d", HURRIED)],
    }
    return Examples(sources, np.random.default_rng(0)).draw(32)


def test_the_export_is_the_network_that_is_defined(batch):
    with torch.no_grad():
        defined = load_weights(EXPORT)(torch.from_numpy(batch.features)).numpy()
    np.testing.assert_allclose(load_network().run(None, {"features": batch.features})[0], defined, atol=1e-3)


def test_the_shipped_weights_solve_the_examples_and_random_ones_do_not(batch):
    with torch.no_grad():
        shipped, untrained = (losses(network, batch) for network in (load_weights(EXPORT), Lifter()))
    assert shipped["pose"] < 0.07 < 0.3 < untrained["pose"]
    assert all(shipped[name] < untrained[name] / 2 for name in shipped)


def test_a_run_goes_on_at_its_own_speed_and_a_walk_is_left_out():
    (run,) = long_runs([Recording("walks", WALK), Recording("runs", HURRIED)])
    steps = length(np.diff(run.joints[:, 0], axis=0)) * FPS
    assert (run.person, len(run.joints) > len(WALK)) == ("runs", True)
    assert 1.8 < steps.min() < steps.max() < 3


def test_borrowed_arms_turn_with_the_hips():
    turned = WALK[..., [1, 0, 2]] * (-1, 1, 1) + (3, 2, 0)
    np.testing.assert_allclose(with_arms_of(WALK, turned), WALK, atol=1e-9)
