"""Match a clip's file of predicted events to its file of annotations, after aligning and checking both."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from rallyflow.errors import InputError, near_miss, warn
from rallyflow.evaluation.matching import Matches, match_events, tags_of
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import is_remark
from rallyflow.events.event import LABEL_NAMES, Event, Events
from rallyflow.events.formats import EventFile
from rallyflow.events.rallies import PAUSE_S
from rallyflow.events.reading import align, align_entry
from rallyflow.events.vocabulary import words_of

if TYPE_CHECKING:
    from rallyflow.ball.track import BallTrack

TIME_ROUNDING_S = 1e-6
"""Seconds by which an event's time may be off from rounding, after it was written as text."""
END_SLACK_S = 0.1
"""Seconds by which an annotation may lie past the last frame: media players disagree about a video's end."""
MIN_OFFSET_S = 0.06
"""The smallest constant lag of predicted events, in seconds, that is warned of. Annotators scatter by less."""
MAX_OFFSET_S = 2.0
"""The largest constant lag of predicted events that is sought, in seconds. Beyond it, other shots line up."""
OFFSET_SCATTER_S = 0.04
"""Seconds by which an event may stray from a constant lag of predictions and still support it: a frame at 25 fps."""
MIN_OFFSET_FRAMES = 2
"""The smallest constant lag of predicted events, in frames, that is warned of. Annotators differ by one frame."""
MIN_OFFSET_EVENTS = 4
"""The fewest predicted events that must share a constant lag for a warning of it. Fewer agree by chance."""
MIN_UNANNOTATED = 4
"""The fewest predicted events far from any annotation that suggest unannotated play. Fewer are ordinary errors."""
BETWEEN_POINTS_S = 25.0
"""The seconds that the rules allow between points. A clip that is cut around its play has less at either end."""


@dataclass(frozen=True)
class Extent:
    """A clip's timing for scoring events: its frame clock, its duration, and the span to score, in seconds."""

    clock: Clock | None = None
    duration: float = math.inf
    start: float = 0.0
    end: float | None = None

    @classmethod
    def of_track(cls, track: "BallTrack", start: float = 0.0, end: float | None = None) -> "Extent":
        """The clock, duration and span to score of a clip whose length is that of its ball track."""
        return cls(Clock(track.fps, track.time, track.first_frame), track.time[-1] + 1 / track.fps, start, end)

    def spans(self, time: float) -> bool:
        """Whether a time in seconds lies in the span of a clip that is scored."""
        return self.start - TIME_ROUNDING_S <= time < (self.end or math.inf) - TIME_ROUNDING_S

    def events_of(self, file: EventFile, clock: Clock) -> Events:
        """An events file's events and notes on tennis points, aligned to a clip's frames and cut to its scored span."""
        return self.within(align(file, clock))

    def within(self, marked: Events) -> Events:
        """The events and notes on tennis points that lie in a clip's scored span. A file may cover several clips."""
        events = tuple(event for event in marked.events if self.spans(event.time))
        return replace(marked, events=events, points=tuple(note for note in marked.points if self.spans(note.time)))

    def clock_for(self, *files: EventFile) -> Clock:
        """The clock that maps a clip's frames to seconds: its own, or else from the first file that states a rate."""
        if self.clock:
            return self.clock
        if rate := next((file.fps for file in files if file.fps), None):
            return Clock(rate)
        raise InputError(f"{files[0].path}: no file of this clip states a frame rate. Set fps in clips.tsv.")


def compare(
    annotations: EventFile,
    predictions: EventFile,
    extent: Extent,
    tolerance_s: float,
    ignore_tags: Collection[str] = (),
) -> Matches:
    """Match predicted to annotated events, within the clip's span and the spans that the annotations cover.

    `ignore_tags` serve only to point out a mistyped tag.
    """
    clock = extent.clock_for(annotations, predictions)
    check_annotations(annotations, clock, extent)
    marked = extent.events_of(annotations, clock)
    annotated = [event for event in marked.events if marked.covers(event.time)]
    if outside := sum(not (marked.covers(event.time) or is_remark(event)) for event in marked.events):
        warn(f"{annotations.path.name}: {outside} of its events lie outside its spans, and are not used.")
    predicted = extent.events_of(predictions, clock).events
    if not annotations.has_bounces:
        predicted = tuple(event for event in predicted if event.label == "H")
        warn(f"{annotations.path.name} lists hits alone, so the bounces of this clip are not scored.")
    if annotated or marked.spans is None:
        _warn_of_odd_annotations(annotations.path.name, annotated, ignore_tags)
    is_partial = marked.spans is None and is_cut_short(annotated, predicted)
    if is_partial:
        warn(
            f"{annotations.path.name} covers only a small part of the clip, from {annotated[0].time:.1f} to "
            f"{annotated[-1].time:.1f} s. What was found elsewhere may be true or false, so precision and F1 are left "
            "empty. Set start and end to the annotated part, or give the file spans, by hand or in rallyflow review."
        )
    elif marked.spans is None and covers_little(annotated, predicted):
        warn(
            f"{annotations.path.name} covers only a small part of the clip, from {annotated[0].time:.1f} to "
            f"{annotated[-1].time:.1f} s, and every event that was found elsewhere counts as false. If the rest was "
            "not annotated, give the file spans, by hand or in rallyflow review."
        )
    if offset := steady_offset(annotated, predicted, clock.fps):
        warn(
            f"The events of {predictions.path.name} lie steadily {abs(offset)} frames "
            f"{'after' if offset > 0 else 'before'} those of {annotations.path.name}. "
            "Check for an offset: both must count from the video's first frame, which is frame 0."
        )
    # Matching comes first, as an annotation at a span's edge may have its prediction just outside.
    matches = match_events(annotated, predicted, clock.fps, tolerance_s).matches
    scored = tuple(match for match in matches if marked.covers(match.event.time))
    return Matches(clock.fps, scored, annotations.started_from, is_partial or marked.spans == ())


