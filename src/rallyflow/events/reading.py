"""Put a file's events on a clip's clock, so that each has that clip's frame, time and position."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rallyflow.errors import InputError, warn
from rallyflow.events.clock import Clock, is_same_rate
from rallyflow.events.entries import Entry
from rallyflow.events.event import Event, Events
from rallyflow.events.formats import EventFile, parse_events

if TYPE_CHECKING:
    from rallyflow.ball.track import BallTrack

EDITED_TIME_S = 0.25
"""Seconds between an event's stated time and its frame's own from which it is no rounding, and gets a warning."""


def read_events(path: Path, fps: float | None = None) -> Events:
    """The events of a file in any known format, counted at `fps` or else at the file's own rate.

    Times are those of the file where it gives them beside its frames, as they follow the video's timestamps.
    """
    file = parse_events(path)
    rate = fps or file.fps
    if rate is None:
        raise InputError(f"{path}: does not state its frame rate. Give the clip's fps.")
    events = []
    for entry in file.entries:
        clock = Clock(rate)
        if entry.frame is not None and entry.time is not None and _counts_at(file, rate):
            clock = Clock(rate, [entry.time], entry.frame)
        events.append(align_entry(file, entry, clock))
    _warn_of_edited_times(file, events)
    return _in_order(rate, events, file)


def align(file: EventFile, clock: Clock) -> Events:
    """An events file's events, converted to a clip's frames and seconds, in order."""
    events = [align_entry(file, entry, clock) for entry in file.entries]
    _warn_of_edited_times(file, events)
    return _in_order(clock.fps, events, file)


def align_entry(file: EventFile, entry: Entry, clock: Clock) -> Event:
    """One event of a file, converted to a clip's frame and time. Where it states both, its frame counts.

    A time that belongs to another frame shows that the frame was edited. The position is then that other frame's too,
    and is left out.
    """
    if entry.frame is None:
        frame = clock.frame_at(entry.time or 0.0)
        return Event(frame, clock.time_of(frame), entry.label, **entry.details)
    file_clock = clock if file.fps is None or clock.counts_at(file.fps) else Clock(file.fps)
    frame = entry.frame if file_clock is clock else clock.frame_at(file_clock.time_of(entry.frame))
    event = Event(frame, clock.time_of(frame), entry.label, **entry.details)
    was_moved = entry.time is not None and file_clock.frame_at(entry.time) != entry.frame
    return replace(event, x=None, y=None) if was_moved else event


def fill_positions(events: Events, track: "BallTrack") -> Events:
    """The events, where each that has no position takes the ball's in its frame, if the track has one there."""
    filled = []
    for event in events.events:
        row = event.frame - track.first_frame
        if (event.x is None or event.y is None) and 0 <= row < len(track):
            x, y = track.xy[row].tolist()
            event = event if math.isnan(x) else replace(event, x=x, y=y)
        filled.append(event)
    return replace(events, events=tuple(filled))


def _warn_of_edited_times(file: EventFile, events: list[Event]) -> None:
    edited = [
        entry
        for entry, event in zip(file.entries, events, strict=True)
        if entry.frame is not None and entry.time is not None and abs(entry.time - event.time) > EDITED_TIME_S
    ]
    if edited:
        first = edited[0]
        warn(
            f"{file.path.name}, {first.where}: frame {first.frame} is not at {first.time:g} s ({len(edited)} such in "
            "all). The frame was used."
        )


def _counts_at(file: EventFile, fps: float) -> bool:
    return is_same_rate(file.fps or fps, fps)


def _in_order(fps: float, events: Iterable[Event], file: EventFile) -> Events:
    return Events(fps, tuple(sorted(events, key=lambda event: event.frame)), file.spans, file.points)
