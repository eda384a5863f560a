"""Find the ball's candidates in a video, in one streamed pass."""

from pathlib import Path

import cv2
import torch
from tqdm import tqdm

from rallyflow.ball.candidates import collect, judge, merge
from rallyflow.ball.detections import Detections
from rallyflow.ball.network import PACKAGED_WEIGHTS, load_network
from rallyflow.ball.proposals import propose
from rallyflow.ball.settings import DetectionSettings
from rallyflow.ball.views import ViewStream
from rallyflow.errors import InputError
from rallyflow.video.reader import Video


def detect_ball(video: Video, settings: DetectionSettings, threads: int = 1) -> Detections:
    """Everything that may be the ball. The threads decode and filter; the network runs on a GPU if there is one."""
    network = load_network(Path(settings.weights or PACKAGED_WEIGHTS))
    cv2.setNumThreads(threads)
    torch.set_num_threads(1)  # A frame's patches are too few to share out, and sums would depend on the count.
    stream, frames, candidates = ViewStream(video), [], []
    progress = tqdm(video.frames(threads), "Finding the ball", video.expected_frames, unit="frame", mininterval=2)
    for triple in stream.triples(progress):
        proposals = propose(triple, settings.proposals)
        if len(proposals.xy):
            frames.append(triple[0].index)
            candidates.append(merge(judge(network, proposals), proposals.reduction))
    if not stream.times:
        raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
    return collect(video, stream, frames, candidates)
