"""Train the swing network, and write its weights."""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

from rallyflow.shots.swing_network import HANDS, KINDS, Weights, features, logits, mirror
from rallyflow.training.checks import check_output
from rallyflow.training.strokes.swings import Swings, random_views, read_captured

HIDDEN = (96, 64)
"""The number of units in each hidden layer of the network that classifies a swing."""
STEPS = 4000
BATCH_SIZE = 128
"""The swing network's batch size, in swings. Every second one is mirrored into a left-hander's."""
LABEL_SMOOTHING = 0.05
"""The cross-entropy's label smoothing, which keeps one swing from outvoting all the others of its player."""


def train(swings: Swings, seed: int = 0, steps: int = STEPS) -> Weights:
    """Train the swing network, and return its weights as `swing_evidence` takes them."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    sizes = (_batch(swings, rng)[0].shape[1], *HIDDEN, len(HANDS) * len(KINDS))
    layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    for _ in range(steps):
        values, labels = _batch(swings, rng)
        values = logits(values, dict(layers.named_parameters())).flatten(1)
        optimiser.zero_grad()
        nn.functional.cross_entropy(values, labels, label_smoothing=LABEL_SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    return {name: tensor.half().numpy() for name, tensor in layers.state_dict().items()}


def _batch(swings: Swings, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """A random training batch of swings: the network's inputs, and the index of each one's hand and stroke."""
    joints, azimuths, labels = random_views(swings, BATCH_SIZE, rng)
    joints[::2] = mirror(joints[::2])
    azimuths[::2] *= -1
    labels[::2] += len(KINDS)
    return torch.from_numpy(features(joints, azimuths)).float(), torch.from_numpy(labels)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("motion", type=Path, help="Tennis-MoCap's recordings as 15 joints at 25 fps, in one .npz")
    parser.add_argument("weights", type=Path, help="the .npz to write")
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.weights)
    torch.set_num_threads(1)
    weights = train(read_captured(arguments.motion), arguments.seed)
    np.savez_compressed(arguments.weights, allow_pickle=False, **weights)
