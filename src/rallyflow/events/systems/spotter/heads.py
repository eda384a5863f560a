"""The spotter's temporal heads, from frames' features to their classes. The layers' names are those in checkpoints."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rallyflow.events.event import Label
from rallyflow.events.systems.spotter import Head
from rallyflow.events.systems.spotter.frame_encoder import FrameFeatures

LABELS: tuple[Label, ...] = ("B", "H")
"""The labels of the spotter's classes after the first, which is no event."""
WIDTH = 64
"""The number of channels of the spotter's temporal head for each frame: few enough to train on one core."""
LAGS = (1, 2, 3)
"""Frames over which the spotter takes the ball's velocity. The longer lags reach across a frame where it strayed."""
SLOW_SPEED = 0.01
"""The ball's speed, in the picture's shorter sides a frame, above which the spotter compresses it logarithmically."""
GRU_WINDOW = 32768
"""The most frames that the spotter's GRU is given at a time: 18 minutes. cuDNN's fails past 65,535."""
LEVELS = 3
"""How many times the spotter's encoder-decoder halves the frame rate. Its coarsest level sees about a stroke."""


class Predictions(NamedTuple):
    """The output of a spotter's head. The leading axes are windows and frames."""

    logits: Tensor
    """(..., classes) each frame's logits for no event, a bounce and a hit."""
    displacement: Tensor | None
    """The frames from each frame to the event that it predicts; None for a head that predicts only a frame's own."""


class Embedding(nn.Module):
    """The spotter's embedding of a frame: the attended ball's motion, plus the appearance, whose weights start at 0."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.movement = nn.Sequential(
            nn.Conv1d(3 + 6 * len(LAGS), WIDTH, 3, padding=1), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 5, padding=2)
        )
        self.appearance = nn.Linear(feature_count, WIDTH, bias=False)
        nn.init.zeros_(self.appearance.weight)

    def forward(self, features: FrameFeatures) -> Tensor:
        appearance = self.appearance(functional.layer_norm(features.appearance, features.appearance.shape[-1:]))
        motion = self.movement(_motion_features(features.position).transpose(1, 2)).transpose(1, 2)
        return functional.relu(motion + appearance)


class GruHead(nn.Module):
    """E2E-Spot's temporal head: a bidirectional GRU and a classifier."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.embedding = Embedding(feature_count)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * WIDTH, 1 + len(LABELS))

    def forward(self, features: FrameFeatures) -> Predictions:
        return Predictions(self.classifier(self._run_gru(self.embedding(features))), None)

    def _run_gru(self, tokens: Tensor) -> Tensor:
        """(windows, frames, 2 * WIDTH): the GRU's outputs for any number of frames, as if it had read them at once.

        Each direction's state is carried from piece to piece. Pieces that only overlapped would give other outputs, as
        a trained GRU can hold a state for thousands of frames.
        """
        pieces = tokens.split(GRU_WINDOW, dim=1)
        forward = self._carry_state(pieces)
        if len(pieces) == 1:
            return forward[0]
        backward = self._carry_state(pieces[::-1])[::-1]
        return torch.cat([torch.cat(forward, dim=1)[..., :WIDTH], torch.cat(backward, dim=1)[..., WIDTH:]], dim=2)

    def _carry_state(self, pieces: Sequence[Tensor]) -> list[Tensor]:
        """The GRU's outputs for consecutive pieces of a sequence, with its state carried on. One direction is valid."""
        outputs = []
        state = None
        for piece in pieces:
            output, state = self.gru(piece, state)
            outputs.append(output)
        return outputs


class EncoderDecoderHead(nn.Module):
    """T-DEED's temporal head: an encoder-decoder with skip connections, which also gives each event's displacement."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.embedding = Embedding(feature_count)
        self.encoders = nn.ModuleList(GatedConvolution() for _ in range(LEVELS + 1))
        self.decoders = nn.ModuleList(GatedConvolution() for _ in range(LEVELS))
        self.classifier = nn.Linear(WIDTH, 1 + len(LABELS))
        self.displacer = nn.Linear(WIDTH, 1)

    def forward(self, features: FrameFeatures) -> Predictions:
        first, *coarser = self.encoders
        levels = [first(self.embedding(features).transpose(1, 2))]
        for encoder in coarser:
            levels.append(encoder(functional.max_pool1d(levels[-1], 2, ceil_mode=True)))
        tokens = levels.pop()
        for decoder, skip in zip(self.decoders, reversed(levels), strict=True):
            tokens = decoder(skip + tokens.repeat_interleave(2, dim=2)[..., : skip.shape[2]])
        tokens = tokens.transpose(1, 2)
        return Predictions(self.classifier(tokens), self.displacer(tokens)[..., 0])


class GatedConvolution(nn.Module):
    """A residual convolution over time, gated frame by frame so that neighbours stay distinct."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.window = nn.Conv1d(WIDTH, WIDTH, 5, padding=2)
        self.instant = nn.Conv1d(WIDTH, WIDTH, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        normal = self.norm(tokens.transpose(1, 2)).transpose(1, 2)
        return tokens + self.window(normal) * torch.sigmoid(self.instant(normal))


HEADS: dict[Head, type[GruHead | EncoderDecoderHead]] = {"gru": GruHead, "encoder_decoder": EncoderDecoderHead}


def _motion_features(position: Tensor) -> Tensor:
    """(windows, frames, channels) the attended ball's position, and at each lag its velocities and their change.

    Each is weighted by the least attention among the frames that it is made of.
    """
    rows = torch.arange(position.shape[1], device=position.device)
    attention = position[..., 2:]
    channels = [position]
    for lag in LAGS:
        before = position[:, (rows - lag).clamp(min=0)]
        after = position[:, (rows + lag).clamp(max=len(rows) - 1)]
        arriving = (position - before)[..., :2] / (lag * SLOW_SPEED)
        leaving = (after - position)[..., :2] / (lag * SLOW_SPEED)
        arriving_weight = attention.minimum(before[..., 2:])
        leaving_weight = attention.minimum(after[..., 2:])
        channels += [
            arriving.asinh() * arriving_weight,
            leaving.asinh() * leaving_weight,
            (2 * (leaving - arriving)).asinh() * arriving_weight.minimum(leaving_weight),
        ]
    return torch.cat(channels, dim=-1)
