"""Bring two files of events onto one clip, refuse what cannot be, and match them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.errors import InputError, warn
from rallyflow.evaluation.matching import Matches, match_events
from rallyflow.events.clock import Clock
from rallyflow.events.event import LABEL_NAMES, Event, Events
from rallyflow.events.files import place, place_mark
from rallyflow.events.formats import EventFile

TIME_ROUNDING_S = 1e-6
END_SLACK_S = 0.1
"""An annotation may lie this far past the last frame: players and decoders disagree about a file's last frames."""
SHIFT_RANGE_S = (0.06, 2.0)
"""The steady offsets worth a warning: beyond an annotator's scatter, within about one shot."""
SHIFT_SCATTER_S = 0.04
SHIFT_MIN_EVENTS = 4


@dataclass(frozen=True)
class Extent:
    """What is known of a clip's time, in seconds: its clock, its length and the span to score."""

    clock: Clock | None = None
    duration: float = math.inf
    start: float = 0.0
    end: float | None = None

    @classmethod
    def of_track(cls, track: BallTrack, start: float = 0.0, end: float | None = None) -> "Extent":
        return cls(Clock(track.fps, track.time, track.first_frame), track.time[-1] + 1 / track.fps, start, end)

    def spans(self, time: float) -> bool:
        return self.start - TIME_ROUNDING_S <= time < (self.end or math.inf) - TIME_ROUNDING_S

    def events_of(self, file: EventFile, clock: Clock) -> Events:
        return Events(clock.fps, tuple(event for event in place(file, clock).events if self.spans(event.time)))

    def clock_for(self, *files: EventFile) -> Clock:
        """The clip's own clock, or else that of the first file that declares a rate."""
        if self.clock:
            return self.clock
        if rate := next((file.fps for file in files if file.fps), None):
            return Clock(rate)
        raise InputError(f"{files[0].path}: no file of this clip states a frame rate. Set fps in clips.tsv.")


def compare(annotations: EventFile, predictions: EventFile, extent: Extent, tolerance_s: float) -> Matches:
    clock = extent.clock_for(annotations, predictions)
    check_annotations(annotations, clock, extent)
    annotated, predicted = (extent.events_of(file, clock).events for file in (annotations, predictions))
    if not annotated:
        warn(f"{annotations.path.name} holds no event in this clip, so every prediction counts as false.")
    if repeated := [b.frame for a, b in pairwise(annotated) if (b.frame, b.label) == (a.frame + 1, a.label)]:
        warn(
            f"{annotations.path.name} marks an event again in the next frame, as at frame {repeated[0]} "
            f"({len(repeated)} in all). Each mark is scored, so the second counts as missed."
        )
    if shift := steady_shift(annotated, predicted, clock.fps):
        warn(
            f"The events of {predictions.path.name} lie steadily {abs(shift)} frames "
            f"{'after' if shift > 0 else 'before'} those of {annotations.path.name}. "
            "Check for an offset: both must count from the video's first frame, which is frame 0."
        )
    return match_events(annotated, predicted, clock.fps, tolerance_s)


def check_annotations(annotations: EventFile, clock: Clock, extent: Extent) -> None:
    """Refuse an event that is marked twice, or that lies past the clip's end."""
    seen: dict[tuple[int, str], str] = {}
    for mark in annotations.marks:
        event = place_mark(annotations, mark, clock)
        where = f"{annotations.path}, {mark.place}: the {LABEL_NAMES[event.label]} at frame {event.frame}"
        if extent.spans(event.time) and event.time > extent.duration + END_SLACK_S:
            raise InputError(
                f"{where} ({event.time:.1f} s) is past the clip's end at {extent.duration:.1f} s. "
                "State the file's fps if it counts at another rate, or set end in clips.tsv to score only a part."
            )
        if (first := seen.setdefault((event.frame, event.label), mark.place)) != mark.place:
            raise InputError(f"{where} is a duplicate of {first}. Remove one.")


def steady_shift(annotated: Sequence[Event], predicted: Sequence[Event], fps: float) -> int:
    """The frames by which most predictions are late, where that explains far more of them than no shift; else 0."""
    least, most = (max(round(seconds * fps), 2) for seconds in SHIFT_RANGE_S)
    lags = []
    for label in LABEL_NAMES:
        frames = np.array([event.frame for event in predicted if event.label == label], dtype=int)
        for event in annotated:
            if event.label == label:
                first, last = np.searchsorted(frames, [event.frame - most, event.frame + most + 1])
                lags += list(frames[first:last] - event.frame)
    scatter = max(round(SHIFT_SCATTER_S * fps), 1)
    near = {shift: [lag for lag in lags if abs(lag - shift) <= scatter] for shift in range(-most, most + 1)}
    best = max(near.values(), key=len)
    if len(best) < max(SHIFT_MIN_EVENTS, len(annotated) / 2, 2 * len(near[0])):
        return 0
    shift = round(float(np.median(best)))
    return shift if abs(shift) >= least else 0
