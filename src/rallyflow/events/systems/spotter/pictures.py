"""A video as the spotter sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.events.systems.spotter import Crop
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

RATE = 30
"""Frames a second, roughly, that are read: every second one at 50 and 60 fps."""
MOTION_LEVELS = 40
"""Grey levels from which the motion channel saturates, so that a faint ball counts nearly as much as a bright one."""
_MOTION_CODE = np.round(128 + 127 * np.tanh((np.arange(256) - 128) / MOTION_LEVELS)).astype(np.uint8)


@dataclass(frozen=True)
class Picture:
    frame: int
    time: float
    image: np.ndarray


@dataclass(frozen=True)
class Framing:
    """How a video's frames are scaled and cut."""

    scale: float
    size: tuple[int, int]
    """Width and height after scaling."""
    margin: tuple[int, int]
    """Pixels then cut from the left and right, and from the top and bottom."""

    @classmethod
    def of(cls, video: Video, frame_size: int, crop: Crop) -> "Framing":
        scale = frame_size / min(video.width, video.height)
        width, height = round(video.width * scale), round(video.height * scale)
        margin = ((width - frame_size) // 2, (height - frame_size) // 2) if crop == "centre" else (0, 0)
        return cls(scale, (width, height), margin)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """From the video's pixels to a picture's."""
        return x * self.scale - self.margin[0], y * self.scale - self.margin[1]


def sampled_rows(timeline: Timeline) -> np.ndarray:
    """The rows of the timeline that the spotter reads: about RATE a second, less any that show what the last one did.

    Copies are left out, as a ball that stands still looks like a hit. A frame that copies a skipped one is new here.
    """
    stride = max(round(timeline.fps / RATE), 1)
    rows = np.flatnonzero(timeline.frames % stride == 0)
    picture_numbers = np.cumsum(~timeline.is_copy)[rows]
    return rows[np.diff(picture_numbers, prepend=-1) > 0]


def read_pictures(video: Video, timeline: Timeline, framing: Framing, threads: int = 1) -> Iterator[Picture]:
    """The frames that `sampled_rows` names, scaled and cut."""
    rows = sampled_rows(timeline)
    times = dict(zip(timeline.frames[rows].tolist(), timeline.time[rows].tolist(), strict=True))
    (width, height), (left, top) = framing.size, framing.margin
    for frame in video.frames(threads):
        if frame.index in times:
            image = frame.rgb(framing.size)[top : height - top, left : width - left]
            yield Picture(frame.index, times[frame.index], image)


def with_motion(images: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """(frames, height, width, 4) bytes. The fourth channel is how far a pixel is brighter, or darker, than in both
    neighbouring frames. Unlike a difference it shows a ball only where it is now. 128 is no motion.
    """
    grey = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    stack = np.empty((len(grey), *grey[0].shape, 4), np.uint8)
    for index, (before, now, after) in enumerate(zip([grey[0], *grey[:-1]], grey, [*grey[1:], grey[-1]], strict=True)):
        usual = cv2.max(cv2.min(before, after), cv2.min(cv2.max(before, after), now))
        cv2.cvtColor(images[index], cv2.COLOR_RGB2RGBA, stack[index])
        stack[index, ..., 3] = cv2.LUT(cv2.addWeighted(now, 1, usual, -1, 128), _MOTION_CODE)
    return stack
