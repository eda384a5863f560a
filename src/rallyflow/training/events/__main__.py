"""Train the event network on simulated tracks alone: python -m rallyflow.training.events OUTPUT.npz"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from rallyflow.events.systems.rallyarb_plus.features import MIRROR
from rallyflow.events.systems.rallyarb_plus.network import PHASES
from rallyflow.training.events.examples import make_example
from rallyflow.training.events.network import TrainableNetwork
from rallyflow.training.events.play import random_rally

BATCH = 16
FRESH = 4
"""New examples for each batch. Simulating one costs about as much as learning from it, so each is used a few times."""
POOL = 4000
"""The latest examples, from which batches are drawn."""
RALLIES = 400
"""The latest rallies, from which examples are made."""


def loss(network: TrainableNetwork, features: torch.Tensor, kinds: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
    """The contacts' loss, then those that tell the network at every step what the ball is doing."""
    with torch.autocast("cpu", torch.bfloat16):
        kind_logits, guess = network(features)
    known, state = state.isfinite(), state.nan_to_num()
    contacts = functional.cross_entropy(kind_logits.mT.contiguous(), kinds.mT)
    phase = functional.cross_entropy(guess[..., :PHASES].mT.contiguous(), state[..., 0].long())
    on_ball = functional.binary_cross_entropy_with_logits(guess[..., PHASES], state[..., 1], known[..., 1].float())
    place = functional.smooth_l1_loss(guess[..., -2:], state[..., 2:], reduction="none", beta=0.2) * known[..., 2:]
    return torch.stack([15 * contacts, 0.6 * phase, on_ball, 0.6 * place.mean()])


def optimisers(network: TrainableNetwork) -> list[torch.optim.Optimizer]:
    """Muon for the inner matrices, which learns more than Adam from so few steps."""
    outer = ("embed.", "kinds.", "state.")
    inner = {name for name, weight in network.named_parameters() if weight.ndim == 2 and not name.startswith(outer)}
    matrices = [weight for name, weight in network.named_parameters() if name in inner]
    others = [weight for name, weight in network.named_parameters() if name not in inner]
    return [
        torch.optim.Muon(matrices, lr=4e-3, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=3e-3, weight_decay=0.0, fused=True),
    ]


def train(steps: int, seed: int) -> TrainableNetwork:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = TrainableNetwork()
    solvers = optimisers(network)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(solver, lambda step: min((step + 1) / 30, 1, (steps - step) / (0.8 * steps)))
        for solver in solvers
    ]
    rallies = [random_rally(rng) for _ in range(min(RALLIES, steps))]
    pool = [make_example(rng, rallies) for _ in range(min(RALLIES, steps))]
    mean = torch.zeros(4)
    for step in (progress := trange(steps, mininterval=20)):
        rallies[step % len(rallies)] = random_rally(rng)
        pool = pool[-POOL:] + [make_example(rng, rallies) for _ in range(FRESH)]
        batch = [pool[index] for index in rng.integers(len(pool), size=BATCH)]
        features, kinds, state = (torch.tensor(np.array(part)).float() for part in zip(*batch, strict=True))
        features[::2] *= torch.from_numpy(MIRROR)
        losses = loss(network, features, kinds, state)
        network.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for solver, schedule in zip(solvers, schedules, strict=True):
            solver.step()
            schedule.step()
        mean = mean.lerp(losses.detach(), max(0.01, 1 / (step + 1)))
        progress.set_postfix_str(f"losses {mean.numpy().round(3)}", refresh=False)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=11000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights = train(arguments.steps, arguments.seed).state_dict()
    np.savez_compressed(arguments.output, allow_pickle=False, **{k: v.half().numpy() for k, v in weights.items()})


if __name__ == "__main__":
    main()
