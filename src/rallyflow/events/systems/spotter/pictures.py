"""A video as the spotter sees it: about 30 scaled frames a second, each with a channel that shows motion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from rallyflow.events.systems.spotter import Design
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

RATE = 30
"""The frame rate, roughly, at which the spotter reads a video: every second frame at 50 and 60 fps."""
NO_MOTION = 128
"""The value of the spotter's motion channel where a pixel is the same as in the neighbouring frames."""
MOTION_LEVELS = 40
"""Grey levels of change from which the spotter's motion channel saturates, so that a faint ball counts too."""
_MOTION_CURVE = np.round(NO_MOTION + 127 * np.tanh((np.arange(256) - NO_MOTION) / MOTION_LEVELS)).astype(np.uint8)


@dataclass(frozen=True)
class Picture:
    frame: int
    time: float
    image: np.ndarray
    """(height, width, 3) the scaled and cropped frame, as RGB bytes."""


@dataclass(frozen=True)
class Framing:
    """How a video's frames are scaled and cropped for the event spotter."""

    scale: float
    size: tuple[int, int]
    """A frame's width and height in pixels after scaling."""
    margin: tuple[int, int]
    """Pixels cropped from a scaled frame: from each of its left and right, and from each of its top and bottom."""

    @classmethod
    def of(cls, video: Video, design: Design) -> Self:
        side = design.frame_size
        scale = side / min(video.width, video.height)
        width = round(video.width * scale)
        height = round(video.height * scale)
        margin = ((width - side) // 2, (height - side) // 2) if design.crop == "centre" else (0, 0)
        return cls(scale, (width, height), margin)

    def to_picture(self, x: float, y: float) -> np.ndarray:
        """(2,) a point in the pixels of the spotter's picture, from the video's own."""
        return np.array([x, y]) * self.scale - self.margin

    def crop(self, scaled: np.ndarray) -> np.ndarray:
        width, height = self.size
        left, top = self.margin
        return scaled[top : height - top, left : width - left]


def sampled_rows(timeline: Timeline) -> np.ndarray:
    """The timeline's rows that the spotter reads: about RATE a second, without duplicate frames.

    Copies are left out, as a ball that stands still looks like a hit. A frame that copies a skipped one is new here.
    """
    stride = max(round(timeline.fps / RATE), 1)
    rows = np.flatnonzero(timeline.frames % stride == 0)
    picture_numbers = np.cumsum(~timeline.is_copy)[rows]
    return rows[np.diff(picture_numbers, prepend=-1) > 0]


def read_pictures(video: Video, timeline: Timeline, framing: Framing, threads: int = 1) -> Iterator[Picture]:
    """Decode the frames of a video that the spotter reads, scaled and cropped."""
    rows = sampled_rows(timeline)
    times = dict(zip(timeline.frames[rows].tolist(), timeline.time[rows].tolist(), strict=True))
    for frame in video.frames(threads):
        if frame.index in times:
            yield Picture(frame.index, times[frame.index], framing.crop(frame.rgb(framing.size)))


def with_motion(images: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """(frames, height, width, 4) bytes: consecutive RGB images, and a channel of motion.

    That is a pixel's difference from its median over three frames. Unlike the difference of two frames, it shows a ball
    only where it is now.
    """
    grey = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    padded = [grey[0], *grey, grey[-1]]
    stack = np.empty((len(grey), *grey[0].shape, 4), np.uint8)
    for index, image in enumerate(images):
        before, now, after = padded[index : index + 3]
        median = cv2.max(cv2.min(before, after), cv2.min(cv2.max(before, after), now))
        cv2.cvtColor(image, cv2.COLOR_RGB2RGBA, stack[index])
        stack[index, ..., 3] = cv2.LUT(cv2.addWeighted(now, 1, median, -1, NO_MOTION), _MOTION_CURVE)
    return stack
