"""Run the event spotter over a video of any length."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch
from scipy.signal import find_peaks

from rallyflow.device import Device, torch_device
from rallyflow.events.event import Event, Events
from rallyflow.events.systems.spotter.frame_encoder import ENCODER_CONTEXT, FrameFeatures
from rallyflow.events.systems.spotter.heads import LABELS, Predictions
from rallyflow.events.systems.spotter.network import Spotter
from rallyflow.events.systems.spotter.pictures import RATE, Framing, Picture, read_pictures, sampled_rows, with_motion
from rallyflow.progress import progress
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

ENCODER_WINDOW = 48
"""The number of frames whose pixels the spotter holds in memory at a time."""
SUPPRESSION_SECONDS = 0.15
"""Seconds within which the weaker of two events of one class is dropped: non-maximum suppression."""


@torch.inference_mode()
def spot(
    spotter: Spotter, video: Video, timeline: Timeline, threshold: float, threads: int = 1, device: Device = "auto"
) -> Events:
    """A video's bounces and hits by the spotter: the peaks of each class's probability that reach `threshold`."""
    target = torch_device(device)
    spotter.to(target)
    pictures = read_pictures(video, timeline, Framing.of(video, spotter.design), threads)
    pictures = progress(pictures, "Spotting", len(sampled_rows(timeline)))
    stamps: list[tuple[int, float]] = []
    appearances = []
    positions = []
    for window, own in overlapping_windows(pictures):
        images = torch.from_numpy(with_motion([picture.image for picture in window]))
        features, _ = spotter.trunk(images.to(target))
        appearances.append(features.appearance[own].clone())
        positions.append(features.position[own].clone())
        stamps += [(picture.frame, picture.time) for picture in window[own]]
    if not stamps:
        return Events(video.fps, ())

    scores = event_scores(spotter.head(FrameFeatures(torch.cat(appearances)[None], torch.cat(positions)[None])))
    events = [
        Event(*stamps[row], label, confidence=round(float(label_scores[row]), 3))
        for label, label_scores in zip(LABELS, scores.T, strict=True)
        for row in peaks(label_scores, threshold)
    ]
    return Events(video.fps, tuple(sorted(events, key=lambda event: event.frame)))


def overlapping_windows(pictures: Iterable[Picture]) -> Iterator[tuple[list[Picture], slice]]:
    """Overlapping windows of up to ENCODER_WINDOW frames, each with the slice of it whose results are kept.

    Each picture is one window's own, and there has ENCODER_CONTEXT neighbours on both sides, or all that exist.
    """
    stream = iter(pictures)
    window = list(islice(stream, ENCODER_WINDOW))
    first_own = 0
    while more := list(islice(stream, ENCODER_WINDOW - 2 * ENCODER_CONTEXT)):
        yield window, slice(first_own, -ENCODER_CONTEXT)
        window = window[-2 * ENCODER_CONTEXT :] + more
        first_own = ENCODER_CONTEXT
    if window:
        yield window, slice(first_own, None)


def event_scores(predictions: Predictions) -> np.ndarray:
    """(frames, LABELS) each frame's probability of a bounce and a hit, moved by any predicted displacement."""
    scores = predictions.logits[0].softmax(dim=-1)[:, 1:].cpu().numpy()
    if predictions.displacement is None:
        return scores
    target_rows = np.rint(np.arange(len(scores)) + predictions.displacement[0].cpu().numpy()).astype(int)
    moved = np.zeros_like(scores)
    np.maximum.at(moved, target_rows.clip(0, len(scores) - 1), scores)
    return moved


def peaks(scores: np.ndarray, threshold: float) -> np.ndarray:
    """The frames at which an event class's probability peaks above `threshold`, which may be the first or the last."""
    rows, _ = find_peaks(np.pad(scores, 1), height=threshold, distance=int(SUPPRESSION_SECONDS * RATE) + 1)
    return rows - 1
