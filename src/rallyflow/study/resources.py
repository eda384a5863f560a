"""Memory and run time for a cluster, scaled to a job's input. Each retry gets as much again."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

Size = Callable[[Any], float]
"""Of a job's inputs. It raises FileNotFoundError until they exist, and Snakemake then asks again later."""


def megabytes(files: Any) -> float:
    """Snakemake's own `size_mb` starts an event loop for each job, which slows the planning of large studies."""
    return sum(Path(file).stat().st_size for file in files) / 1e6


def scaled(fixed: float, per_unit: float = 0, size: Size = megabytes) -> Callable[..., int]:
    """A resource of `fixed` plus `per_unit` for each unit of size: by default, each MB of input."""
    return lambda wildcards, input, attempt: math.ceil(attempt * (fixed + (per_unit and per_unit * size(input))))


def kiloframes(files: Any) -> float:
    """Thousands of frames in the clip's span."""
    return _probe(files)["frames"] / 1000


def kiloframes_720p(files: Any) -> float:
    """The same, where a frame larger than 720p counts for more, as decoding it takes longer."""
    probe = _probe(files)
    return kiloframes(files) * max(probe["width"] * probe["height"] / (1280 * 720), 1)


def _probe(files: Any) -> dict[str, float]:
    return json.loads(Path(*files.probe).read_text(encoding="utf-8"))
