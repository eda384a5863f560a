"""The ball's network as it is defined and trained, in torch. `ball.network` runs its export."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from rallyflow.ball.network import PACKAGED_WEIGHTS, BallNetwork, read_weights
from rallyflow.ball.proposals import PATCH

OUTPUT_UNIT = 4.0
"""Pixels per unit of the ball network's last layer, so that its outputs stay near 1."""
HALF_CHANGE = 32
"""Grey levels of change between frames that give half the ball network's largest input, so faint ones count."""
LARGEST_CHANGE = 3
"""The ball network's largest input for a change between frames: about the spread of its input for the picture."""
MID_GREY = 128
"""The grey level for which the ball network's input is 0."""
GREY_UNIT = 96
"""Grey levels per unit of the ball network's input."""

Pair = tuple[int, int]


class Prediction(NamedTuple):
    """The ball network's output, with one row per patch and lengths in the patch's pixels."""

    logit: torch.Tensor
    offset: torch.Tensor
    """The vector in pixels from the patch's centre to the middle of the ball's blur."""
    blur: torch.Tensor
    """Half the ball's motion blur in pixels, as a vector at twice its angle: a streak looks alike from either end."""
    log_error: torch.Tensor
    """The logarithm of the error in pixels that the network expects in the ball's position."""


class BallNet(nn.Module):
    """The ball network: four convolutions and two linear layers. Users' weights files hold its parameters' names."""

    label_offset: torch.Tensor
    """The mean offset from the ball to where the training labels put it, in pixels at 720p."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            # A 4x4 kernel on rows of interleaved RGB, as patches lie in memory: a third faster than reordering them.
            *_block(3, 32, kernel=(4, 12), stride=(2, 6), padding=(1, 3)),
            *_block(32, 32, stride=(2, 2)),
            *_block(32, 48),
            *_block(48, 64, stride=(2, 2)),
            nn.Flatten(),
            nn.Linear(64 * (PATCH // 8) ** 2, 128),
        )
        # The first convolution is quicker in the usual memory layout, and the others with their channels last.
        self.layers[3:].to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.reductions = nn.Parameter(torch.zeros(3, 128))
        """A learnt bias for each downsampling factor of a patch: 1, 2 and 4."""
        self.head = nn.Linear(128, 6)
        self.register_buffer("label_offset", torch.zeros(2))

    def forward(self, patches: torch.Tensor, reduction: torch.Tensor) -> Prediction:
        """Predict the ball in (patches, 3 frames, PATCH, PATCH, RGB) bytes. The neighbours' order is immaterial."""
        current, first, second = patches.flatten(3).unbind(1)
        changes = torch.stack([torch.maximum(first, second), torch.minimum(first, second)], dim=1).float()
        current = current[:, None].float()
        changes = changes - current
        features = torch.cat(
            [(current - MID_GREY) / GREY_UNIT, LARGEST_CHANGE * changes / (changes.abs() + HALF_CHANGE)], dim=1
        )
        out = self.head((self.layers(features) + self.reductions.index_select(0, reduction // 2)).relu()).float()
        return Prediction(out[:, 0], OUTPUT_UNIT * out[:, 1:3], OUTPUT_UNIT * out[:, 3:5], out[:, 5])


def _block(
    inputs: int, outputs: int, kernel: Pair = (3, 3), stride: Pair = (1, 1), padding: Pair = (1, 1)
) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def load_checkpoint(path: Path = PACKAGED_WEIGHTS) -> BallNet:
    """The ball's network with a file's weights, on the CPU and in evaluation mode."""
    network = BallNet()
    network.load_state_dict({name: torch.from_numpy(array) for name, array in read_weights(path).items()})
    return network.eval()


def save_checkpoint(network: BallNet, path: Path) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **_weights_of(network))


def runnable(network: BallNet) -> BallNetwork:
    """The ball's network as the detector runs it, in ONNX, with the weights that it has now."""
    return BallNetwork(_weights_of(network))


def export_graph(path: Path) -> None:
    """Write the ONNX graph of `BallNet` without its weights, which any weights file then fills in. Needs onnxscript."""
    import onnx_ir
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    program = torch.onnx.export(
        BallNet().eval(),
        (torch.zeros(2, 3, PATCH, PATCH, 3, dtype=torch.uint8), torch.ones(2, dtype=torch.int64)),
        input_names=["patches", "reduction"],
        output_names=list(Prediction._fields),
        dynamic_shapes=({0: "patches"}, {0: torch.export.Dim.DYNAMIC}),
        optimize=False,
        verbose=False,
    )
    assert program is not None
    graph = program.model.graph
    weights = list(graph.initializers.values())
    graph.inputs.extend(weights)  # The optimiser leaves an input alone, where it would fold a weight into another.
    program.optimize()
    ClearMetadataAndDocStringPass()(program.model)  # The exporter's notes hold this machine's paths.
    for value in weights:
        assert value.shape is not None and value.name is not None
        graph.inputs.remove(value)
        place = PACKAGED_WEIGHTS.name, None, None
        value.const_value = onnx_ir.ExternalTensor(*place, onnx_ir.DataType.FLOAT, shape=value.shape, name=value.name)
    onnx_ir.save(program.model, path)


def _weights_of(network: BallNet) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}
