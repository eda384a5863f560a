"""The values in the rows of a table of ball positions, with errors that name the row."""

import re
from collections.abc import Sequence

import numpy as np

from rallyflow.tables import Row
from rallyflow.video.limits import MAX_FRAMES

STREAK_COLUMNS = ("streak_x", "streak_y")
_TRUTH = {"true": True, "1": True, "yes": True, "": True, "false": False, "0": False, "no": False}


def frame(row: Row) -> int:
    digits = re.search(r"(\d{1,18})\D*$", row.text("file name"))
    number = int(digits[1]) if digits else row.whole_number("frame")
    if number is None or not 0 <= number <= MAX_FRAMES:
        raise row.error(f"has no frame number from 0 to {MAX_FRAMES:,}. Number the frames from the video's start.")
    return number


def rising_frames(rows: Sequence[Row]) -> np.ndarray:
    frames = np.array([frame(row) for row in rows], int)
    for index in np.flatnonzero(np.diff(frames, prepend=-1) <= 0).tolist():
        raise rows[index].error(
            f"frame {frames[index]} follows frame {frames[index - 1]}. Sort the rows and keep one per frame; "
            "a file with several candidates per frame goes in the detections column."
        )
    return frames


def times(rows: Sequence[Row]) -> np.ndarray:
    """Seconds, or all NaN for a table without them."""
    time = np.array([row.number("time") for row in rows], float)
    if not np.isnan(time).all():
        for index in np.flatnonzero(~(np.diff(time, prepend=-np.inf) > 0)).tolist():
            raise rows[index].error("its time is empty or no later than the row before. Mend it, or drop the column.")
    return time


def points(rows: Sequence[Row]) -> np.ndarray:
    return np.array([_point(row) for row in rows], float).reshape(-1, 2)


def _point(row: Row) -> tuple[float | None, float | None]:
    if row.number("visibility") == 0:
        return None, None
    x, y = (row.number(axis if axis in row.cells else f"{axis}-coordinate") for axis in "xy")
    if (x is None) != (y is None):
        raise row.error("has only one of x and y. Give both, or leave both empty.")
    return x, y


def streaks(rows: Sequence[Row]) -> np.ndarray:
    return np.array([[row.number(name) or 0.0 for name in STREAK_COLUMNS] for row in rows]).reshape(-1, 2)


def detected(row: Row) -> bool:
    if row.text("detected").lower() not in _TRUTH:
        raise row.error(f"detected is '{row.text('detected')}'. Write true or false.")
    return _TRUTH[row.text("detected").lower()]


def score(row: Row) -> float:
    value = row.number("score")
    if value is not None and not 0 <= value <= 1:
        raise row.error(f"score is {value:g}. Scale the scores to lie from 0 to 1.")
    return 1.0 if value is None else value
