"""Each new frame of a video, with two other frames of its segment to compare it with.

Working pixels are those of the frame scaled to the area of 720p, so that a ball has one size in every video. A view's
small picture has half as many along each side.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from rallyflow.video.measure import View, small_size
from rallyflow.video.reader import Video

SPACING_S = 0.07
"""Seconds from a frame to the two that it is differenced with: enough for a slow ball to move, but little else."""
MAX_SPACING_FRAMES = 8
"""The most frames from a frame to those that it is compared with. It bounds memory for high-speed video."""


@dataclass(frozen=True)
class Triplet:
    views: tuple[View, View, View]
    """The current frame and its two neighbours, downscaled: one earlier and one later, except near a cut."""
    pixel: np.ndarray
    """(2,) the width and height of a pixel of the frame scaled to 720p, in the video's own pixels."""

    @property
    def current(self) -> View:
        return self.views[0]

    @cached_property
    def motions(self) -> np.ndarray:
        """(3, 2, 3) the camera's motion: affine maps from the current frame's 720p pixels to each of the three's."""
        to_first, to_video = np.array([view.to_first for view in self.views]), np.append(self.pixel, 1)
        return (np.linalg.solve(to_first, to_first[0]) * to_video / to_video[:, None])[:, :2]


def working_size(video: Video) -> tuple[int, int]:
    """A video's width and height in working pixels: scaled to the area of 720p."""
    width, height = small_size(video)
    return 2 * width, 2 * height


def working_pixel(video: Video) -> np.ndarray:
    """(2,) the width and height of a pixel of the frame scaled to 720p, in the video's own pixels."""
    return np.array([video.width, video.height]) / working_size(video)


def spacing_frames(video: Video) -> int:
    """The number of frames from a frame to each of the two that it is compared with to find motion."""
    return min(max(round(SPACING_S * video.fps), 1), MAX_SPACING_FRAMES)


def triplets_of(views: Iterable[View], video: Video) -> Iterator[Triplet]:
    """Each frame with the two neighbouring frames that it is compared with to find motion, never across a cut."""
    pixel = working_pixel(video)
    for _, segment in groupby(views, lambda view: view.segment):
        for three in _with_neighbours(segment, spacing_frames(video)):
            yield Triplet(three, pixel)


def _with_neighbours(segment: Iterable[View], spacing: int) -> Iterator[tuple[View, View, View]]:
    """Each frame between two cuts with its two neighbours, holding no more frames in memory than that needs."""
    window: deque[View] = deque(maxlen=3 * spacing)
    waiting = 0
    for view in segment:
        window.append(view)
        waiting += 1
        while len(window) == window.maxlen and waiting > spacing:
            yield _pick_three(window, len(window) - waiting, spacing)
            waiting -= 1
    if len(window) >= 3:
        for position in range(len(window) - waiting, len(window)):
            yield _pick_three(window, position, len(window) // 3)


def _pick_three(window: Sequence[View], position: int, spacing: int) -> tuple[View, View, View]:
    """A frame and one before and after it; near an end of the window, two on the side that there is.

    Where frames were passed over, fewer views span the same time.
    """
    frames_per_view = (window[-1].frame.index - window[0].frame.index) / (len(window) - 1)
    spacing = max(round(spacing / frames_per_view), 1)
    before = position - spacing if position >= spacing else position + 2 * spacing
    after = position + spacing if position + spacing < len(window) else position - 2 * spacing
    return window[position], window[before], window[after]
