"""Tell, frame by frame, a new picture from a copy of the last one and from a cut."""

from collections import deque
from enum import Enum

import cv2
import numpy as np

DETAIL_AREA = 320 * 180
"""Pixels of the image in which copies are sought: enough to show a ball, few enough to average out coding noise."""
LAYOUT_SIZE = (32, 18)
"""The thumbnail in which cuts are sought. It barely changes under a pan or a player's stride."""
STILL_PEAK, COPY_PEAK, COPY_SHARE = 3, 24, 0.2
"""A copy's largest change in grey levels is under the first, or under the second and that share of recent frames'."""
CUT_CHANGE, CUT_JUMP = 12.0, 3.0
"""At a cut the thumbnail's mean change is over that many grey levels, and that many times the recent frames'."""
RECENT_FRAMES = 3


class Change(Enum):
    MOTION = "motion"
    REPEAT = "repeat"
    """Nothing moved: padding to a higher rate, a stalled recording, or a still scene."""
    CUT = "cut"


class ShotDetector:
    """Feed it every frame in order, as RGB of one size. The first frame counts as motion."""

    def __init__(self) -> None:
        self._last: tuple[np.ndarray, np.ndarray] | None = None
        self._peaks: deque[float] = deque([0.0], RECENT_FRAMES)
        self._changes: deque[float] = deque([0.0], RECENT_FRAMES)

    def update(self, image: np.ndarray) -> Change:
        scale = np.sqrt(DETAIL_AREA / (image.shape[0] * image.shape[1]))
        detail = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 0.9 else image
        layout = cv2.resize(detail, LAYOUT_SIZE, interpolation=cv2.INTER_AREA)
        change = Change.MOTION
        if self._last is not None:
            if self._is_copy(cv2.norm(detail, self._last[0], cv2.NORM_INF)):
                return Change.REPEAT
            if self._is_cut(cv2.norm(layout, self._last[1], cv2.NORM_L1) / layout.size):
                change = Change.CUT
        self._last = detail, layout
        return change

    def _is_copy(self, peak: float) -> bool:
        copy = peak <= max(STILL_PEAK, min(COPY_PEAK, COPY_SHARE * max(self._peaks)))
        self._peaks.append(peak)
        return copy

    def _is_cut(self, change: float) -> bool:
        cut = change > max(CUT_CHANGE, CUT_JUMP * float(np.median(self._changes)))
        self._changes.append(change)
        return cut
