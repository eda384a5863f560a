"""Each new picture of a video at one working size, with two other moments of the same shot to compare it with."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import cv2
import numpy as np

from rallyflow.video.camera_motion import camera_motion, find_corners
from rallyflow.video.cuts import Change, ShotDetector
from rallyflow.video.reader import Frame, Video

WORKING_AREA = 1280 * 720
"""Pixels that every video is scaled to, so that a ball has the same size whatever the resolution."""
SPACING = 0.07
"""Seconds to the compared frames: long enough for a slow ball to leave its place, short enough for little else to."""
MAX_STEP = 8
"""The most frames that the spacing may span. It bounds memory for high-speed video."""
CORNER_LIFE = 10
"""Frames for which the same corners serve to measure the camera's motion."""


def _zoom(factor: float) -> np.ndarray:
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


_ZOOMS = {reduction: (_zoom(4 / reduction)[:2], _zoom(reduction / 4)) for reduction in (1, 2, 4)}
"""From the pixels of the image reduced by 4 to those of each reduction, and back."""


@dataclass(frozen=True)
class View:
    index: int
    shot: int
    images: dict[int, np.ndarray]
    """RGB by the factor of reduction: 1, 2 and 4."""
    grey: np.ndarray
    """Reduced by 4."""
    corners: np.ndarray
    motions: dict[int, np.ndarray] = field(default_factory=dict)
    """The camera motions measured so far, by the other view's index."""

    def motion_to(self, other: "View", reduction: int) -> np.ndarray:
        """The 2x3 map from this view's pixels to the other's, in the images of that reduction."""
        if other.index not in self.motions:
            self.motions[other.index] = camera_motion(self.grey, other.grey, self.corners)
            other.motions[self.index] = np.linalg.inv(self.motions[other.index])
        enlarge, shrink = _ZOOMS[reduction]
        return enlarge @ self.motions[other.index] @ shrink


Triple = tuple[View, View, View]
"""A view, and the two that it is compared with."""


class ViewStream:
    """Turns frames into triples, and notes the times, cuts and repeats that it meets on the way."""

    def __init__(self, video: Video) -> None:
        size = np.array([video.width, video.height])
        width, height = 8 * np.round(size * np.sqrt(WORKING_AREA / size.prod()) / 8).astype(int)
        self.size = int(width), int(height)
        self.to_video = size / self.size
        """The video's pixels per working pixel, in x and y."""
        self.step = int(np.clip(round(SPACING * video.fps), 1, MAX_STEP))
        self.first_frame = 0
        self.times: list[float] = []
        self.cuts: list[int] = []
        self.repeats: list[int] = []

    def triples(self, frames: Iterable[Frame]) -> Iterator[Triple]:
        for _, shot in groupby(self._views(frames), lambda view: view.shot):
            yield from _compare(shot, self.step)

    def _views(self, frames: Iterable[Frame]) -> Iterator[View]:
        shots, corners_at = ShotDetector(), -CORNER_LIFE
        for frame in frames:
            self.first_frame = frame.index - len(self.times)
            self.times.append(frame.time)
            images = {1: frame.rgb(self.size)}
            images[2] = halve(images[1])
            images[4] = halve(images[2])
            change = shots.update(images[4])
            if change is Change.REPEAT:
                self.repeats.append(frame.index)
                continue
            if change is Change.CUT:
                self.cuts.append(frame.index)
            grey = cv2.cvtColor(images[4], cv2.COLOR_RGB2GRAY)
            if change is Change.CUT or frame.index >= corners_at + CORNER_LIFE:
                corners, corners_at = find_corners(grey), frame.index
            yield View(frame.index, len(self.cuts), images, grey, corners)


def halve(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _compare(shot: Iterable[View], step: int) -> Iterator[Triple]:
    """Each view with those a step before and after it; near a shot's ends, with two on the side that there is."""
    window: deque[View] = deque(maxlen=3 * step)
    waiting = 0
    for view in shot:
        window.append(view)
        waiting += 1
        while len(window) == window.maxlen and waiting > step:
            yield _triple(window, len(window) - waiting, step)
            waiting -= 1
    if len(window) >= 3:
        for position in range(len(window) - waiting, len(window)):
            yield _triple(window, position, len(window) // 3)


def _triple(window: deque[View], position: int, step: int) -> Triple:
    before = position - step if position >= step else position + 2 * step
    after = position + step if position + step < len(window) else position - 2 * step
    return window[position], window[before], window[after]
