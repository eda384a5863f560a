"""Run a spotter over a video of any length."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch
from scipy.signal import find_peaks
from tqdm import tqdm

from rallyflow.events.event import Event, Events
from rallyflow.events.systems.spotter.heads import LABELS, Verdicts
from rallyflow.events.systems.spotter.network import Spotter, best_device
from rallyflow.events.systems.spotter.pictures import RATE, Framing, Picture, read_pictures, with_motion
from rallyflow.events.systems.spotter.trunk import CONTEXT, Sight
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

CHUNK = 48
"""Frames whose pixels are held at a time."""
SUPPRESSION_S = 0.15
"""Of two events of one class as close as this, the weaker is dropped."""


@torch.inference_mode()
def spot(spotter: Spotter, video: Video, timeline: Timeline, threshold: float, threads: int = 1) -> Events:
    device, design = best_device(), spotter.design
    spotter.to(device)
    pictures = read_pictures(video, timeline, Framing.of(video, design.frame_size, design.crop), threads)
    stamps, sights = [], []
    for chunk, own in chunks(tqdm(pictures, "Spotting", unit="frame", mininterval=5, delay=5)):
        sight, _ = spotter.trunk(torch.from_numpy(with_motion([picture.image for picture in chunk])).to(device))
        sights.append([part[own].clone() for part in sight])
        stamps += [(picture.frame, picture.time) for picture in chunk[own]]
    if not stamps:
        return Events(video.fps, ())
    scores = event_scores(spotter.head(Sight(*(torch.cat(part)[None] for part in zip(*sights, strict=True)))))
    events = [
        Event(*stamps[row], label, confidence=round(float(column[row]), 3))
        for label, column in zip(LABELS, scores.T, strict=True)
        for row in peaks(column, threshold)
    ]
    return Events(video.fps, tuple(sorted(events, key=lambda event: event.frame)))


def chunks(pictures: Iterable[Picture]) -> Iterator[tuple[list[Picture], slice]]:
    """Runs of pictures that overlap by what the trunk can see across, each with the part that it answers for."""
    stream = iter(pictures)
    chunk, first = list(islice(stream, CHUNK)), 0
    while more := list(islice(stream, CHUNK - 2 * CONTEXT)):
        yield chunk, slice(first, -CONTEXT)
        chunk, first = chunk[-2 * CONTEXT :] + more, CONTEXT
    if chunk:
        yield chunk, slice(first, None)


def event_scores(verdicts: Verdicts) -> np.ndarray:
    """(frames, labels) of one window. A displacement carries a frame's probabilities to the frame that it names."""
    scores = verdicts.logits[0].softmax(dim=-1)[:, 1:].cpu().numpy()
    if verdicts.displacement is None:
        return scores
    named = np.rint(np.arange(len(scores)) + verdicts.displacement[0].cpu().numpy()).astype(int)
    moved = np.zeros_like(scores)
    np.maximum.at(moved, named.clip(0, len(scores) - 1), scores)
    return moved


def peaks(scores: np.ndarray, threshold: float) -> np.ndarray:
    return find_peaks(np.pad(scores, 1), height=threshold, distance=int(SUPPRESSION_S * RATE) + 1)[0] - 1
