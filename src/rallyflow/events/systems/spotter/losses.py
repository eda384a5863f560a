"""The spotter's losses: which frames hold an event, and, where that is known, where the ball is."""

import torch
from torch import Tensor
from torch.nn import functional

from rallyflow.events.systems.spotter.frame_encoder import AttentionMap
from rallyflow.events.systems.spotter.heads import Predictions

EVENT_WEIGHT = 3.0
"""The weight of an event's frames in the spotter's loss, against the far more numerous others."""
DISPLACEMENT_RADIUS = 2
"""Frames from an event within which a head that gives a displacement learns that event's class."""
OFFSET_WEIGHT = 2.0
"""The weight in the spotter's loss of the ball's offset within a cell, against the choice of the cell."""


def event_loss(predictions: Predictions, targets: Tensor) -> Tensor:
    """The spotter's cross-entropy loss, in which an event's neighbouring frames count as that event in part.

    `targets` is (windows, frames, 2), as `frame_targets` gives them.
    """
    classes = targets[..., 0].long()
    distance = targets[..., 1]
    is_near = distance.abs() <= DISPLACEMENT_RADIUS
    event_share = torch.exp(-0.5 * distance**2) if predictions.displacement is None else is_near.float()
    log_probabilities = predictions.logits.log_softmax(dim=-1)
    log_event = log_probabilities.gather(-1, classes[..., None])[..., 0]
    log_background = log_probabilities[..., 0]
    loss = -(EVENT_WEIGHT * event_share * log_event + (1 - event_share) * log_background).mean()
    if predictions.displacement is None:
        return loss
    return loss + (is_near * functional.smooth_l1_loss(predictions.displacement, distance, reduction="none")).mean()


def attention_loss(attention: AttentionMap, ball_xy: Tensor) -> Tensor:
    """The spotter's loss on the ball's place: cross-entropy over the attention's cells, plus their offsets' error.

    `ball_xy` is (frames, 2) pixels: NaN where it is not known, and outside the picture for no ball.
    """
    is_known = ball_xy.isfinite().all(dim=1)
    true_offsets = (ball_xy[is_known, None] - attention.centres) / attention.cell_size
    cell_shares = (1 - true_offsets.abs()).clamp(min=0).prod(dim=-1)
    target = torch.column_stack([cell_shares, 1 - cell_shares.sum(dim=1)])
    offset_errors = (attention.offsets[is_known] - true_offsets).abs().sum(dim=-1)
    cross_entropy = -(target * attention.logits[is_known].log_softmax(dim=1)).sum()
    return (OFFSET_WEIGHT * (cell_shares * offset_errors).sum() + cross_entropy) / len(ball_xy)
