"""The lifter's network, an MLP-Mixer over time (Tolstikhin et al., 2021), and its export."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rallyflow.motion.lifting.windows import FEATURES, FRAMES, OUTPUTS

PATCH = 3
"""Frames in one token of the lifter's network. Neighbouring frames are too alike to be worth a token each."""
TOKENS = FRAMES // PATCH
WIDTH = 256
GROUPS = 16
"""The number of channel groups in the lifter's network. Each has its own token mixing, as an attention head has."""
BLOCKS = 6
HALF = ".half"
"""The suffix of a float16 parameter's name in the ONNX export."""


class Block(nn.Module):
    """One MLP-Mixer block, which mixes the tokens and then the channels."""

    lags: Tensor

    def __init__(self) -> None:
        super().__init__()
        lag = torch.arange(TOKENS)[:, None] - torch.arange(TOKENS)
        self.register_buffer("lags", lag + TOKENS - 1, persistent=False)
        reach = torch.logspace(-0.3, 1, GROUPS)[:, None]
        nearness = torch.exp(-torch.arange(1 - TOKENS, TOKENS).abs() / reach)
        self.by_lag = nn.Parameter(0.3 * torch.randn_like(nearness) * functional.normalize(nearness))
        self.expand = nn.Linear(WIDTH, 2 * WIDTH)
        self.contract = nn.Linear(2 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.contract.weight)

    def forward(self, tokens: Tensor) -> Tensor:
        """Mix tokens of shape (TOKENS, windows, WIDTH), into the same shape."""
        normal = functional.layer_norm(tokens, (WIDTH,))
        groups = normal.reshape(TOKENS, -1, GROUPS, WIDTH // GROUPS).permute(2, 0, 1, 3).flatten(2)
        mixed = (self.by_lag[:, self.lags] @ groups).reshape(GROUPS, TOKENS, -1, WIDTH // GROUPS)
        hidden = self.expand(normal + mixed.permute(1, 2, 0, 3).flatten(2))
        return tokens + self.contract(functional.silu(hidden))


class Lifter(nn.Module):
    """The lifter's network, from (windows, FRAMES, FEATURES) 2D features to (windows, FRAMES, OUTPUTS)."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(PATCH * FEATURES, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.head = nn.Linear(WIDTH, PATCH * OUTPUTS)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embed(features.reshape(-1, TOKENS, PATCH * FEATURES).transpose(0, 1))
        return self.head(self.blocks(tokens)).transpose(0, 1).reshape(-1, FRAMES, OUTPUTS).float()


def save_checkpoint(network: Lifter, path: Path) -> None:
    """Write the lifter's parameters as float16, which halves the file."""
    weights = {name: tensor.half().numpy() for name, tensor in network.state_dict().items()}
    np.savez_compressed(path, allow_pickle=False, **weights)


def load_weights(path: Path) -> Lifter:
    """The lifter with the weights of a checkpoint, or of an ONNX export."""
    if path.suffix == ".onnx":
        import onnx_ir

        stored = onnx_ir.load(path).graph.initializers.items()
        weights = {name.removesuffix(HALF): value.const_value.numpy() for name, value in stored if value.const_value}
    else:
        weights = dict(np.load(path))
    network = Lifter()
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})
    return network


def export_onnx(network: Lifter, path: Path) -> None:
    """Export the lifter to ONNX. The file stores float16, and computes in float32."""
    import onnx_ir
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    example = (torch.zeros(2, FRAMES, FEATURES),)
    program = torch.onnx.export(
        network.eval(),
        example,
        input_names=["features"],
        dynamic_shapes=({0: "windows"},),
        optimize=False,
        verbose=False,
    )
    assert program is not None
    graph = program.model.graph
    for name, weight in network.state_dict().items():
        half = onnx_ir.val(name + HALF, const_value=onnx_ir.tensor(weight.half().numpy(), name=name + HALF))
        cast = onnx_ir.node("Cast", [half], {"to": onnx_ir.DataType.FLOAT})
        graph.initializers.pop(name).replace_all_uses_with(cast.outputs[0])
        graph.register_initializer(half)
        graph.insert_before(graph[0], cast)
    ClearMetadataAndDocStringPass()(program.model)  # The exporter's notes hold this machine's paths.
    program.save(path, external_data=False)
