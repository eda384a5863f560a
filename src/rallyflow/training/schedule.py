"""The learning rate's schedule in training: a linear warm-up, a plateau, and a linear decay to 0."""

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def warm_up_and_decay(optimiser: Optimizer, steps: int, warm_up_steps: int, decay_share: float) -> LambdaLR:
    """A schedule whose learning rate rises over `warm_up_steps`, and falls over the last `decay_share` of `steps`."""
    return LambdaLR(optimiser, lambda step: min((step + 1) / warm_up_steps, 1, (steps - step) / (decay_share * steps)))
