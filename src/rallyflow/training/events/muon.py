"""The Muon optimiser in float32. Torch's own works in bfloat16, which takes forty times as long on most processors."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
"""The coefficients of Muon's Newton-Schulz polynomial, which takes singular values near 1 (Jordan et al., 2024)."""
ROUNDS = 5
MOMENTUM = 0.9
UPDATE_RMS = 0.2
"""The root mean square of a Muon step at a learning rate of 1: about AdamW's, so that both take like rates."""


class Muon(torch.optim.Optimizer):
    """The Muon optimiser: Nesterov momentum, with each matrix's step made nearly orthogonal."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                direction = orthogonalise(weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=group["lr"] * UPDATE_RMS * max(weight.shape) ** 0.5)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Orthogonalise a matrix by Newton-Schulz iteration: the same singular vectors, and singular values near 1."""
    if len(matrix) > len(matrix.T):
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
