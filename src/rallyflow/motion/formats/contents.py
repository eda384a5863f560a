"""Split the content of an array file, or of an object in memory, into the named arrays of each motion in it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.motion.formats.pickles import read_plain

Arrays = dict[str, np.ndarray]

NESTED_KEYS = ("smpl_params_global", "smpl_params", "smpl")
"""The keys, best first, under which pose estimators nest SMPL parameters in their output. The first is GVHMR's."""
NOT_AN_ARRAY = np.array(None)


def entries_of_file(path: Path) -> list[Arrays]:
    """The arrays of each motion in a file, cached while it stays the same, as a batch is read for each sample."""
    status = path.stat() if path.is_file() else None
    return _cached_entries(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns) if status else ())


def entries_of(content: Any) -> list[Arrays]:
    """The named arrays of each motion in a file's content: one, or one per item of a list or dict, as WHAM's people."""
    content = _unwrapped(content)
    items = content.values() if isinstance(content, Mapping) else content if isinstance(content, list | tuple) else ()
    items = [_unwrapped(item) for item in items]
    is_nested = isinstance(content, Mapping) and not set(NESTED_KEYS).isdisjoint(content)
    are_named = all(isinstance(item, Mapping) for item in items) and not is_nested
    are_clips = not isinstance(content, Mapping) and all(getattr(item, "ndim", 0) == 3 for item in items)
    return [_arrays_of(item) for item in (items if items and (are_named or are_clips) else [content])]


@lru_cache(maxsize=1)
def _cached_entries(path: Path, version: tuple[int, ...]) -> list[Arrays]:
    return entries_of(read_plain(path))


def _arrays_of(content: Any) -> Arrays:
    if not isinstance(content, Mapping):
        return {"array": _as_array(content)}
    named = {str(key): _unwrapped(value) for key, value in content.items()}
    nested: Mapping[str, Any] = next((named[key] for key in NESTED_KEYS if isinstance(named.get(key), Mapping)), {})
    return {str(key): _as_array(value) for key, value in (named | dict(nested)).items()}


def _unwrapped(value: Any) -> Any:
    """A value as plain data: a NumPy object array as its dict or list, and a PyTorch tensor as a NumPy array."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return np.asarray(value.double() if value.is_floating_point() else value)
    return value.tolist() if isinstance(value, np.ndarray) and value.dtype.hasobject else value


def _as_array(value: Any) -> np.ndarray:
    if isinstance(value := _unwrapped(value), Mapping):
        return NOT_AN_ARRAY
    with suppress(ValueError, TypeError):
        return np.asarray([_unwrapped(item) for item in value] if isinstance(value, list | tuple) else value)
    return NOT_AN_ARRAY
