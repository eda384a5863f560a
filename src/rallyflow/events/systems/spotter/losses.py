"""What the spotter is taught: which frames hold an event, and, where that is known, where to look."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rallyflow.events.event import Label
from rallyflow.events.systems.spotter.heads import LABELS, Verdicts
from rallyflow.events.systems.spotter.trunk import Attention

UNTAUGHT_TAGS = ("dead", "offscreen", "toss")
"""Events that are no part of a rally, or cannot be seen. They count as no event."""
EVENT_WEIGHT = 3.0
"""Of an event's frames against the far more numerous others."""
REACH = 2
"""Frames. A head that gives a displacement is taught an event's class this far from it."""


def frame_targets(times: np.ndarray, events: Iterable[tuple[float, Label]]) -> np.ndarray:
    """(frames, 2): for each frame, the class of the nearest event and the frames from here to there."""
    targets = np.full((len(times), 2), (0, len(times) + REACH), np.float32)
    frames = np.arange(len(times))
    for time, label in events:
        if times[0] <= time <= times[-1]:
            distance = np.interp(time, times, frames) - frames
            nearer = np.abs(distance) < np.abs(targets[:, 1])
            targets[nearer, 0], targets[nearer, 1] = 1 + LABELS.index(label), distance[nearer]
    return targets


def event_loss(verdicts: Verdicts, targets: Tensor) -> Tensor:
    """Cross-entropy, in which an event's neighbours count as that event in part: annotators differ by a frame."""
    classes, distance = targets[..., 0].long(), targets[..., 1]
    near = distance.abs() <= REACH
    share = torch.exp(-0.5 * distance**2) if verdicts.displacement is None else near.float()
    log_p = verdicts.logits.log_softmax(dim=-1)
    loss = -(EVENT_WEIGHT * share * log_p.gather(-1, classes[..., None])[..., 0] + (1 - share) * log_p[..., 0]).mean()
    if verdicts.displacement is None:
        return loss
    return loss + (near * functional.smooth_l1_loss(verdicts.displacement, distance, reduction="none")).mean()


def attention_loss(attention: Attention, places: Tensor) -> Tensor:
    """`places` is (frames, 2) pixels of the ball: NaN where it is not known, and outside the picture for no ball."""
    known = places.isfinite().all(dim=1)
    offsets = (places[known, None] - attention.centres) / attention.cell
    shares = (1 - offsets.abs()).clamp(min=0).prod(dim=-1)
    wanted = torch.column_stack([shares, 1 - shares.sum(dim=1)])
    misses = (attention.offsets[known] - offsets).abs().sum(dim=-1)
    total = 2 * (shares * misses).sum() - (wanted * attention.logits[known].log_softmax(dim=1)).sum()
    return total / len(places)
