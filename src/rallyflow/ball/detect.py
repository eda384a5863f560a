"""Find the ball's candidates in a video, in one streamed pass."""

from pathlib import Path

import cv2
import torch

from rallyflow.ball.detections import Detections
from rallyflow.ball.network import PACKAGED_WEIGHTS, fold_batch_norms, load_network
from rallyflow.ball.search import BallSearch
from rallyflow.ball.settings import DetectionSettings
from rallyflow.device import Device
from rallyflow.errors import InputError
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline


def detect_ball(
    video: Video, timeline: Timeline, settings: DetectionSettings, threads: int = 1, device: Device = "auto"
) -> Detections:
    """Everything that may be the ball. The threads decode and filter; the network runs on a GPU if there is one."""
    network = fold_batch_norms(load_network(Path(settings.weights or PACKAGED_WEIGHTS)))
    search = BallSearch(video, network, settings.proposals)
    cv2.setNumThreads(threads)
    torch.set_num_threads(1)  # A frame's patches are too few to share out, and sums would depend on the count.
    for _ in search.looks(threads):
        pass
    if not search.stream.times:
        raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
    return search.detections()
