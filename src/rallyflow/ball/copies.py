"""Frames that only repeat the picture before, as when 25 fps is padded to 30."""

import numpy as np

PADDING_PERIOD = 5
"""New pictures from one copy to the next in 25 fps padded to 30."""
LARGEST_SHIFT = 0.4
"""Frames by which that padding shows a picture early or late."""
LONGEST_COPY = 0.15
"""Seconds. A picture that stands for longer is a still scene or a freeze, with no ball in play."""


def capture_times(time: np.ndarray, is_new: np.ndarray, fps: float) -> np.ndarray:
    """When each picture was taken. Padding with copies shows evenly taken pictures at uneven times."""
    copies = np.cumsum(~is_new)[is_new]
    padded = np.pad(copies, PADDING_PERIOD // 2, mode="edge")
    steady = np.convolve(padded, np.ones(PADDING_PERIOD) / PADDING_PERIOD, mode="valid")
    room = np.minimum(np.diff(time, prepend=time[0] - 1 / fps), np.diff(time, append=time[-1] + 1 / fps))
    taken = time.copy()
    taken[is_new] += (steady - copies).clip(-LARGEST_SHIFT, LARGEST_SHIFT) * room[is_new]
    return taken


def shown_rows(time: np.ndarray, is_new: np.ndarray) -> np.ndarray:
    """The row whose ball each row shows: a copy shows its original's, until the stillness has lasted too long."""
    rows = np.arange(len(time))
    original = np.maximum.accumulate(np.where(is_new, rows, 0))
    return np.where(time - time[original] <= LONGEST_COPY, original, rows)
