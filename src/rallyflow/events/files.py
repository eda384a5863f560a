"""Read events onto a clip's clock."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.events.clock import Clock
from rallyflow.events.event import Event, Events
from rallyflow.events.formats import EventFile, Mark, parse_events

SAME_RATE = 0.002
"""Rates this close, as a fraction, count the same frames: 30 is how people write 29.97."""
EDITED_TIME_S = 0.25
"""A time this far from its frame's own is no rounding: one of the two was edited."""


def read_events(path: Path, fps: float | None = None) -> Events:
    """Read annotations or predictions in any known format, counted at `fps` or else at the file's own rate.

    Times are those of the file where it gives them beside its frames, as they follow the video's timestamps.
    """
    file = parse_events(path)
    rate = fps or file.fps
    if rate is None:
        raise InputError(f"{path}: does not state its frame rate. Give the clip's fps.")
    clocks = (
        Clock(rate, np.array([mark.time]), mark.frame)
        if mark.frame is not None and mark.time is not None and _counts_at(file, rate)
        else Clock(rate)
        for mark in file.marks
    )
    return _in_order(rate, (place_mark(file, mark, clock) for mark, clock in zip(file.marks, clocks, strict=True)))


def place(file: EventFile, clock: Clock) -> Events:
    """The file's events in the clip's frames. Where an event has both, its frame counts and its time does not."""
    return _in_order(clock.fps, (place_mark(file, mark, clock) for mark in file.marks))


def place_mark(file: EventFile, mark: Mark, clock: Clock) -> Event:
    if mark.frame is None:
        frame = clock.frame_at(mark.time or 0.0)
    elif file.fps is None or _counts_at(file, clock.fps):
        frame = mark.frame
    else:
        frame = clock.frame_at(mark.frame / file.fps)
    time = clock.time_of(frame)
    if mark.time is not None and abs(mark.time - time) > EDITED_TIME_S:
        warn(f"{file.path.name}, {mark.place}: frame {mark.frame} is not at {mark.time:g} s. The frame was used.")
    return Event(frame, time, **mark.model_dump(exclude={"place", "frame", "time"}))


def _counts_at(file: EventFile, fps: float) -> bool:
    return math.isclose(file.fps or fps, fps, rel_tol=SAME_RATE)


def _in_order(fps: float, events: Iterable[Event]) -> Events:
    return Events(fps, tuple(sorted(events, key=lambda event: event.frame)))
