"""A clip's annotations as the editor holds them, by frame number, and the JSON file that stores them."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.events.clock import Clock
from rallyflow.events.event import End, Label, Outcome, Spans
from rallyflow.events.formats import parse_events
from rallyflow.events.reading import align
from rallyflow.events.writing import FORMAT_VERSION
from rallyflow.files import read_json
from rallyflow.video.limits import MAX_FRAMES

KEPT_KEYS = ("annotator", "source", "notes", "comment", "created", "policy_version")
"""The keys in which a JSON file of annotations says who made it and how. The editor's corrected copy keeps them."""
TIME_DECIMALS = 6

Frame = Annotated[int, Field(ge=0, le=MAX_FRAMES + 1)]
Count = Annotated[int, Field(ge=0, le=99)]


class Mark(BaseModel, allow_inf_nan=False):
    """An annotated hit or bounce in the editor: its frame and details, without a time or a detector's confidence."""

    frame: Frame
    label: Label
    player: str | None = None
    stroke: str | None = None
    tag: str | None = None
    outcome: Outcome | None = None
    x: float | None = None
    y: float | None = None


class Note(BaseModel, allow_inf_nan=False):
    """The user's correction of a tennis point in the editor, with the fields of `PointNote`."""

    time: Annotated[float, Field(ge=0)]
    winner_end: End | None = None
    is_point: bool | None = None
    changed_ends: bool | None = None
    score: str | None = None
    games: tuple[Count, Count] | None = None
    set: Count | None = None


class Annotations(BaseModel):
    events: list[Mark] = []
    spans: list[tuple[Frame, Frame]] = []
    """The reviewed stretches of a clip: the first frame of each, and the one after its last."""
    started_from: str | None = None
    points: list[Note] = []
    """The user's notes on tennis points in the file's order, since the later of two on one point counts."""


@dataclass(frozen=True)
class Reading:
    """The annotations that were read from a file, with the warnings from reading it."""

    annotations: Annotations
    has_spans: bool
    """Whether an annotations file lists reviewed spans. Without any, the whole clip counts as reviewed."""
    warnings: list[str]


def read_annotations(path: Path, names: list[str], clock: Clock, frames: int) -> Reading:
    """Read a clip's annotations from a file of any known format, for a video that has `frames` frames."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RallyflowWarning)
        file = parse_events(path, names)
        events = align(file, clock).events
    marks = [Mark(**{name: getattr(event, name) for name in Mark.model_fields}) for event in events]
    spans = [(0, frames)] if file.spans is None else _in_frames(file.spans, clock)
    notes = [Note(**vars(note)) for note in file.points]
    annotations = Annotations(events=marks, spans=spans, started_from=file.started_from, points=notes)
    return Reading(annotations, file.spans is not None, [str(warning.message) for warning in caught])


def read_header(path: Path) -> dict[str, Any]:
    """Read the provenance keys of a JSON file of annotations: who made it, from which file, and on which video."""
    content = read_json(path) if path.suffix.lower() == ".json" else None
    keys = (*KEPT_KEYS, "copied_from", "made_on")
    return {key: content[key] for key in keys if key in content} if isinstance(content, dict) else {}


def render_annotations(annotations: Annotations, clock: Clock, header: dict[str, Any]) -> bytes:
    """A clip's annotations as JSON with a line for each event and note, so that a person can read and diff the file."""
    if any(first >= stop for first, stop in annotations.spans):
        raise InputError("A reviewed span ends before it starts.")
    spans = [[_edge(frame, clock) for frame in span] for span in annotations.spans]
    top = {"format_version": FORMAT_VERSION, "fps": clock.fps, **header}
    top |= {"started_from": annotations.started_from, "spans": spans}
    events = (
        {"frame": mark.frame, "time": round(clock.time_of(mark.frame), TIME_DECIMALS)}
        | {name: _unambiguous(value) for name, value in vars(mark).items() if value is not None}
        for mark in annotations.events
    )
    lines = [f" {_dump(key)}: {_dump(value)}," for key, value in top.items()]
    if notes := [f"  {_dump(note.model_dump(exclude_none=True))}" for note in annotations.points]:
        lines += [' "points": [', ",\n".join(notes), " ],"]
    listed = ",\n".join(f"  {_dump(event)}" for event in events)
    return "\n".join(["{", *lines, ' "events": [', listed, " ]", "}", ""]).encode()


_dump = json.JSONEncoder(ensure_ascii=False).encode


def _unambiguous(value: Any) -> Any:
    """Round a pixel coordinate such as 1.234 to two decimals, so that no reader takes it for 1,234."""
    return round(value, 2) if isinstance(value, float) and abs(value) < 10 else value


def _edge(frame: int, clock: Clock) -> float:
    """A reviewed span's edge in seconds, midway between two frames, where rounding puts no frame on the wrong side."""
    return round((clock.time_of(frame - 1) + clock.time_of(frame)) / 2, TIME_DECIMALS) if frame else 0.0


def _in_frames(spans: Spans, clock: Clock) -> list[tuple[int, int]]:
    """Convert reviewed spans in seconds to sorted ranges of frame numbers that do not touch."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        first, last = max(clock.frame_at(start), 0), clock.frame_at(end)
        first, stop = first + (clock.time_of(first) < start), min(last + (clock.time_of(last) <= end), MAX_FRAMES)
        if joined and first <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(stop, joined[-1][1]))
        elif first < stop:
            joined.append((first, stop))
    return joined
