"""The physics search: its `cost`, its speed on a `gpu`, and the `published` set-up with our `departures` from it."""

from benchmarks.search import published  # noqa: F401
