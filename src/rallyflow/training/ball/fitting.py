"""The ball network's loss, and the optimiser's loop."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm import trange

from rallyflow.training.arithmetic import fast_arithmetic
from rallyflow.training.ball.examples import TARGET, Examples, augment, join
from rallyflow.training.ball.network import BallNet, Prediction

WEIGHT_DECAY = 0.05
"""AdamW's weight decay."""
AUGMENTATIONS = 8
"""The number of parts of a training batch that are each augmented in their own way."""
LABEL_NOISE = 1.0
"""The error in pixels of a person's label of the ball, below which the position's loss flattens."""
LOCALISATION_WEIGHT = 0.2
"""The ball network's loss weight for a pixel of error in position, beside the cross-entropy of the score."""
BLUR_WEIGHT = 0.5
"""The ball network's loss weight for a pixel of error in the motion blur, beside one in position."""
UNCERTAINTY_WEIGHT = 0.3
"""The loss weight of the Laplace likelihood that teaches the ball's network the size of its own error."""


def fit(
    network: BallNet, pools: Sequence[tuple[Examples, int]], steps: int, rate: float, rng: np.random.Generator
) -> None:
    """Train the ball network in place.

    Each batch draws a given count from each pool; the learning rate peaks at `rate`.
    """
    device = network.label_offset.device
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps + 1, pct_start=0.1)
    network.train()
    for _ in trange(steps, desc="Training", mininterval=10):
        batch = join([pool[rng.integers(len(pool), size=count)] for pool, count in pools if len(pool)])
        batch = join([augment(batch[rows], rng) for rows in np.array_split(rng.permutation(len(batch)), AUGMENTATIONS)])
        targets = {name: torch.tensor(batch.targets[name].copy(), device=device) for name in TARGET.names or ()}
        with fast_arithmetic():
            prediction = network(torch.from_numpy(batch.patches).to(device), targets["reduction"])
        optimiser.zero_grad()
        loss(prediction, targets).backward()
        optimiser.step()
        schedule.step()
    network.eval()


def loss(prediction: Prediction, targets: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """The ball network's loss: the score's cross-entropy, plus the errors of position and blur where they are known."""
    position = prediction.offset + targets["heading"] * prediction.blur.norm(dim=1, keepdim=True)
    error = (position - targets["position"]).norm(dim=1)
    blur_error = (prediction.blur - _double_angle(targets["streak"])).norm(dim=1)
    uncertainty = error.detach() / prediction.log_error.exp() + prediction.log_error
    synthetic = targets["is_synthetic"] * (error + BLUR_WEIGHT * blur_error + UNCERTAINTY_WEIGHT * uncertainty)
    labelled = targets["is_labelled"] * (error**2 + LABEL_NOISE**2).sqrt()
    classification = functional.binary_cross_entropy_with_logits(prediction.logit, targets["is_ball"])
    return classification + LOCALISATION_WEIGHT * (synthetic + labelled).mean()


def _double_angle(vectors: torch.Tensor) -> torch.Tensor:
    """(n, 2) vectors of the same lengths at twice the angles, which is how the network gives a blur."""
    angle = 2 * torch.atan2(vectors[:, 1], vectors[:, 0])
    return vectors.norm(dim=1, keepdim=True) * torch.stack([angle.cos(), angle.sin()], dim=1)
