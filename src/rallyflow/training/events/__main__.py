"""Train the event network on simulated tracks alone, and write its checkpoint and its ONNX export."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from rallyflow.events.systems.rallyarb_plus.features import MIRROR
from rallyflow.events.systems.rallyarb_plus.network import EXPORT
from rallyflow.training.events.dataset import Example, make_example
from rallyflow.training.events.network import CHECKPOINT, EventNetwork, export_onnx, load_checkpoint, save_checkpoint
from rallyflow.training.events.play import random_rally

BATCH_SIZE = 16
"""Windows in one step. Every second one is mirrored."""
NEW_EXAMPLES = 4
"""For each step. Simulating one costs about as much as learning from it, so each is used a few times."""
KEPT_EXAMPLES = 4000
"""The latest examples, from which batches are drawn."""
KEPT_RALLIES = 400
"""The latest rallies, from which examples are made."""
LOSS_WEIGHTS = torch.tensor([15, 0.6, 1, 0.6])
"""Of the contacts, phase, on-ball and position losses. Contacts are rare, so their mean over all bins is small."""
WARM_UP_STEPS = 30
"""The learning rate rises for this long."""
DECAY_SHARE = 0.8
"""Of the steps, at the end, over which it falls to 0."""
MAX_GRADIENT_NORM = 1.0
"""Keeps one odd batch from upsetting the LSTM."""


def losses(network: EventNetwork, batch: Sequence[Example]) -> Tensor:
    """(4,) the contacts' weighted loss, then those that tell the network at every step what the ball is doing."""
    features, kinds, phase, on_ball, position = (
        torch.tensor(np.array(field)).float() for field in zip(*batch, strict=True)
    )
    features[::2] *= torch.from_numpy(MIRROR)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network(features)
    contact_loss = functional.cross_entropy(outputs.kind_logits.mT.contiguous(), kinds.mT)
    phase_loss = functional.cross_entropy(outputs.phase_logits.mT.contiguous(), phase.long())
    on_ball_loss = functional.binary_cross_entropy_with_logits(
        outputs.on_ball_logits, on_ball.nan_to_num(), weight=on_ball.isfinite().float()
    )
    position_errors = functional.smooth_l1_loss(outputs.position, position.nan_to_num(), reduction="none", beta=0.2)
    position_loss = (position_errors * position.isfinite()).mean()
    return LOSS_WEIGHTS * torch.stack([contact_loss, phase_loss, on_ball_loss, position_loss])


def make_optimisers(network: EventNetwork) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, which learns more than Adam from so few steps, and AdamW for the rest."""
    inner_matrices = []
    others = []
    for name, weight in network.named_parameters():
        if weight.ndim == 2 and not name.startswith(("embed.", "kinds.", "state.")):
            inner_matrices.append(weight)
        else:
            others.append(weight)
    return [
        torch.optim.Muon(inner_matrices, lr=4e-3, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=3e-3, weight_decay=0.0, fused=True),
    ]


def train(steps: int, seed: int) -> EventNetwork:
    def learning_rate_share(step: int) -> float:
        return min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (DECAY_SHARE * steps))

    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = EventNetwork()
    optimisers = make_optimisers(network)
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, learning_rate_share) for optimiser in optimisers]
    rallies = [random_rally(rng) for _ in range(min(KEPT_RALLIES, steps))]
    examples = [make_example(rng, rallies) for _ in rallies]
    running_mean = torch.zeros(len(LOSS_WEIGHTS))
    for step in (bar := trange(steps, mininterval=20)):
        rallies[step % len(rallies)] = random_rally(rng)
        examples = examples[-KEPT_EXAMPLES:] + [make_example(rng, rallies) for _ in range(NEW_EXAMPLES)]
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


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("folder", type=Path, help=f"where {CHECKPOINT.name} and {EXPORT.name} are written")
    parser.add_argument("--steps", type=int, default=11000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--export-only", action="store_true", help="export the folder's checkpoint, with no training")
    arguments = parser.parse_args()
    checkpoint = arguments.folder / CHECKPOINT.name
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if not arguments.export_only:
        arguments.folder.mkdir(parents=True, exist_ok=True)
        save_checkpoint(train(arguments.steps, arguments.seed), checkpoint)
    export_onnx(load_checkpoint(checkpoint), arguments.folder / EXPORT.name)


if __name__ == "__main__":
    main()
