"""Train a spotter, from its pixels to its classes, on annotated clips."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from rallyflow.device import Device, torch_device
from rallyflow.events.systems.spotter.dataset import TrainingClip, TrainingWindow
from rallyflow.events.systems.spotter.frame_encoder import FrameFeatures
from rallyflow.events.systems.spotter.losses import attention_loss, event_loss
from rallyflow.events.systems.spotter.network import Spotter
from rallyflow.progress import progress

SAVE_EVERY_SECONDS = 20.0
"""Seconds between two saves of the spotter's training state: the most work that a killed job loses."""
WARM_UP_SHARE = 0.1
"""The share of the training steps over which the learning rate warms up. It then falls as a cosine."""
MAX_GRADIENT_NORM = 1.0
"""The norm to which gradients are clipped. A step has one window, and an odd one must not undo the pretraining."""


def train(
    spotter: Spotter,
    clips: Sequence[TrainingClip],
    steps: int,
    learning_rate: float,
    seed: int,
    resume: Path | None = None,
    device: Device = "auto",
) -> None:
    """Train an event spotter in place. Batch norm statistics are frozen: a step's frames are too much alike.

    The state is saved to `resume` now and then, and a run that finds it goes on from there to the same weights. The
    caller gives each training a path of its own, and removes it.
    """
    target = torch_device(device)
    spotter.to(target).head.train()
    optimiser = torch.optim.AdamW(spotter.parameters(), learning_rate)
    done = _restore_state(resume, spotter, optimiser) if resume and resume.exists() else 0
    lengths = np.array([len(clip) for clip in clips])
    saved_at = time.monotonic()
    for step in progress(range(done, steps), "Training", steps - done, "step", share=(done / max(steps, 1), 1.0)):
        rng = np.random.default_rng([seed, step])
        window = clips[rng.choice(len(clips), p=lengths / lengths.sum())].sample_window(rng)
        optimiser.param_groups[0]["lr"] = learning_rate * _learning_rate_share((step + 0.5) / steps)
        optimiser.zero_grad()
        _loss(spotter, window, target).backward()
        nn.utils.clip_grad_norm_(spotter.parameters(), MAX_GRADIENT_NORM)
        optimiser.step()
        if resume and time.monotonic() - saved_at >= SAVE_EVERY_SECONDS:
            _save_state(resume, spotter, optimiser, step + 1)
            saved_at = time.monotonic()
    spotter.eval()


def _loss(spotter: Spotter, window: TrainingWindow, device: torch.device) -> Tensor:
    images, targets, ball_xy = (torch.from_numpy(array).to(device) for array in window)
    features, attention = spotter.trunk(images)
    predictions = spotter.head(FrameFeatures(features.appearance[None], features.position[None]))
    return event_loss(predictions, targets[None]) + attention_loss(attention, ball_xy)


def _learning_rate_share(elapsed_share: float) -> float:
    return min(elapsed_share / WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * elapsed_share)) / 2


def _save_state(path: Path, spotter: Spotter, optimiser: torch.optim.Optimizer, done: int) -> None:
    draft = path.with_suffix(".part")
    torch.save({"weights": spotter.state_dict(), "optimiser": optimiser.state_dict(), "done": done}, draft)
    draft.replace(path)


def _restore_state(path: Path, spotter: Spotter, optimiser: torch.optim.Optimizer) -> int:
    """Load a saved training state into the spotter and the optimiser, and return the number of steps that were done."""
    state = torch.load(path, map_location="cpu", weights_only=True)
    spotter.load_state_dict(state["weights"])
    optimiser.load_state_dict(state["optimiser"])
    return state["done"]
