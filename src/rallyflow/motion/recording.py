"""Points over time as a file holds them, before anything is known about the body."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError

RATES = (5.0, 2000.0)
"""Frames per second. Slower cannot show a step; faster is a rate in the wrong unit."""
RATE_TOLERANCE = 0.01
"""A declared rate may differ from the file's by this share, as 30 does from 29.97."""
MIN_DURATION = 0.2
"""Seconds."""
MAX_HOURS = 12


@dataclass(frozen=True)
class Recording:
    """Every field but the first two is what the file itself says, if it does."""

    path: Path
    points: np.ndarray
    """(frames, points, 3), NaN where missing."""
    names: tuple[str, ...] | None = None
    fps: float | None = None
    units: float | None = None
    """Metres per unit."""
    up: str | None = None
    first_frame: int = 0
    """Frames before this one are no part of the motion."""
    is_ours: bool = False
    """Whether rallyflow wrote the file, so that `names` are our own joints."""


def frame_rate(path: Path, stored: float | None, declared: float | None) -> float:
    """The rate that the file states, or else the sheet."""
    fps = declared if stored is None else stored
    if fps is None:
        raise InputError(f"{path}: does not say its frame rate. Set fps.")
    if not RATES[0] <= fps <= RATES[1]:
        raise InputError(
            f"{path}: a rate of {fps:g} frames per second is outside {RATES[0]:g} to {RATES[1]:g}. "
            "Give fps in frames per second, and times in seconds."
        )
    if declared is not None and abs(declared - fps) > RATE_TOLERANCE * fps:
        raise InputError(f"{path}: runs at {fps:.5g} frames per second, but fps is {declared:g}. Leave fps empty.")
    return fps


def frames_between(path: Path, frames: int, fps: float, start: float | None, end: float | None) -> range:
    """The frames from `start` up to but not including `end`, in seconds from the first frame."""
    first = max(0, int(np.ceil(round((start or 0) * fps, 6))))
    stop = frames if end is None else min(frames, int(np.ceil(round(end * fps, 6))))
    if stop - first < max(2, MIN_DURATION * fps):
        cure = "Give a longer motion." if start is None and end is None else "Set start and end within it."
        raise InputError(
            f"{path}: lasts {frames / fps:.2f} s, of which {max(0, stop - first) / fps:.2f} s would be used; "
            f"a motion needs {MIN_DURATION} s or more. {cure}"
        )
    if (hours := (stop - first) / fps / 3600) > MAX_HOURS:
        raise InputError(
            f"{path}: lasts {hours:.1f} hours, and the limit is {MAX_HOURS}. Check fps, or set start and end."
        )
    return range(first, stop)