def check_annotations(annotations: EventFile, clock: Clock, extent: Extent) -> None:
    """Refuse an event that is annotated twice, or that lies past the clip's end."""
    seen: dict[tuple[int, str], str] = {}
    for entry in annotations.entries:
        event = align_entry(annotations, entry, clock)
        subject = f"{annotations.path}, {entry.where}: the {LABEL_NAMES[event.label]} at frame {event.frame}"
        if extent.spans(event.time) and event.time > extent.duration + END_SLACK_S:
            cure = "State the file's fps if it counts at another rate"
            if entry.frame is None:
                cure = "Head the column time (ms) if it counts milliseconds"
            raise InputError(
                f"{subject} ({event.time:.1f} s) is past the clip's end at {extent.duration:.1f} s. "
                f"{cure}, or set end in clips.tsv to score only a part."
            )
        first = seen.setdefault((event.frame, event.label), entry.where)
        if first != entry.where:
            raise InputError(f"{subject} is a duplicate of {first}. Remove one.")


def _warn_of_odd_annotations(name: str, annotated: Sequence[Event], ignore_tags: Collection[str]) -> None:
    if not annotated:
        warn(f"{name} holds no event in this clip, so every prediction counts as false.")
    repeated = [
        event.frame
        for before, event in pairwise(annotated)
        if event.label == before.label and event.frame == before.frame + 1
    ]
    if repeated:
        warn(
            f"{name} marks an event again in the next frame, as at frame {repeated[0]} ({len(repeated)} in all). "
            "Each mark is scored, so the second counts as missed."
        )
    for tag in sorted({tag for event in annotated for tag in tags_of(event)}.difference(ignore_tags)):
        for part in (tag, *words_of(tag)):
            if meant := near_miss(part, ignore_tags):
                warn(f"{name}: events tagged '{tag}' are scored. Write '{meant}' to leave them out.")
                break


def covers_little(annotated: Sequence[Event], predicted: Sequence[Event]) -> bool:
    """Whether a clip seems only partly annotated: most predicted events, and at least four, are far from any mark."""
    times = [event.time for event in annotated]
    far = sum(bisect_left(times, each.time - PAUSE_S) == bisect_left(times, each.time + PAUSE_S) for each in predicted)
    return bool(times) and far >= max(MIN_UNANNOTATED, len(predicted) / 2)


def is_cut_short(annotated: Sequence[Event], predicted: Sequence[Event]) -> bool:
    """Whether annotations seem to begin late or stop early: most predicted events lie beyond them, and some far."""
    if not annotated:
        return False
    beyond = [max(annotated[0].time - event.time, event.time - annotated[-1].time) for event in predicted]
    is_most = sum(seconds > PAUSE_S for seconds in beyond) >= max(MIN_UNANNOTATED, len(predicted) / 2)
    return is_most and max(beyond) > BETWEEN_POINTS_S


def steady_offset(annotated: Sequence[Event], predicted: Sequence[Event], fps: float) -> int:
    """The constant lag in frames of predicted behind annotated events; 0 unless it fits far better than no lag."""
    least = max(round(MIN_OFFSET_S * fps), MIN_OFFSET_FRAMES)
    most = max(round(MAX_OFFSET_S * fps), MIN_OFFSET_FRAMES)
    scatter = max(round(OFFSET_SCATTER_S * fps), 1)
    frames = {label: [event.frame for event in predicted if event.label == label] for label in LABEL_NAMES}
    lags = sorted(
        frame - event.frame for event in annotated for frame in _within(frames[event.label], event.frame, most)
    )
    best = max((_within(lags, offset, scatter) for offset in range(-most, most + 1)), key=len)
    if len(best) < max(MIN_OFFSET_EVENTS, len(annotated) / 2, 2 * len(_within(lags, 0, scatter))):
        return 0
    offset = round(median(best))
    return offset if abs(offset) >= least else 0


def _within(rising: list[int], centre: int, reach: int) -> list[int]:
    return rising[bisect_left(rising, centre - reach) : bisect_right(rising, centre + reach)]
