"""The network of `plus.network`, in the form that torch can train. A test keeps the two alike."""

import torch
from torch import nn
from torch.nn.functional import layer_norm

from rallyflow.events.systems.rallyarb_plus.features import FEATURES, SLOTS
from rallyflow.events.systems.rallyarb_plus.network import CORE_LAYERS, DILATIONS, KINDS, PHASES, STRIDE

WIDTH = 64
MEMORY = 96


class _Block(nn.Module):
    """A residual, dilated convolution of three taps, written as a matrix product, which a CPU does faster."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Linear(3 * WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        here = layer_norm(steps, (WIDTH,))
        taps = torch.cat([here.roll(self.dilation, 1), here, here.roll(-self.dilation, 1)], dim=2)
        return steps + self.mix(self.taps(taps).relu())


class TrainableNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.read = nn.Sequential(*map(_Block, DILATIONS["read"]))
        self.pool = nn.Linear(STRIDE * WIDTH, 2 * WIDTH)
        self.core = nn.LSTM(2 * WIDTH, MEMORY, CORE_LAYERS, batch_first=True, bidirectional=True)
        self.spread = nn.Linear(2 * MEMORY, STRIDE * WIDTH)
        self.refine = nn.Sequential(*map(_Block, DILATIONS["refine"]))
        self.kinds = nn.Linear(WIDTH, SLOTS * len(KINDS))
        self.state = nn.Linear(WIDTH, PHASES + 3)
        self.kinds.bias.data.view(SLOTS, -1)[:, 0] = 5.0  # Nearly every slot holds no contact.

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        batch, steps, _ = features.shape
        local = self.read(self.embed(features))
        course, _ = self.core(layer_norm(self.pool(local.reshape(batch, steps // STRIDE, -1)).relu(), (2 * WIDTH,)))
        merged = layer_norm(self.refine(local + self.spread(course).reshape(local.shape)), (WIDTH,))
        return self.kinds(merged).reshape(batch, steps * SLOTS, -1).float(), self.state(merged).float()
