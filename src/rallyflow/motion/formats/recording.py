"""A motion file's raw markers or joints, before any skeleton is known, and the checks of its frame rate and times."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.motion.motion import Capture

MIN_FPS = 5.0
"""The lowest frame rate of a motion. A slower one cannot show a step."""
MAX_FPS = 2000.0
"""The highest frame rate of a motion. A faster one is in the wrong unit."""
RATE_TOLERANCE = 0.01
"""The share by which a sheet's frame rate may differ from its motion file's, as 30 does from 29.97."""
MIN_DURATION_S = 0.2
"""The shortest motion that is accepted, in seconds: five frames at the simulation's rate."""
MAX_HOURS = 12
"""The longest motion that is accepted, in hours; the same as for a video."""
MAX_FRAMES_PER_ROW = 10
"""The most frames that a joint table may span for each row. Sparser rows hold no motion, and would fill the memory."""
MAX_DRIFT_FRAMES = 0.25
"""The largest deviation in frames of a table's times from a steady rate that is rounding. More is resampled."""
MAX_COORDINATE = 1e12
"""The largest coordinate accepted in a motion file, in any unit. Map coordinates in mm reach 1e10."""


@dataclass(frozen=True)
class Recording:
    """A motion file's raw markers or joints over time, with what it states of their names, rate, unit and axes."""

    path: Path
    points: np.ndarray
    """(frames, points, 3) the points' positions in the file's unit; NaN where missing."""
    names: tuple[str, ...] | None = None
    fps: float | None = None
    units: float | None = None
    """The metres in the file's unit of length, if it states one."""
    up: str | None = None
    first_frame: int = 0
    """The index of a recording's first frame of real motion. Earlier ones, such as a rest pose, are left out."""
    is_ours: bool = False
    """Whether a recording's points already have rallyflow's joint names, as in a file that it wrote."""
    is_rig: bool = False
    """Whether a recording's points are surely a skeleton's joints, as in BVH, and so no skin markers."""
    usual_fps: float | None = None
    """The usual frame rate of a motion file's format, used if neither the file nor the sheet states one."""
    usual_up: str | None = None
    """The usual up axis of a motion file's format. It decides only for a body that does not stand."""
    start_s: float = 0.0
    """The time in seconds of a recording's frame 0, on its file's own clock."""
    start_frame: int = 0
    """The number that a motion file gives its first frame, where it counts frames and gives no times."""
    frame_time: tuple[float, float] | None = None
    """The least and the greatest seconds between frames that a BVH file's rounded frame time could mean."""
    mass: float | None = None
    """The person's mass in kilograms, if the file states it."""
    prompt: str | None = None
    """The text from which a model generated the motion."""
    capture: Capture = Capture.UNKNOWN
    assumed: tuple[str, ...] = ()
    """What a fit to one camera imposed on the motion, for a motion file that rallyflow saved."""
    tilt_doubt_deg: float = 0.0
    """The uncertainty in degrees of the vertical, for a motion file that rallyflow levelled before saving it."""

    def __post_init__(self) -> None:
        check_magnitude(self.path, self.points)
        if self.fps is not None:
            frame_rate(self.path, self.fps, None)

    def rate(self, declared: float | None) -> float:
        """A recording's frame rate: the file's, or else the sheet's, or else the usual one of its format."""
        if declared and self.fps and self.frame_time and self.frame_time[0] < 1 / declared < self.frame_time[1]:
            is_same = abs(declared - self.fps) <= RATE_TOLERANCE * self.fps
            return frame_rate(self.path, self.fps if is_same else declared, None)
        if declared or self.fps:
            return frame_rate(self.path, self.fps, declared)
        return frame_rate(self.path, self.usual_fps, None)


def check_magnitude(path: Path, values: np.ndarray) -> None:
    """Refuse a motion's (frames, ...) values if one is finite, but too large to be a coordinate."""
    huge = np.isfinite(values) & ((values > MAX_COORDINATE) | (values < -MAX_COORDINATE))
    if huge.any():
        where = np.unravel_index(huge.argmax(), huge.shape)
        raise InputError(
            f"{path}: frame {where[0]} has the value {values[where]:g}, which is too large for a coordinate. "
            "Mend it, or write NaN if the joint is missing."
        )


