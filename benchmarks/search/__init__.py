"""The physics search: its `cost`, its two `simulators`, and the `published` set-up with our `departures` from it."""
