"""Fit the network to examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from rallyflow.ball.network import BallNet, Verdict
from rallyflow.ball.proposals import PATCH
from rallyflow.ball.training.examples import Examples, join

LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.05
SHIFT = 2
"""Pixels by which patches are moved at most."""
CLICK_NOISE = 0.8
"""Pixels by which a person's label is off, whatever the network does."""
GROUPS = 8
"""Parts of a batch that are each flipped and shifted in their own way."""


def fit(network: BallNet, pools: Sequence[tuple[Examples, int]], steps: int, rng: np.random.Generator) -> None:
    """Each batch draws the given number of examples from each pool."""
    device = next(network.parameters()).device
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps + 1, pct_start=0.15)
    halved = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # Such a CPU trains 1.6 times as fast in bfloat16.
    network.train()
    for _ in trange(steps, desc="Training", mininterval=10):
        batch = join([pool[rng.integers(len(pool), size=count)] for pool, count in pools if len(pool)])
        batch = join([_moved(batch[rows], rng) for rows in np.array_split(rng.permutation(len(batch)), GROUPS)])
        answers = {name: torch.tensor(batch.answers[name].copy(), device=device) for name in batch.answers.dtype.fields}
        optimiser.zero_grad()
        patches = _recoloured(torch.from_numpy(batch.patches).to(device), rng)
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            verdict = network(patches)
        loss(verdict, **answers).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def loss(
    verdict: Verdict,
    ball: torch.Tensor,
    point: torch.Tensor,
    streak: torch.Tensor,
    heading: torch.Tensor,
    exact: torch.Tensor,
    clicked: torch.Tensor,
) -> torch.Tensor:
    """Cross-entropy of the score, plus the errors of position and blur as far as each answer knows them."""
    x, y = streak.unbind(1)
    blur = torch.stack([x * x - y * y, 2 * x * y], dim=1) / (streak.norm(dim=1, keepdim=True) + 1e-6)
    miss = (verdict.offset + heading * verdict.blur.norm(dim=1, keepdim=True) - point).norm(dim=1)
    surprise = miss.detach() / verdict.log_error.exp() + verdict.log_error
    placing = exact * (miss + 0.5 * (verdict.blur - blur).norm(dim=1) + 0.3 * surprise)
    placing = placing + clicked * (miss**2 + CLICK_NOISE**2).sqrt()
    return functional.binary_cross_entropy_with_logits(verdict.logit, ball) + 0.25 * placing.mean()


def _moved(examples: Examples, rng: np.random.Generator) -> Examples:
    """Flipped, transposed and shifted, with the answers to match."""
    patches, answers, turn = examples.patches, examples.answers, np.eye(2)
    columns, rows = np.arange(PATCH), np.arange(PATCH)
    if rng.random() < 0.5:
        columns, turn = columns[::-1], turn * [-1, 1]
    if rng.random() < 0.25:
        rows, turn = rows[::-1], turn * [1, -1]
    shift = rng.integers(-SHIFT, SHIFT + 1, 2) * (rng.random() < 0.5)
    columns, rows = (columns + shift[0]).clip(0, PATCH - 1), (rows + shift[1]).clip(0, PATCH - 1)
    patches = patches.take(rows, axis=2).take(columns, axis=3)
    if rng.random() < 0.25:
        patches, turn = patches.swapaxes(2, 3), turn[:, ::-1]
    answers["point"] -= shift
    for name in ("point", "streak", "heading"):
        answers[name] = answers[name] @ turn
    return Examples(patches, answers)


def _recoloured(patches: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """As other cameras would show them: saturation, white balance, contrast and brightness."""
    count = len(patches)
    saturation = rng.uniform(0.6, 1.4, (count, 1, 1))
    gain = rng.lognormal(-0.05, 0.2, (count, 1, 1)) * rng.lognormal(0, 0.05, (count, 1, 3))
    mix = gain * (saturation * np.eye(3) + (1 - saturation) / 3)
    lift = rng.normal(0, 12, (count, 1, 1))
    mix_tensor, lift_tensor = (torch.from_numpy(array).float().to(patches.device) for array in (mix, lift))
    return torch.baddbmm(lift_tensor, patches.float().view(count, -1, 3), mix_tensor).clamp_(0, 255).view(patches.shape)
