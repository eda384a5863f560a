"""Progress reports of a long job, as a bar or to a listener."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

INTERVAL_S = 2.0
listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)
"""A callback that is told the share of the job that is done. While one is set, no progress bar is drawn."""


def progress(
    items: Iterable[T], task: str, total: int, unit: str = "frame", share: tuple[float, float] = (0.0, 1.0)
) -> Iterator[T]:
    """Yield the items, and show progress. `share` gives the fractions of the whole job at the loop's start and end."""
    tell = listener.get()
    if tell is None:
        yield from tqdm(items, task, total, unit=unit, mininterval=INTERVAL_S, delay=INTERVAL_S)
        return
    told = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - told > INTERVAL_S:
            tell(share[0] + (share[1] - share[0]) * min(done / max(total, 1), 1))
            told = time.monotonic()
        yield item


@contextmanager
def unwatched() -> Iterator[None]:
    """A context that hides the progress of inner loops, whose outer loop shows its own."""
    token = listener.set(lambda share: None)
    try:
        yield
    finally:
        listener.reset(token)
