"""Read the hits and bounces of a workflow job's clip, with the user's corrections."""

from collections.abc import Mapping

from rallyflow.errors import warn
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import Play, choose_events
from rallyflow.events.event import Events
from rallyflow.events.formats import parse_events
from rallyflow.events.writing import read_written_events
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job


def read_found(job: Job) -> dict[str, Events]:
    """The hits and bounces that each detector found in a workflow job's clip, by the detector's name."""
    return dict(zip(job.params.systems, map(read_written_events, job.inputs("events")), strict=True))


def read_play(job: Job, found: Mapping[str, Events]) -> Play:
    """The hits and bounces from which a clip's match is decoded: the corrected ones, or else the first detector's."""
    return read_corrected(job, found) or choose_events(*next(iter(found.items()), ("", Events(1.0, ()))))


def read_corrected(job: Job, found: Mapping[str, Events]) -> Play | None:
    """A clip's annotated events within their spans, and the first detector's elsewhere. None if unannotated."""
    if not (path := job.optional_input("annotations")):
        return None
    clip, (system, first) = job.params.clip, next(iter(found.items()), ("", None))
    extent = extent_of(job.optional_input("track"), job.optional_input("probe"), clip, job.optional_input("timeline"))
    annotations = parse_events(path, clip["names"])
    if not (rate := annotations.fps or (first.fps if first else 0.0)) and not extent.clock:
        warn(f"{path.name} states no frame rate, so no shots are listed. Set fps in clips.tsv.")
        return None
    annotated = extent.events_of(annotations, extent.clock or Clock(rate))
    return choose_events(system, first or Events(annotated.fps, ()), annotated)
