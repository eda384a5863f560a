"""CPU time."""

import resource
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


def timed(work: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[Result, float]:
    """A call's result and its CPU seconds, which include those of the processes that it waited for."""
    started = _cpu_seconds_so_far()
    return work(*arguments, **options), _cpu_seconds_so_far() - started


def _cpu_seconds_so_far() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
