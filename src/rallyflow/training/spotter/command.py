"""Make the spotter's included weights: the encoder learns to attend to the ball, each head to read its positions."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.frame_encoder import FrameEncoder, FrameFeatures
from rallyflow.events.systems.spotter.losses import attention_loss, event_loss
from rallyflow.events.systems.spotter.network import INCLUDED, Spotter, save_spotter
from rallyflow.training.checks import check_output, positive
from rallyflow.training.spotter.positions import random_rally, simulate_window
from rallyflow.training.spotter.scenes import (
    Background,
    erase_ball,
    filmed_background,
    generated_background,
    make_scene,
)

GENERATED_BACKGROUNDS = 8
"""The number of rendered videos to paint balls on, so that the spotter can also be trained with no footage."""
BATCH_SCENES = 10
"""The number of scenes in one training step of the spotter's encoder."""
RALLIES = 1500
"""The number of rallies that are simulated to train the spotter's temporal heads."""
WINDOWS_PER_RALLY = 10
"""Training windows that are made of one simulated rally, each by another camera, as simulating costs more."""
BATCH_WINDOWS = 32
"""The batch size, in windows, for training the spotter's temporal head. Every second one is mirrored."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where the checkpoints are written")
    parser.add_argument("videos", type=Path, nargs="*", help="unlabelled footage, to paint balls on")
    parser.add_argument("--trunk-steps", type=positive, default=4500)
    parser.add_argument("--head-steps", type=positive, default=3000)


def run(arguments: argparse.Namespace) -> None:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in INCLUDED.values():
        check_output(arguments.folder / name)
    rng = np.random.default_rng(0)
    backgrounds = [filmed_background(path) for path in arguments.videos]
    backgrounds += [generated_background(rng) for _ in range(GENERATED_BACKGROUNDS)]
    encoder = trained_encoder(backgrounds, arguments.trunk_steps)
    for spotter in trained_spotters(encoder, arguments.head_steps):
        save_spotter(spotter, arguments.folder / INCLUDED[spotter.design.head])


def trained_encoder(backgrounds: list[Background], steps: int) -> FrameEncoder:
    """Train the spotter's frame encoder to attend to painted balls. After a fifth of the steps it erases real ones.

    A batch's scenes follow each other as if cut together, and the longer videos are drawn more often.
    """
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    encoder = Spotter(Design()).trunk
    encoder.backbone.conv1.weight.data[:, :3] *= 0.2  # Motion is sparse: colour would drown it at first.
    nn.init.constant_(encoder.pointer.get_parameter("bias")[0], -5)  # Nearly every cell holds no ball.
    lengths = np.array([len(background.images) for background in backgrounds], dtype=float)

    def loss() -> Tensor:
        drawn = rng.choice(len(backgrounds), BATCH_SCENES, p=lengths / lengths.sum())
        images, ball_xy = zip(*(make_scene(backgrounds[index], rng) for index in drawn), strict=True)
        _, attention = encoder(torch.from_numpy(np.concatenate(images)))
        return attention_loss(attention, torch.from_numpy(np.concatenate(ball_xy)))

    _minimise(loss, encoder, steps // 5, learning_rate=8e-3)
    for background in backgrounds:
        erase_ball(background, encoder)
    _minimise(loss, encoder, steps - steps // 5, learning_rate=8e-3)
    return encoder


def trained_spotters(encoder: FrameEncoder, steps: int) -> list[Spotter]:
    """An event spotter for each kind of temporal head, which is trained on simulated ball positions alone."""
    torch.manual_seed(2)
    rng = np.random.default_rng(2)
    spotters = [Spotter(Design(head=head)) for head in INCLUDED]
    rallies = (random_rally(rng) for _ in range(min(RALLIES, steps)))
    windows = [simulate_window(rally, rng) for rally in rallies for _ in range(WINDOWS_PER_RALLY)]
    positions, targets = (torch.from_numpy(np.stack(part)) for part in zip(*windows, strict=True))
    for spotter in spotters:
        spotter.trunk = encoder
        _train_head(spotter, positions, targets, steps)
    return spotters


def _train_head(spotter: Spotter, positions: Tensor, targets: Tensor, steps: int) -> None:
    no_appearance = torch.zeros(1, 1, spotter.trunk.feature_count)

    def loss() -> Tensor:
        drawn = torch.randint(len(positions), (BATCH_WINDOWS,))
        batch = positions[drawn]
        batch[::2, :, 0] *= -1
        return event_loss(spotter.head(FrameFeatures(no_appearance, batch)), targets[drawn])

    _minimise(loss, spotter.head, steps, learning_rate=5e-3)


def _minimise(loss: Callable[[], Tensor], module: nn.Module, steps: int, learning_rate: float) -> None:
    optimiser = torch.optim.AdamW(module.parameters(), learning_rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=steps, pct_start=0.1)
    module.train()
    for _ in (bar := trange(steps, desc=type(module).__name__, mininterval=10)):
        optimiser.zero_grad()
        (value := loss()).backward()
        nn.utils.clip_grad_norm_(module.parameters(), 2)
        optimiser.step()
        schedule.step()
        bar.set_postfix(loss=value.item(), refresh=False)
    module.eval()
