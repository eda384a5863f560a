"""From the trunk's sight of consecutive frames to each frame's class."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rallyflow.events.event import Label
from rallyflow.events.systems.spotter import Head
from rallyflow.events.systems.spotter.trunk import Sight

LABELS: tuple[Label, ...] = ("B", "H")
"""The classes after the first, which is no event."""
WIDTH = 64
LAGS = (1, 2, 3)
"""Frames over which the gaze's movement is taken. The longer ones reach across a frame in which it strayed."""
SLOW = 0.01
"""Lengths of the shorter side a frame. Slower movement is passed on in proportion, and faster as its logarithm."""


class Verdicts(NamedTuple):
    logits: Tensor
    """(windows, frames, classes)"""
    displacement: Tensor | None
    """(windows, frames): frames from each to the event that it speaks of."""


class Embedding(nn.Module):
    """Joins how the gaze moves with what it sees. What it sees has no weight until annotated clips give it some."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.movement = nn.Sequential(
            nn.Conv1d(3 + 6 * len(LAGS), WIDTH, 3, padding=1), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 5, padding=2)
        )
        self.appearance = nn.Linear(features, WIDTH, bias=False)
        nn.init.zeros_(self.appearance.weight)

    def forward(self, sight: Sight) -> Tensor:
        seen = self.appearance(functional.layer_norm(sight.features, sight.features.shape[-1:]))
        return functional.relu(self.movement(_movement(sight.gaze).transpose(1, 2)).transpose(1, 2) + seen)


class GruHead(nn.Module):
    """E2E-Spot's: a bidirectional GRU and a classifier."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.embedding = Embedding(features)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.classifier = nn.Linear(2 * WIDTH, 1 + len(LABELS))

    def forward(self, sight: Sight) -> Verdicts:
        return Verdicts(self.classifier(self.gru(self.embedding(sight))[0]), None)


class EncoderDecoderHead(nn.Module):
    """After T-DEED: time is halved and restored across skip connections, and a frame also says how far its event is."""

    LEVELS = 3

    def __init__(self, features: int) -> None:
        super().__init__()
        self.embedding = Embedding(features)
        self.encoders = nn.ModuleList(Mixer() for _ in range(self.LEVELS + 1))
        self.decoders = nn.ModuleList(Mixer() for _ in range(self.LEVELS))
        self.classifier = nn.Linear(WIDTH, 1 + len(LABELS))
        self.displacer = nn.Linear(WIDTH, 1)

    def forward(self, sight: Sight) -> Verdicts:
        first, *coarser = self.encoders
        levels = [first(self.embedding(sight).transpose(1, 2))]
        for encoder in coarser:
            levels.append(encoder(functional.max_pool1d(levels[-1], 2, ceil_mode=True)))
        tokens = levels.pop()
        for decoder, skip in zip(self.decoders, reversed(levels), strict=True):
            tokens = decoder(skip + tokens.repeat_interleave(2, dim=2)[..., : skip.shape[2]])
        tokens = tokens.transpose(1, 2)
        return Verdicts(self.classifier(tokens), self.displacer(tokens)[..., 0])


class Mixer(nn.Module):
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


def _movement(gaze: Tensor) -> Tensor:
    """The gaze, and at each lag its velocity before, after, and their difference, weighted by its attention."""
    frames, held = torch.arange(gaze.shape[1], device=gaze.device), gaze[..., 2:]
    parts = [gaze]
    for lag in LAGS:
        before, after = (gaze[:, (frames + step).clamp(0, len(frames) - 1)] for step in (-lag, lag))
        arriving, leaving = (gaze - before)[..., :2] / (lag * SLOW), (after - gaze)[..., :2] / (lag * SLOW)
        parts += [
            arriving.asinh() * held.minimum(before[..., 2:]),
            leaving.asinh() * held.minimum(after[..., 2:]),
            (2 * (leaving - arriving)).asinh() * held.minimum(before[..., 2:]).minimum(after[..., 2:]),
        ]
    return torch.cat(parts, dim=-1)
