"""Cut a video into overlapping windows of numbered pictures, for the vision-language model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from rallyflow.events.systems.vlm import Vlm
from rallyflow.video.reader import Video

RATE = 12
"""Pictures a second, roughly, that the vision-language model is shown, as in the event benchmark's paper."""
JPEG_QUALITY = 85
"""The JPEG quality, of 100, that keeps a request of 50 pictures to a few megabytes with the ball still visible."""


@dataclass(frozen=True)
class Picture:
    number: int
    """The number that is burnt into the picture's corner. Consecutive pictures have consecutive numbers."""
    frame: int
    time: float
    jpeg: bytes


Window = list[Picture]


def read_windows(video: Video, settings: Vlm) -> Iterator[Window]:
    pictures = _pictures(video, settings.frame_width)
    advance = _advance(settings)
    window = list(islice(pictures, settings.window_frames))
    while window:
        yield window
        more = list(islice(pictures, advance))
        window = window[advance:] + more if more else []


def expected_windows(video: Video, settings: Vlm) -> int:
    """The estimated number of requests that a video needs of the vision-language model, without decoding it."""
    beyond_first = math.ceil(video.expected_frames / _stride(video)) - settings.window_frames
    return 1 + max(math.ceil(beyond_first / _advance(settings)), 0)


def _stride(video: Video) -> int:
    """Video frames from one picture that the model is shown to the next: 2 at 25 and 30 fps, 4 at 50 and 5 at 60."""
    return max(round(video.fps / RATE - 0.1), 1)


def _advance(settings: Vlm) -> int:
    """The number of pictures from the start of one request's window to the next's: 38, for windows of 50."""
    return settings.window_frames - settings.window_frames // 4


def _pictures(video: Video, longer_side: int) -> Iterator[Picture]:
    scale = min(longer_side / max(video.width, video.height), 1)
    size = (round(video.width * scale), round(video.height * scale))
    for number, frame in enumerate(islice(video.frames(), 0, None, _stride(video))):
        image = cv2.cvtColor(frame.rgb(size), cv2.COLOR_RGB2BGR)
        _burn_in(image, str(number))
        _, jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
        yield Picture(number, frame.index, frame.time, jpeg.tobytes())


def _burn_in(image: np.ndarray, text: str) -> None:
    """Write text into a picture, white on black in the top left corner, where the ball seldom is."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = max(max(image.shape) / 800, 0.5)
    thickness = 2
    pad = 4
    (width, height), _ = cv2.getTextSize(text, font, scale, thickness)
    image[: height + 2 * pad, : width + 2 * pad] = 0
    cv2.putText(image, text, (pad, height + pad), font, scale, (255, 255, 255), thickness, cv2.LINE_AA)
