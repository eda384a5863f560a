"""What the network sees: the ball's path at a fixed rate, whatever the clip's own rate and resolution."""

from dataclasses import dataclass

import numpy as np

RATE = 30.0
"""Steps of the network per second."""
SLOTS = 2
"""It reads and answers this many times in each step, so that it loses nothing of a clip at 60 fps."""
MIRROR = np.array([-1, 1] * 10 + [1] * 9, dtype=np.float32)
"""Multiplies the features into those of the mirrored picture."""
FEATURES = len(MIRROR)
SLOW = 0.04
"""Picture widths per second. Speeds above this are compressed, as a near ball is 50 times as fast as a far one."""
MARGIN = 0.03
"""Within about this many picture widths of an edge, the ball may be leaving the picture."""


@dataclass(frozen=True)
class Path:
    """Sightings of the ball within one shot, in picture widths from the top left."""

    time: np.ndarray
    points: np.ndarray
    height: float
    """Of the picture."""

    def __getitem__(self, rows: slice | np.ndarray) -> "Path":
        return Path(self.time[rows], self.points[rows], self.height)

    def at(self, times: np.ndarray) -> np.ndarray:
        """(times, 2), straight across gaps."""
        return np.stack([np.interp(times, self.time, axis) for axis in self.points.T], axis=-1)


def slot_times(start: float, steps: int) -> np.ndarray:
    return start + np.arange(steps * SLOTS) / (RATE * SLOTS)


def describe(path: Path, start: float, steps: int, zoom: float = 1.0) -> np.ndarray:
    """(steps, FEATURES): motion at several time scales, place, and how far the nearest sightings are."""
    reach = 16
    times = slot_times(start - reach / (RATE * SLOTS), steps + reach)
    points = path.at(times)

    def shifted(values: np.ndarray, slots: int) -> np.ndarray:
        return values[reach + slots :: SLOTS][:steps]

    def velocity(first: int, last: int) -> np.ndarray:
        return (shifted(points, last) - shifted(points, first)) * (zoom * RATE * SLOTS / (last - first) / SLOW)

    motion = [velocity(first, last) for first, last in ((-1, 0), (0, 1), (-4, 0), (0, 4), (-reach, 0), (0, reach))]
    motion += [velocity(0, slots) - velocity(-slots, 0) for slots in (2, 4, 8)]
    here = shifted(points, 0)
    place = (here - np.median(path.points, axis=0)) * (zoom * 6, zoom * 10)
    edges = np.stack([0.5 - np.abs(here[:, 0] - 0.5), here[:, 1], path.height - here[:, 1]], axis=1)
    since, until = _nearest_sightings(path.time, times)
    gaps = [shifted(since, 0), shifted(until, 0), shifted(since + until, 0), shifted(since + until, 1)]
    gaps = [np.log1p(np.minimum(gap, 3) * RATE) / 2 for gap in gaps]
    seen = [shifted(since + until, slot) < 0.06 for slot in (0, 1)]
    columns = [np.arcsinh(np.hstack(motion)) / 2, place, np.exp(-edges / MARGIN), *gaps, *seen]
    return np.column_stack(columns).astype(np.float32)


def _nearest_sightings(sighted: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since the last sighting and until the next. One that falls on a slot is its last, despite rounding."""
    padded = np.concatenate([[-np.inf], sighted, [np.inf]])
    following = np.searchsorted(padded, times + 1e-4)
    return np.maximum(times - padded[following - 1], 0), padded[following] - times
