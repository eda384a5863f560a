"""The small network that says whether a patch shows the ball, and where."""

from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import nn

from rallyflow.ball.proposals import PATCH
from rallyflow.errors import InputError
from rallyflow.files import read_arrays

PACKAGED_WEIGHTS = Path(__file__).parent / "weights" / "detector.npz"
OUTPUT_UNIT = 4.0
"""Pixels per unit of the network's last layer, so that its outputs stay near 1."""
HALF_CHANGE = 32
"""Grey levels of change that give half the largest input. Faint changes count, and glaring ones do not swamp them."""
LARGEST_CHANGE = 3
"""The network's input for a very large change of grey. It gives changes about the spread of the picture's input."""
MID_GREY = 128
"""The grey level for which the network's input is 0."""
GREY_UNIT = 96
"""Grey levels per unit of the network's input."""

Pair = tuple[int, int]


class Prediction(NamedTuple):
    """The ball network's output, with one row per patch and lengths in the patch's pixels."""

    logit: torch.Tensor
    offset: torch.Tensor
    """The vector in pixels from the patch's centre to the middle of the ball's blur."""
    blur: torch.Tensor
    """Half the blur's length, at twice its angle: a streak looks the same from either end."""
    log_error: torch.Tensor
    """The logarithm of the error that the network expects in `offset`."""


class BallNet(nn.Module):
    """The ball network: four convolutions and two linear layers. Users' weights files hold its parameters' names."""

    label_offset: torch.Tensor
    """Working pixels from where the ball is to where the training labels put it, on average."""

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
        """A bias for each reduction of the patch: 1, 2 and 4."""
        self.head = nn.Linear(128, 6)
        self.register_buffer("label_offset", torch.zeros(2))

    def forward(self, patches: torch.Tensor, reduction: torch.Tensor) -> Prediction:
        """The prediction for (patches, 3 frames, PATCH, PATCH, RGB) bytes. The neighbours' order is immaterial."""
        current, first, second = patches.flatten(3).unbind(1)
        features = torch.stack([current, torch.maximum(first, second), torch.minimum(first, second)], dim=1).float()
        changes = features[:, 1:].sub_(features[:, :1])
        changes.div_(changes.abs().add_(HALF_CHANGE)).mul_(LARGEST_CHANGE)
        features[:, 0].sub_(MID_GREY).div_(GREY_UNIT)
        out = self.head((self.layers(features) + self.reductions[reduction // 2]).relu()).float()
        return Prediction(out[:, 0], OUTPUT_UNIT * out[:, 1:3], OUTPUT_UNIT * out[:, 3:5], out[:, 5])


def _block(
    inputs: int, outputs: int, kernel: Pair = (3, 3), stride: Pair = (1, 1), padding: Pair = (1, 1)
) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def load_network(path: Path = PACKAGED_WEIGHTS) -> BallNet:
    """The ball network with a file's weights, on the CPU and in evaluation mode."""
    network = BallNet()
    cure = "Make it with `rallyflow train ball`, or remove the weights setting."
    try:
        weights = {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}
        network.load_state_dict(weights)
    except (InputError, RuntimeError, TypeError) as error:
        cause = "is truncated, or is not a file of ball weights" if path.exists() else "there is no such weights file"
        raise InputError(f"{path}: {cause}. {cure}") from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path}: holds weights that are not numbers. {cure}")
    return network.eval()


def optimise_for_inference(network: BallNet) -> BallNet:
    """Change a network in place to run faster, and return it. It can then no longer be trained or saved."""
    for index, layer in enumerate(network.layers):
        if isinstance(layer, nn.BatchNorm2d):
            network.layers[index - 1] = nn.utils.fuse_conv_bn_eval(cast(nn.Conv2d, network.layers[index - 1]), layer)
            network.layers[index] = nn.Identity()
        elif isinstance(layer, nn.Linear):
            layer.weight.data = layer.weight.data.T.contiguous().T  # By columns, a few patches take a third as long.
    return network


def save_network(network: BallNet, path: Path) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **{name: t.cpu().numpy() for name, t in network.state_dict().items()})
