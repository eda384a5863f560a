"""The memory and run time that a job asks of a cluster, scaled to its input. Each retry gets as much again."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from rallyflow.events.systems.system import System
from rallyflow.study.provenance import Task

Size = Callable[[Task], float]
"""A function that measures a task's inputs. It raises FileNotFoundError until they exist, and Snakemake asks again."""


def megabytes(task: Task) -> float:
    return sum(Path(file).stat().st_size for files in task.inputs.values() for file in files) / 1e6


@dataclass(frozen=True)
class Kiloframes:
    """A task's size for scaling its resources: thousands of video frames in its spans or piece."""

    by_area: bool = False
    """Whether a frame larger than 720p counts for more in a task's size, as decoding it takes longer."""
    of_clip: bool = False
    """Whether the task of a clip's piece is sized by the whole clip's frames, as it reads the whole results."""

    def of(self, task: Task, probe: dict[str, float]) -> float:
        area = max(probe["width"] * probe["height"] / (1280 * 720), 1) if self.by_area else 1
        pieces = 1 if self.of_clip or "piece" not in task.params else task.params["piece"][1]
        return probe["frames"] * area / pieces / 1000

    def __call__(self, task: Task) -> float:
        return sum(self.of(task, json.loads(Path(path).read_bytes())) for path in task.inputs["probe"])


def kiloframes_of_track(task: Task) -> float:
    """A task's size in thousands of frames of its input ball track, if it has one. File sizes vary too much."""
    return sum(rows_in(path, "detected") for path in task.inputs.get("track", [])) / 1000


def rows_in(path: str, name: str) -> int:
    """The length of one array in an .npz file."""
    with np.load(path) as arrays:
        return len(arrays[name])


kiloframes = Kiloframes()
kiloframes_720p = Kiloframes(by_area=True)


@dataclass(frozen=True)
class Scaled:
    """A job's memory or run time: `fixed`, plus `per_unit` for each unit of size, by default each MB of input."""

    fixed: float
    per_unit: float = 0
    size: Size = megabytes
    in_dead_time: float = 1
    """The share of `per_unit` that video between rallies takes. Time estimates use it; cluster requests do not."""

    def variable_part(self, task: Task) -> float:
        try:
            return self.per_unit and self.per_unit * self.size(task)
        except (BadZipFile, EOFError, KeyError, ValueError):  # A damaged result, which is made anew before it is read.
            return 0

    def of(self, tasks: Sequence[Task], combine: Callable[[Iterable[float]], float], attempt: int) -> int:
        return math.ceil(attempt * (self.fixed + combine(map(self.variable_part, tasks))))


def system_resources(system: System) -> dict[str, Scaled]:
    frames, area = (kiloframes, kiloframes_720p) if "video" in system.reads else (kiloframes_of_track,) * 2
    cost = system.cost
    return {"mem_mb": Scaled(cost.fixed_memory_mb, cost.memory_mb, frames), "runtime": Scaled(5, cost.minutes, area)}
