"""Warnings that a system inherits from the jobs before it."""

from collections.abc import Iterable
from pathlib import Path

from rallyflow.errors import warn
from rallyflow.files import read_text


def repeat_warnings(files: Iterable[Path]) -> None:
    """The report shows a system's own warnings, so those of its training or its parts have to become its own."""
    for path in files:
        for line in read_text(path).splitlines():
            warn(line)
