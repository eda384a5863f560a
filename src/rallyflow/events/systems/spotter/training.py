"""Train a spotter, from its pixels to its classes, on annotated clips."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from rallyflow.events.systems.spotter.lessons import Lesson
from rallyflow.events.systems.spotter.losses import attention_loss, event_loss
from rallyflow.events.systems.spotter.network import Spotter, best_device
from rallyflow.events.systems.spotter.trunk import Sight

SAVE_EVERY_S = 20.0
WARM_UP = 0.1
"""The share of the steps over which the learning rate rises."""
LONGEST_GRADIENT = 1.0


def train(
    spotter: Spotter, lessons: Sequence[Lesson], steps: int, learning_rate: float, seed: int, resume: Path | None = None
) -> None:
    """Train in place. The state is kept in `resume` until the end, so that a run that was stopped goes on from there
    to the same weights. Batch statistics stay as they are: a step's frames are too much alike to give new ones.
    """
    device = best_device()
    spotter.to(device).head.train()
    optimiser = torch.optim.AdamW(spotter.parameters(), learning_rate)
    done = _restore(resume, spotter, optimiser) if resume and resume.exists() else 0
    lengths, saved_at = np.array([len(lesson.images) for lesson in lessons]), time.monotonic()
    for step in (progress := tqdm(range(done, steps), "Training", steps, initial=done, unit="step", mininterval=5)):
        rng = np.random.default_rng([seed, step])
        window = lessons[rng.choice(len(lessons), p=lengths / lengths.sum())].window(rng)
        optimiser.param_groups[0]["lr"] = learning_rate * _schedule((step + 0.5) / steps)
        optimiser.zero_grad()
        (loss := _loss(spotter, *(torch.from_numpy(part).to(device) for part in window))).backward()
        nn.utils.clip_grad_norm_(spotter.parameters(), LONGEST_GRADIENT)
        optimiser.step()
        progress.set_postfix(loss=loss.item(), refresh=False)
        if resume and time.monotonic() - saved_at >= SAVE_EVERY_S:
            _save(resume, spotter, optimiser, step + 1)
            saved_at = time.monotonic()
    spotter.eval()
    if resume:
        resume.unlink(missing_ok=True)


def _loss(spotter: Spotter, pictures: Tensor, targets: Tensor, places: Tensor) -> Tensor:
    sight, attention = spotter.trunk(pictures)
    verdicts = spotter.head(Sight(sight.features[None], sight.gaze[None]))
    return event_loss(verdicts, targets[None]) + attention_loss(attention, places)


def _schedule(elapsed: float) -> float:
    return min(elapsed / WARM_UP, 1) * (1 + math.cos(math.pi * elapsed)) / 2


def _save(path: Path, spotter: Spotter, optimiser: torch.optim.Optimizer, done: int) -> None:
    draft = path.with_suffix(".part")
    torch.save({"weights": spotter.state_dict(), "optimiser": optimiser.state_dict(), "done": done}, draft)
    draft.replace(path)


def _restore(path: Path, spotter: Spotter, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(path, map_location="cpu", weights_only=True)
    spotter.load_state_dict(state["weights"])
    optimiser.load_state_dict(state["optimiser"])
    return state["done"]
