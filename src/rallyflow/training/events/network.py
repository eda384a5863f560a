"""The event network of `rallyarb_plus`, its checkpoint, and the ONNX export that decoding runs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from rallyflow.events.systems.rallyarb_plus.features import BINS_PER_STEP
from rallyflow.events.systems.rallyarb_plus.network import EXPORT, FEATURES, KINDS, WINDOW_STEPS
from rallyflow.training.events.play import PHASES

CHECKPOINT = EXPORT.with_name("events.npz")
WIDTH = 64
"""The number of channels of the event network's convolutions. It lets it train in an hour on one core."""
LSTM_WIDTH = 96
"""The hidden units of the event network's LSTM, in each direction."""
LSTM_LAYERS = 2
LSTM_STRIDE = 4
"""The event network's steps for each step of its LSTM: a rally's course changes slowly, and recurrence is costly."""
ENCODER_DILATIONS = (1, 2, 4)
"""The dilations of the event network's convolutions before its LSTM, which see a quarter second to either side."""
DECODER_DILATIONS = (3, 2, 1)
"""The dilations of the event network's convolutions after its LSTM, which narrow down a contact's time."""
DEPTH_UNIT = 6.0
"""Metres in one unit of the event network's output for the ball's distance from the net."""
NO_CONTACT_LOGIT = 5.0
"""The event network's initial bias for the class "no contact", as nearly every time bin holds none."""


class Outputs(NamedTuple):
    kind_logits: Tensor
    """(windows, bins, KINDS) the event network's logits for each kind of contact in each time bin."""
    phase_logits: Tensor
    """(windows, steps, PHASES) the logits of the rally's phase at each step."""
    on_ball_logits: Tensor
    """(windows, steps) the logit that the track is on the ball in play."""
    position: Tensor
    """(windows, steps, 2) the ball's predicted distance from the net and its height, scaled to about unit size."""


class ResidualConvolution(nn.Module):
    """A dilated convolution of three taps that wraps around, written as a matrix product, which a CPU does faster."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Linear(3 * WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, steps: Tensor) -> Tensor:
        here = layer_norm(steps, (WIDTH,))
        taps = torch.cat([here.roll(self.dilation, 1), here, here.roll(-self.dilation, 1)], dim=2)
        return steps + self.mix(self.taps(taps).relu())


class EventNetwork(nn.Module):
    """The event network: convolutions for a contact's shape, around a bidirectional LSTM for the rally's course.

    The layers' names are those in the checkpoint.
    """

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.read = nn.Sequential(*map(ResidualConvolution, ENCODER_DILATIONS))
        self.pool = nn.Linear(LSTM_STRIDE * WIDTH, 2 * WIDTH)
        self.core = nn.LSTM(2 * WIDTH, LSTM_WIDTH, LSTM_LAYERS, batch_first=True, bidirectional=True)
        self.spread = nn.Linear(2 * LSTM_WIDTH, LSTM_STRIDE * WIDTH)
        self.refine = nn.Sequential(*map(ResidualConvolution, DECODER_DILATIONS))
        self.kinds = nn.Linear(WIDTH, BINS_PER_STEP * len(KINDS))
        self.state = nn.Linear(WIDTH, len(PHASES) + 3)
        self.kinds.bias.data.view(BINS_PER_STEP, -1)[:, KINDS.index("none")] = NO_CONTACT_LOGIT

    def forward(self, features: Tensor) -> Outputs:
        """The event network's outputs for (windows, steps, FEATURES) input, with a multiple of LSTM_STRIDE steps."""
        steps = features.shape[1]
        local = self.read(self.embed(features))
        pooled = self.pool(local.reshape(-1, steps // LSTM_STRIDE, LSTM_STRIDE * WIDTH)).relu()
        context, _ = self.core(layer_norm(pooled, (2 * WIDTH,)))
        merged = layer_norm(self.refine(local + self.spread(context).reshape(-1, steps, WIDTH)), (WIDTH,))
        kind_logits = self.kinds(merged).reshape(-1, steps * BINS_PER_STEP, len(KINDS))
        phase_logits, on_ball_logits, position = self.state(merged).split([len(PHASES), 1, 2], dim=2)
        return Outputs(kind_logits, phase_logits, on_ball_logits[..., 0], position)


class ProbabilityNetwork(nn.Module):
    """The event network as it is exported: from features to the (windows, bins, OUTPUTS) that the decoder reads."""

    def __init__(self, network: EventNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> Tensor:
        outputs = self.network(features)
        toss = outputs.phase_logits.softmax(dim=2)[..., PHASES.index("toss")]
        by_step = torch.stack([outputs.on_ball_logits.sigmoid(), toss, DEPTH_UNIT * outputs.position[..., 0]], dim=2)
        return torch.cat([outputs.kind_logits.softmax(dim=2), by_step.repeat_interleave(BINS_PER_STEP, dim=1)], dim=2)


def save_checkpoint(network: EventNetwork, path: Path) -> None:
    """Write the event network's parameters as float16, which halves the file."""
    weights = {name: tensor.half().numpy() for name, tensor in network.state_dict().items()}
    np.savez_compressed(path, allow_pickle=False, **weights)


def load_checkpoint(path: Path = CHECKPOINT) -> EventNetwork:
    network = EventNetwork()
    with np.load(path) as weights:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network


def export_onnx(network: EventNetwork, path: Path, steps: int = WINDOW_STEPS) -> None:
    """Export the event network to ONNX, for windows of `steps`. Needs onnxscript."""
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    program = torch.onnx.export(
        ProbabilityNetwork(network).eval(),
        (torch.zeros(2, steps, FEATURES),),
        input_names=["features"],
        output_names=["probabilities"],
        dynamic_shapes=({0: "windows"},),
        verbose=False,
    )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # The exporter's notes hold this machine's paths.
    program.save(path, external_data=False)
