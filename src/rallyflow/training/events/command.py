"""Train the event network on simulated and recorded tracks, and write its checkpoint and its ONNX export."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from rallyflow.events.systems.rallyarb_plus.network import EXPORT, KINDS, MIRROR
from rallyflow.training.checks import check_output, positive, require_exporter
from rallyflow.training.events.dataset import TARGETS, UNKNOWN_PHASE, Example, recorded_example, simulated_example
from rallyflow.training.events.muon import Muon
from rallyflow.training.events.network import CHECKPOINT, EventNetwork, export_onnx, load_checkpoint, save_checkpoint
from rallyflow.training.events.play import random_rally
from rallyflow.training.events.recorded import Recording
from rallyflow.training.schedule import warm_up_and_decay

BATCH_SIZE = 16
"""The event network's batch size, in windows of a ball's track. Every second one is mirrored."""
NEW_EXAMPLES = 4
"""New simulated examples for each training step. One costs about as much as learning from it, so each is reused."""
RECORDED_SHARE = 0.06
"""The share of training examples that are real ball tracks. Those are few, and more would be learnt by heart."""
KEPT_EXAMPLES = 4000
"""The size of the event network's replay buffer: how many of the latest examples batches are drawn from."""
KEPT_RALLIES = 400
"""How many of the latest simulated rallies are kept to make training examples from."""
LOSS_WEIGHTS = torch.tensor([15, 0.6, 1, 0.6])
"""The weights of the contact, phase, on-ball and position losses. Contacts are rare, so their mean loss is small."""
RATE = 3e-3
"""The event network's peak learning rate."""
WARM_UP_STEPS = 30
"""Training steps over which the learning rate rises to its peak."""
DECAY_SHARE = 0.8
"""The share of the training steps, at the end, over which the learning rate falls to 0."""
MAX_GRADIENT_NORM = 1.0
"""The norm to which gradients are clipped, so that one odd batch does not upset the LSTM."""
TARGET_KINDS = torch.tensor([[kind in kinds for kinds in TARGETS.values()] for kind in KINDS]).float()
"""The (KINDS, TARGETS) matrix that sums the event network's class probabilities into the labels' coarser ones."""


def losses(network: EventNetwork, batch: Sequence[Example]) -> Tensor:
    """The event network's four weighted losses on a batch: contacts, phase, being on the ball, and its position."""
    features, contacts, phase, on_ball, position = (
        torch.tensor(np.array(field)).float() for field in zip(*batch, strict=True)
    )
    features[::2] *= torch.from_numpy(MIRROR)
    outputs = network(features)
    probabilities = TARGET_KINDS.T @ outputs.kind_logits.mT.contiguous().softmax(dim=1)
    contact_loss = -(contacts.mT * (probabilities + 1e-12).log()).sum(dim=1).mean()
    phase_loss = functional.cross_entropy(
        outputs.phase_logits.mT.contiguous(), phase.long(), ignore_index=UNKNOWN_PHASE, reduction="none"
    ).mean()
    on_ball_loss = functional.binary_cross_entropy_with_logits(
        outputs.on_ball_logits, on_ball.nan_to_num(), weight=on_ball.isfinite().float()
    )
    position_errors = functional.smooth_l1_loss(outputs.position, position.nan_to_num(), reduction="none", beta=0.2)
    position_loss = (position_errors * position.isfinite()).mean()
    return LOSS_WEIGHTS * torch.stack([contact_loss, phase_loss, on_ball_loss, position_loss])


def make_optimisers(network: EventNetwork, rate: float) -> list[torch.optim.Optimizer]:
    """The event network's optimisers: Muon for the inner matrices, which learns faster, and AdamW for the rest."""
    inner_matrices = []
    others = []
    for name, weight in network.named_parameters():
        if weight.ndim == 2 and not name.startswith(("embed.", "kinds.", "state.")):
            inner_matrices.append(weight)
        else:
            others.append(weight)
    return [
        Muon(inner_matrices, lr=rate, weight_decay=0.04),
        torch.optim.AdamW(others, lr=rate * 2 / 3, weight_decay=0.0, fused=True),
    ]


def train(
    steps: int, seed: int, recordings: Sequence[Recording] = (), start: Path | None = None, rate: float = RATE
) -> EventNetwork:
    """An event network trained from random weights, or from the checkpoint `start`."""

    def new_example() -> Example:
        is_recorded = recordings and rng.random() < RECORDED_SHARE
        return recorded_example(rng, recordings) if is_recorded else simulated_example(rng, rallies)

    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = load_checkpoint(start) if start else EventNetwork()
    optimisers = make_optimisers(network, rate)
    schedules = [warm_up_and_decay(optimiser, steps, WARM_UP_STEPS, DECAY_SHARE) for optimiser in optimisers]
    rallies = [random_rally(rng) for _ in range(min(KEPT_RALLIES, steps))]
    examples = [new_example() for _ in rallies]
    running_mean = torch.zeros(len(LOSS_WEIGHTS))
    for step in (bar := trange(steps, mininterval=20)):
        rallies[step % len(rallies)] = random_rally(rng)
        examples = examples[-KEPT_EXAMPLES:] + [new_example() for _ in range(NEW_EXAMPLES)]
        step_losses = losses(network, [examples[index] for index in rng.integers(len(examples), size=BATCH_SIZE)])
        network.zero_grad()
        step_losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        running_mean = running_mean.lerp(step_losses.detach(), max(0.01, 1 / (step + 1)))
        bar.set_postfix_str(f"losses {running_mean.numpy().round(3)}", refresh=False)
    return network


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help=f"where {CHECKPOINT.name} and {EXPORT.name} are written")
    parser.add_argument("--labelled", type=Path, nargs="+", default=[], help="TrackNet's Label.csv files, to mix in")
    parser.add_argument("--start", type=Path, help="a checkpoint to train further")
    parser.add_argument("--rate", type=float, default=RATE)
    parser.add_argument("--steps", type=positive, default=30000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--export-only", action="store_true", help="export the folder's checkpoint, with no training")


def run(arguments: argparse.Namespace) -> None:
    require_exporter()
    checkpoint = arguments.folder / CHECKPOINT.name
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if not arguments.export_only:
        arguments.folder.mkdir(parents=True, exist_ok=True)
        check_output(checkpoint)
        recordings = [Recording.read(path) for path in arguments.labelled]
        save_checkpoint(train(arguments.steps, arguments.seed, recordings, arguments.start, arguments.rate), checkpoint)
    export_onnx(load_checkpoint(checkpoint), arguments.folder / EXPORT.name)
