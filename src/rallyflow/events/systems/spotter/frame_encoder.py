"""The spotter's frame encoder: an image backbone with gated temporal shifts, pooled by spatial attention.

The layers' names are those in checkpoints.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 32
"""The number of channels of the feature map that the spotter's frame encoder attends to."""
ENCODER_CONTEXT = 4
"""Frames to either side that affect the spotter's features of a frame: one by the motion channel, one by each shift."""
PIXEL_MEAN = 128
"""The grey level that is subtracted from the spotter's input, to centre every channel on about 0."""
PIXEL_SD = 64
"""The grey levels by which the spotter's input is divided, to bring every channel to about unit size."""


class FrameFeatures(NamedTuple):
    """The output of the spotter's frame encoder. The leading axes are frames, or windows and frames."""

    appearance: Tensor
    """(..., features) a frame's features where the encoder attends, and their mean over the whole picture."""
    position: Tensor
    """(..., 3) the x and y at which the spotter attends, by soft-argmax, and the share of the attention there.

    x and y are from the picture's centre, in lengths of its shorter side. A trained encoder attends to the ball."""


class AttentionMap(NamedTuple):
    logits: Tensor
    """(frames, cells + 1) the spatial attention's logit for each cell of a frame. The last stands for no ball."""
    offsets: Tensor
    """(frames, cells, 2) the offset from each cell's centre to the ball, in cells."""
    centres: Tensor
    """(cells, 2) the centres of the attention map's cells, in pixels."""
    cell_size: int
    """The side of one cell of the attention map, in pixels."""


class GatedShift(nn.Module):
    """A gated temporal shift: passes a quarter of the channels to the next frame and a quarter to the one before."""

    def __init__(self, channels: int, gate_bias: float) -> None:
        super().__init__()
        self.quarter = channels // 4
        self.gate = nn.Conv2d(channels, 2, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.get_parameter("bias"), gate_bias)

    def forward(self, maps: Tensor) -> Tensor:
        gates = torch.tanh(self.gate(maps)).permute(0, 2, 3, 1)
        maps = maps.permute(0, 2, 3, 1)
        onward, back, still = maps.split([self.quarter, self.quarter, maps.shape[-1] - 2 * self.quarter], dim=-1)
        onward = torch.lerp(onward, torch.cat([onward[:1], onward[:-1]]), gates[..., :1])
        back = torch.lerp(back, torch.cat([back[1:], back[-1:]]), gates[..., 1:])
        return torch.cat([onward, back, still], dim=-1).permute(0, 3, 1, 2)


class FrameEncoder(nn.Module):
    def __init__(self, backbone: Any, gate_bias: float) -> None:
        """Build the frame encoder. `gate_bias` starts the shifts' gates: at 0 a pretrained backbone is unchanged."""
        super().__init__()
        channels = backbone.feature_info.channels()
        self.cell_size = backbone.feature_info.reduction()[1]
        self.feature_count = WIDTH + channels[-1]
        for stage, count in zip(list(backbone.return_layers)[:-1], channels[:-1], strict=True):
            backbone[stage] = nn.Sequential(backbone[stage], GatedShift(count, gate_bias))
        self.backbone = backbone
        self.laterals = nn.ModuleList(nn.Conv2d(count, WIDTH, 1) for count in channels[1:])
        self.pointer = nn.Conv2d(WIDTH, 3, 1)
        """The convolution that gives each cell's attention logit, and the ball's offset from it in x and y."""

    def forward(self, images: Tensor) -> tuple[FrameFeatures, AttentionMap]:
        """The features and the attention of consecutive images, as `with_motion` stacks them."""
        _, height, width, _ = images.shape
        stages = self.backbone(images.float().sub_(PIXEL_MEAN).div_(PIXEL_SD).permute(0, 3, 1, 2))[1:]
        finest, *coarser = (lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True))
        merged = functional.relu(sum((functional.interpolate(maps, finest.shape[2:]) for maps in coarser), finest))
        attention = self._attend(merged)
        weights = attention.logits.softmax(dim=1)[:, :-1]
        attended = torch.einsum("fc,fdc->fd", weights, merged.flatten(2))
        appearance = torch.cat([attended, stages[-1].mean(dim=(2, 3))], dim=1)
        return FrameFeatures(appearance, _local_soft_argmax(attention, weights, width, height)), attention

    def _attend(self, merged: Tensor) -> AttentionMap:
        outputs = self.pointer(merged).flatten(2).transpose(1, 2)
        rows, columns = (torch.arange(count, device=merged.device) for count in merged.shape[2:])
        centres = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * self.cell_size
        return AttentionMap(functional.pad(outputs[..., 0], (0, 1)), outputs[..., 1:], centres, self.cell_size)


@torch.no_grad()
def _local_soft_argmax(attention: AttentionMap, weights: Tensor, width: int, height: int) -> Tensor:
    """(frames, 3) the soft-argmax position and its share of the attention, over the strongest cell and its neighbours.

    A mean over all cells would lie between the ball and a shoe.
    """
    strongest = attention.centres[weights.argmax(dim=1), None]
    is_near = (attention.centres - strongest).abs().amax(dim=-1) <= attention.cell_size
    shares = attention.logits[:, :-1].masked_fill(~is_near, -torch.inf).softmax(dim=1)
    pixels = (shares[..., None] * (attention.centres + attention.cell_size * attention.offsets)).sum(dim=1)
    centred = (pixels - pixels.new_tensor([width, height]) / 2) / min(width, height)
    return torch.column_stack([centred, (weights * is_near).sum(dim=1)])
