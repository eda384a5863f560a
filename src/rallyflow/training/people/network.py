"""The person detector's network, and its export to the file that `players.detector` runs."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from rallyflow.players.detector import OUTPUTS, SIDE_MULTIPLE

EMPTY_LOGIT = -4.0
"""The person detector's initial bias: the log odds of a person in an output cell. Few cells hold one."""


class Layer(nn.Module):
    """A convolution, batch normalisation and ReLU. The kernel is stored as a matrix, which Muon needs."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.matrix = nn.Parameter(nn.init.kaiming_normal_(torch.empty(outputs, side * side * inputs)) / 2)
        self.norm = nn.BatchNorm2d(outputs)
        self.shape, self.stride, self.padding = (outputs, side, side, inputs), stride, (side - stride + 1) // 2

    def forward(self, maps: Tensor) -> Tensor:
        kernel = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(maps, kernel, None, self.stride, self.padding)).relu()


class PersonNet(nn.Module):
    """The person detector, from (pictures, height, width, 3) RGB to (pictures, OUTPUTS, height / 8, width / 8)."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(3, 16, 4, 4), Layer(16, 16), Layer(16, 32, stride=2), Layer(32, 32))
        self.coarse = Layer(32, 64, stride=2)
        self.context = nn.ModuleList(Layer(64, 64) for _ in range(3))
        self.narrow = Layer(64, 32, 1)
        self.head = nn.Sequential(Layer(32, 32), last := nn.Conv2d(32, OUTPUTS, 1))
        assert last.bias is not None
        nn.init.constant_(last.bias[:1], EMPTY_LOGIT)

    def forward(self, pictures: Tensor) -> Tensor:
        fine = self.fine(pictures.permute(0, 3, 1, 2).float() - 128)
        coarse = self.coarse(fine)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        return self.head(fine + functional.interpolate(self.narrow(coarse), scale_factor=2))


def export_onnx(network: PersonNet, path: Path) -> None:
    """Export the person detector to ONNX, for one picture whose sides are any multiples of `SIDE_MULTIPLE`."""
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    example = torch.zeros(1, 4 * SIDE_MULTIPLE, 6 * SIDE_MULTIPLE, 3, dtype=torch.uint8)
    sides = {axis: SIDE_MULTIPLE * torch.export.Dim(name) for axis, name in ((1, "rows"), (2, "columns"))}
    program = torch.onnx.export(
        network.eval(), (example,), input_names=["pictures"], dynamic_shapes=(sides,), verbose=False
    )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # The exporter's notes hold this machine's paths.
    program.save(path, external_data=False)
