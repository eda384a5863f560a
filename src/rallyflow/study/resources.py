"""Memory and run time for a cluster, scaled to a job's input. Each retry gets as much again."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rallyflow.events.systems.system import System

Size = Callable[[Any], float]
"""Of a job's inputs. It raises FileNotFoundError until they exist, and Snakemake then asks again later."""


def megabytes(files: Any) -> float:
    """Snakemake's own `size_mb` starts an event loop for each job, which slows the planning of large studies."""
    return sum(Path(file).stat().st_size for file in files) / 1e6


@dataclass(frozen=True)
class Kiloframes:
    """A size: thousands of frames in the spans of the videos that the input `probe` describes."""

    by_area: bool = False
    """Whether a frame larger than 720p counts for more, as decoding it takes longer."""

    def of(self, probe: dict[str, float]) -> float:
        return probe["frames"] * (max(probe["width"] * probe["height"] / (1280 * 720), 1) if self.by_area else 1) / 1000

    def __call__(self, files: Any) -> float:
        return sum(map(self.of, _probes(files)))


kiloframes = Kiloframes()
kiloframes_720p = Kiloframes(by_area=True)


@dataclass(frozen=True)
class Scaled:
    """A resource of `fixed`, plus `per_unit` for each unit of size: by default, each MB of input."""

    fixed: float
    per_unit: float = 0
    size: Size = megabytes
    share: Callable[[Any], float] = lambda wildcards: 1
    """Of that size, which falls to one job: a piece reads only its part of a video."""

    def variable_part(self, wildcards: Any, files: Any, probe: dict[str, float] | None = None) -> float:
        """`probe` stands in for that input, before it is made."""
        if probe and isinstance(self.size, Kiloframes):
            return self.per_unit * self.size.of(probe) * self.share(wildcards)
        return self.per_unit and self.per_unit * self.size(files) * self.share(wildcards)

    def __call__(self, wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(attempt * (self.fixed + self.variable_part(wildcards, input)))


def system_memory(system: System) -> Scaled:
    size = kiloframes if "video" in system.reads else megabytes
    return Scaled(system.cost.fixed_memory_mb, system.cost.memory_mb, size)


def system_runtime(system: System) -> Scaled:
    return Scaled(5, system.cost.minutes, kiloframes_720p if "video" in system.reads else megabytes)


def _probes(files: Any) -> list[dict[str, float]]:
    paths = [files.probe] if isinstance(files.probe, str) else files.probe
    return [json.loads(Path(path).read_bytes()) for path in paths]
