"""A clip's stretches of play. What lies between them is dead time, in which no later stage need look at a frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from rallyflow.tables import read_written_table, write_table
from rallyflow.video.timeline import TIME_ROUNDING, Timeline, rows_between

COLUMNS = ("start", "end")
DEAD_S = 6.0
"""Seconds with no ball in flight that are a pause in play. In a rally the ball is seldom lost for a third as long."""
BEFORE_S = 1.5
"""Seconds that count as play before a rally's first ball flight, in which the server gets ready."""
AFTER_S = 1.0
"""Seconds that count as play after a rally's last ball flight, in which a swing ends and a player stops."""


@dataclass(frozen=True)
class Play:
    stretches: np.ndarray
    """(stretches, 2) the seconds of the first and last frame of each stretch of play, rising and apart."""

    @classmethod
    def around(cls, time: np.ndarray, is_flying: np.ndarray) -> Self:
        """The stretches of play in a clip, from each frame's time in seconds and whether it shows a ball in flight."""
        seen = np.concatenate([time[:1], time[is_flying], time[-1:]])
        gaps = np.flatnonzero(np.diff(seen) > DEAD_S)
        first = np.append(0, time.searchsorted(seen[gaps + 1] - BEFORE_S))
        last = np.append(time.searchsorted(seen[gaps] + AFTER_S), len(time) - 1)
        flights = np.append(0, np.cumsum(is_flying))
        is_play = (flights[last + 1] > flights[first]) | (not len(gaps))
        return cls(np.column_stack([time[first], time[last]])[is_play].round(6))

    @property
    def seconds(self) -> float:
        return float(np.diff(self.stretches).sum())

    def covers(self, time: np.ndarray) -> np.ndarray:
        """Whether each of these times in seconds lies in a stretch of play."""
        edges = (self.stretches + np.array([-TIME_ROUNDING, TIME_ROUNDING])).ravel()
        return edges.searchsorted(time) % 2 == 1

    def parts_of(self, timeline: Timeline) -> list[Timeline]:
        """The part of a timeline that lies in each stretch of play, for the stretches that hold any of its frames."""
        rows = (rows_between(timeline.time, start, end + 2 * TIME_ROUNDING) for start, end in self.stretches.tolist())
        return [timeline.rows(each) for each in rows if each.stop > each.start]

    def save(self, path: Path) -> None:
        write_table(path, COLUMNS, (dict(zip(COLUMNS, each, strict=True)) for each in self.stretches.tolist()))

    @classmethod
    def load(cls, path: Path) -> Self:
        rows = [[float(row[name]) for name in COLUMNS] for row in read_written_table(path)]
        return cls(np.array(rows).reshape(-1, 2))
