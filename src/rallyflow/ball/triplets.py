"""Each new frame of a video at one working size, with two other frames of its segment to compare it with.

Working pixels are those of the frame scaled to the area of 720p, so that a ball has one size in every video.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import cv2
import numpy as np

from rallyflow.progress import progress
from rallyflow.video.reader import Frame, Video
from rallyflow.video.timeline import Timeline

WORKING_AREA = 1280 * 720
"""Pixels that every video is scaled to."""
SIDE_MULTIPLE = 8
"""The working sides are multiples of this, so that they can be halved three times."""
SPACING_S = 0.07
"""Seconds to the compared frames: long enough for a slow ball to leave its place, short enough for little else to."""
MAX_SPACING_FRAMES = 8
"""The most frames that the spacing may span. It bounds memory for high-speed video."""


@dataclass(frozen=True)
class Pyramid:
    """One frame's image pyramid. It is made when it is first looked at, as in dead time most frames never are."""

    source: Frame
    size: tuple[int, int]

    @property
    def frame(self) -> int:
        return self.source.index

    @cached_property
    def images(self) -> dict[int, np.ndarray]:
        """RGB by reduction, the working pixels to a pixel of the image: 1, 2 and 4."""
        image = self.source.subsampled_rgb(self.size)
        half = halve(image)
        return {1: image, 2: half, 4: halve(half)}


@dataclass(frozen=True)
class Neighbour:
    """A frame that another is compared with."""

    pyramid: Pyramid
    motion: np.ndarray
    """(2, 3) from the working pixels of that other frame to the same background in this one."""


@dataclass(frozen=True)
class Triplet:
    current: Pyramid
    neighbours: tuple[Neighbour, ...]
    """Two: one earlier and one later, except near a cut."""


def working_size(video: Video) -> tuple[int, int]:
    """The width and height in working pixels."""
    scale = np.sqrt(WORKING_AREA / (video.width * video.height)) / SIDE_MULTIPLE
    return SIDE_MULTIPLE * round(video.width * scale), SIDE_MULTIPLE * round(video.height * scale)


def working_pixel(video: Video) -> np.ndarray:
    """(2,) the width and height of a working pixel, in the video's own pixels."""
    return np.array([video.width, video.height]) / working_size(video)


def spacing_frames(video: Video) -> int:
    """How many new frames lie from a frame to each of its neighbours."""
    return min(max(round(SPACING_S * video.fps), 1), MAX_SPACING_FRAMES)


def halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def read_triplets(video: Video, timeline: Timeline, threads: int = 1) -> Iterator[Triplet]:
    """A triplet for each frame of the video's span that is no copy. No triplet reaches across a cut."""
    segment_of_row = np.cumsum(timeline.is_cut)
    to_video = np.append(working_pixel(video), 1)
    to_working = to_video / to_video[:, None]

    def neighbour(current: Pyramid, other: Pyramid) -> Neighbour:
        return Neighbour(other, (timeline.motion(current.frame, other.frame) * to_working)[:2])

    pyramids = _read_pyramids(video, timeline, threads)
    for _, segment in groupby(pyramids, lambda pyramid: segment_of_row[pyramid.frame - timeline.first_frame]):
        for current, *others in _with_neighbours(segment, spacing_frames(video)):
            yield Triplet(current, tuple(neighbour(current, other) for other in others))


def _read_pyramids(video: Video, timeline: Timeline, threads: int) -> Iterator[Pyramid]:
    size = working_size(video)
    for frame in progress(video.frames(threads), video.path.name, video.expected_frames):
        row = frame.index - timeline.first_frame
        if not 0 <= row < len(timeline):
            raise ValueError(f"The timeline does not cover frame {frame.index} of {video.path}.")
        if not timeline.is_copy[row]:
            yield Pyramid(frame, size)


def _with_neighbours(segment: Iterable[Pyramid], spacing: int) -> Iterator[list[Pyramid]]:
    """Each frame with its two neighbours, holding no more frames in memory than that needs."""
    window: deque[Pyramid] = deque(maxlen=3 * spacing)
    waiting = 0
    for pyramid in segment:
        window.append(pyramid)
        waiting += 1
        while len(window) == window.maxlen and waiting > spacing:
            yield _pick_three(window, len(window) - waiting, spacing)
            waiting -= 1
    if len(window) >= 3:
        for position in range(len(window) - waiting, len(window)):
            yield _pick_three(window, position, len(window) // 3)


def _pick_three(window: deque[Pyramid], position: int, spacing: int) -> list[Pyramid]:
    """A frame and those before and after it; near an end of the window, two on the side that there is."""
    before = position - spacing if position >= spacing else position + 2 * spacing
    after = position + spacing if position + spacing < len(window) else position - 2 * spacing
    return [window[position], window[before], window[after]]
