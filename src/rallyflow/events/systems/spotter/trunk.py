"""From pictures to a few numbers for each: a backbone with gated temporal shifts, pooled where it attends."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 32
"""Channels of the map that is attended to."""
CONTEXT = 4
"""Frames to either side that can reach a frame's result: one by the motion channel, and one by each shift."""


class Sight(NamedTuple):
    """What the trunk saw. The leading axes are frames, or windows and frames."""

    features: Tensor
    """(..., features): those at the attended place, and the whole picture's mean."""
    gaze: Tensor
    """(..., 3): that place from the picture's centre, in lengths of the shorter side, and the attention it holds."""


class Attention(NamedTuple):
    logits: Tensor
    """(frames, cells + 1). The last stands for looking nowhere."""
    offsets: Tensor
    """(frames, cells, 2) from a cell's centre to the place that it points at, in cells."""
    centres: Tensor
    """(cells, 2) pixels."""
    cell: int
    """Pixels along a cell's side."""


class GatedShift(nn.Module):
    """Passes a quarter of the channels on to the next frame and a quarter back, as far as a learnt gate opens."""

    def __init__(self, channels: int, opening: float) -> None:
        super().__init__()
        self.share = channels // 4
        self.gate = nn.Conv2d(channels, 2, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.get_parameter("bias"), opening)

    def forward(self, maps: Tensor) -> Tensor:
        maps, gates = maps.permute(0, 2, 3, 1), torch.tanh(self.gate(maps)).permute(0, 2, 3, 1)
        onward, back, still = maps.split([self.share, self.share, maps.shape[-1] - 2 * self.share], dim=-1)
        onward = torch.lerp(onward, torch.cat([onward[:1], onward[:-1]]), gates[..., :1])
        back = torch.lerp(back, torch.cat([back[1:], back[-1:]]), gates[..., 1:])
        return torch.cat([onward, back, still], dim=-1).permute(0, 3, 1, 2)


class Trunk(nn.Module):
    def __init__(self, backbone: Any, opening: float) -> None:
        """`opening` is where the gates start: at 0 a pretrained backbone computes what it always did."""
        super().__init__()
        channels, self.cell = backbone.feature_info.channels(), backbone.feature_info.reduction()[1]
        for stage, count in zip(list(backbone.return_layers)[:-1], channels, strict=False):
            backbone[stage] = nn.Sequential(backbone[stage], GatedShift(count, opening))
        self.backbone = backbone
        self.laterals = nn.ModuleList(nn.Conv2d(count, WIDTH, 1) for count in channels[1:])
        self.pointer = nn.Conv2d(WIDTH, 3, 1)
        self.features = WIDTH + channels[-1]

    def forward(self, pictures: Tensor) -> tuple[Sight, Attention]:
        """`pictures` are consecutive, as `with_motion` stacks them."""
        stages = self.backbone(pictures.float().sub_(128).div_(64).permute(0, 3, 1, 2))[1:]
        maps = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        merged = functional.relu(sum((functional.interpolate(m, maps[0].shape[2:]) for m in maps[1:]), maps[0]))
        attention = self._attend(merged)
        weights = attention.logits.softmax(dim=1)[:, :-1]
        attended = torch.einsum("fc,fdc->fd", weights, merged.flatten(2))
        features = torch.cat([attended, stages[-1].mean(dim=(2, 3))], dim=1)
        return Sight(features, _gaze(attention, weights, *pictures.shape[1:3])), attention

    def _attend(self, merged: Tensor) -> Attention:
        outputs = self.pointer(merged).flatten(2).transpose(1, 2)
        rows, columns = (torch.arange(count, device=merged.device) for count in merged.shape[2:])
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * self.cell
        return Attention(functional.pad(outputs[..., 0], (0, 1)), outputs[..., 1:], centres, self.cell)


@torch.no_grad()
def _gaze(attention: Attention, weights: Tensor, height: int, width: int) -> Tensor:
    """The mean of the places that the strongest cell and its neighbours point at. A mean over all cells would lie
    between the ball and a shoe.
    """
    strongest = attention.centres[weights.argmax(dim=1), None]
    near = (attention.centres - strongest).abs().amax(dim=-1) <= attention.cell
    shares = attention.logits[:, :-1].masked_fill(~near, -torch.inf).softmax(dim=1)
    place = (shares[..., None] * (attention.centres + attention.cell * attention.offsets)).sum(dim=1)
    centred = (place - place.new_tensor([width, height]) / 2) / min(width, height)
    return torch.column_stack([centred, (weights * near).sum(dim=1)])