def frame_rate(path: Path, stored: float | None, declared: float | None) -> float:
    """A motion's frame rate: its file's, or else the sheet's. Refused if absent, out of range or in conflict."""
    fps = declared if stored is None else stored
    if fps is None:
        raise InputError(f"{path}: does not say its frame rate. Set fps.")
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(
            f"{path}: a rate of {fps:g} frames per second is outside {MIN_FPS:g} to {MAX_FPS:g}. "
            "Give fps in frames per second, and times in seconds."
        )
    if declared is not None and abs(declared - fps) > RATE_TOLERANCE * fps:
        raise InputError(f"{path}: runs at {fps:.5g} frames per second, but fps is {declared:g}. Leave fps empty.")
    return fps


def frames_between(
    path: Path, frames: int, fps: float, start: float | None, end: float | None, first_frame: int = 0
) -> range:
    """The range of a motion's frames from `start` up to `end` seconds. Refused if it is too short or too long."""

    def first_frame_from(seconds: float) -> int:
        return math.ceil(round(min(max(seconds * fps, 0), frames), 6))

    used = range(max(first_frame, first_frame_from(start or 0)), frames if end is None else first_frame_from(end))
    if len(used) < max(2, MIN_DURATION_S * fps):
        cure = "Give a longer motion." if start is None and end is None else "Set start and end within it."
        raise InputError(
            f"{path}: lasts {frames / fps:.2f} s, of which {len(used) / fps:.2f} s would be used; "
            f"a motion needs {MIN_DURATION_S} s or more. {cure}"
        )
    if (hours := len(used) / fps / 3600) > MAX_HOURS:
        raise InputError(
            f"{path}: lasts {hours:.1f} hours, and the limit is {MAX_HOURS}. Check fps, or set start and end."
        )
    return used


def order_by_frame(path: Path, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A motion table's rows of points, sorted by frame number, with NaN for the frames that have no row."""
    numbers, counts = np.unique(frames, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{path}: frame {numbers[counts.argmax()]} stands twice. Keep one person, and one row for it.")
    span = int(numbers[-1]) - int(numbers[0]) + 1
    if span > MAX_FRAMES_PER_ROW * len(frames):
        raise InputError(
            f"{path}: has only {len(frames)} of frames {numbers[0]!s:.20} to {numbers[-1]!s:.20}. Number them 0, 1, 2."
        )
    filled = np.full((span, *points.shape[1:]), np.nan)
    filled[(frames - numbers[0]).astype(int)] = points
    return filled


def order_by_time(path: Path, times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, float]:
    """A motion table's rows of points at a steady rate, by their times, and that frame rate. Missing rows are NaN."""
    order = np.argsort(times)
    times, points = times[order], points[order]
    with np.errstate(over="ignore"):
        steps = np.diff(times)
    if not len(steps) or steps.min() == 0:
        cause = f"the time {times[steps.argmin()]:g} stands twice" if len(steps) else "has one frame"
        raise InputError(f"{path}: {cause}. Give one row for each moment, with enough decimals to tell them apart.")
    usual_step = float(np.median(steps))
    if not float(times[-1]) - float(times[0]) < usual_step * MAX_FRAMES_PER_ROW * len(times):
        leap = steps.argmax()
        raise InputError(
            f"{path}: the time leaps from {times[leap]:g} to {times[leap + 1]:g} s, where rows are {usual_step:g} s "
            "apart. Mend that time, or split the file there."
        )
    frames = np.r_[0, np.cumsum(np.maximum(1, np.round(steps / usual_step)))].astype(int)
    points = order_by_frame(path, frames, points)
    period = float((times[-1] - times[0]) / frames[-1])
    steady = times[0] + period * np.arange(len(points))
    if np.abs(times - steady[frames]).max() > MAX_DRIFT_FRAMES * period:
        points = resample(points, np.interp(np.arange(len(points)), frames, times), steady)
    return points, round(1 / period, 6)


def resample(values: np.ndarray, times: np.ndarray, new_times: np.ndarray) -> np.ndarray:
    """A time series linearly interpolated from `times` to `new_times`, along its first axis."""
    return np.apply_along_axis(lambda series: np.interp(new_times, times, series), 0, values)
