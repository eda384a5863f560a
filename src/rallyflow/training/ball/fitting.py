"""Fit the network to examples."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from rallyflow.ball.network import BallNet, Verdict
from rallyflow.training.ball.augment import augment
from rallyflow.training.ball.examples import ANSWER, Examples, join

WEIGHT_DECAY = 0.05
CLICK_NOISE = 1.0
"""Pixels by which a person's label is off, whatever the network does."""
GROUPS = 8
"""Parts of a batch that are each augmented in their own way."""


def fit(
    network: BallNet, pools: Sequence[tuple[Examples, int]], steps: int, rate: float, rng: np.random.Generator
) -> None:
    """Each batch draws the given number of examples from each pool. The learning rate peaks at `rate`."""
    device = network.label_offset.device
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps + 1, pct_start=0.1)
    halved = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # 1.6 times as fast.
    network.train()
    for _ in trange(steps, desc="Training", mininterval=10):
        batch = join([pool[rng.integers(len(pool), size=count)] for pool, count in pools if len(pool)])
        batch = join([augment(batch[rows], rng) for rows in np.array_split(rng.permutation(len(batch)), GROUPS)])
        answers = {name: torch.tensor(batch.answers[name].copy(), device=device) for name in ANSWER.names or ()}
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            verdict = network(torch.from_numpy(batch.patches).to(device), answers["reduction"])
        optimiser.zero_grad()
        loss(verdict, answers).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def loss(verdict: Verdict, answers: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """Cross-entropy of the score, plus the errors of position and blur as far as each answer knows them."""
    offset, blur = (torch.complex(*pair.unbind(1)) for pair in (verdict.offset, verdict.blur))
    true_blur = answers["streak"] ** 2 / (answers["streak"].abs() + 1e-6)
    miss = (offset + answers["heading"] * blur.abs() - answers["point"]).abs()
    surprise = miss.detach() / verdict.log_error.exp() + verdict.log_error
    placing = answers["exact"] * (miss + 0.5 * (blur - true_blur).abs() + 0.3 * surprise)
    placing = placing + answers["clicked"] * (miss**2 + CLICK_NOISE**2).sqrt()
    return functional.binary_cross_entropy_with_logits(verdict.logit, answers["ball"]) + 0.2 * placing.mean()
