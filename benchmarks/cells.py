"""The text of the tables' cells."""

from collections.abc import Iterable


def share(conditions: Iterable[object]) -> str:
    """How many of the conditions hold, as in "3 of 4"."""
    held = [bool(condition) for condition in conditions]
    return f"{sum(held)} of {len(held)}"


def each_of(values: Iterable[float], spec: str) -> str:
    """Several numbers in one format, as in "0.9 / 0.8"."""
    return " / ".join(format(value, spec) for value in values)


def range_of(values: Iterable[float], spec: str) -> str:
    """The least and the greatest of some numbers in one format, as in "2 to 10"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, spec) for value in (ordered[0], ordered[-1])))
