"""Parse the files in which people and detectors write down events: tables, and JSON in several layouts."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from rallyflow.errors import InputError, check_unused, warn
from rallyflow.events import boris, swingvision
from rallyflow.events.entries import (
    FREE_COLUMNS,
    Entry,
    check_headings,
    json_row,
    read_entry,
    read_position,
    stated_rate,
)
from rallyflow.events.event import Events, Label, PointNote, Spans
from rallyflow.events.point_notes import read_point_notes
from rallyflow.events.vocabulary import HEADINGS, Meaning, find_headings, parse_label
from rallyflow.events.writing import FORMAT_VERSION, as_content
from rallyflow.files import read_json
from rallyflow.tables import Row, Table, read_table, remove_thousands_separators
from rallyflow.video.limits import MAX_FRAMES, MAX_HOURS

FREE_KEYS = (
    *("video", "width", "height", "n_frames", "num_frames", "num_events"),
    *("annotator", "created", "policy_version", "source", "notes", "comment", "copied_from", "made_on"),
)
"""Top-level keys of a JSON events file that are ignored: the notes of the editor, the event benchmark and E2E-Spot."""
LIST_KEYS = ("events", "bounces", "hits", "shots")
"""The usual names of a JSON file's lists of events. A misspelling of one is refused."""
TRACKNET_COLUMNS = ("file name", "visibility", "x-coordinate", "y-coordinate", "status")
TRACKNET_STATUS: dict[int, Label] = {1: "H", 2: "B"}

RowT = TypeVar("RowT", bound=Row)


@dataclass(frozen=True)
class EventFile:
    """One clip's events as a file states them, before they are converted to that clip's frames and times."""

    path: Path
    fps: float | None
    """The frame rate that the file declares, if any."""
    has_bounces: bool = field(default=True, kw_only=True)
    """Whether the file's format can hold bounces. One that lists hits alone does not say that there are none."""
    entries: list[Entry]
    spans: Spans | None = None
    started_from: str | None = None
    """The detector whose events were corrected to make this file's annotations."""
    points: tuple[PointNote, ...] = ()

    @classmethod
    def of(cls, events: Events, path: Path) -> "EventFile":
        """The parsed content that a file of these bounces and hits would have."""
        return _parse_object(path, as_content(events), ())


def parse_events(path: Path, names: Collection[str] = ()) -> EventFile:
    """The events of a JSON file, a text table or a workbook. `names` pick the clip from a file that holds several."""
    return _parse_json(path, names) if path.suffix.lower() == ".json" else _parse_table(path, names)


def original_of(path: Path) -> str | None:
    """The path of the file whose events the editor copied into this one; None where it is not stated."""
    with suppress(InputError, KeyError, TypeError):  # The job that reads a faulty file reports its error.
        return str(read_json(path)["copied_from"]["path"])
    return None


def _parse_table(path: Path, names: Collection[str]) -> EventFile:
    expected = "the columns label, and frame or time"
    tried: list[Sequence[str]] = []

    def is_header(columns: Sequence[str]) -> bool:
        tried.append(columns)
        return any(test(columns) for test in (_is_tracknet, _is_event_header, swingvision.is_header, boris.is_header))

    table = read_table(path, is_header, expected, names)
    if swingvision.is_header(table.columns):
        return replace(_parse_export(path, swingvision.as_events(table), names), has_bounces=False)
    if boris.is_header(table.columns):
        return _parse_export(path, boris.as_events(table, tried[:-1], names), names)
    rows = _rows_of_clip(path, table.rows, names)
    if _is_tracknet(table.columns):
        check_unused(path, table.columns, (*TRACKNET_COLUMNS, "fps", *HEADINGS["clip"]), FREE_COLUMNS)
        entries = [_tracknet_entry(row) for row in rows if row.whole_number("status")]
    else:
        check_headings(path, tuple(table.columns), "column")
        headings = find_headings(tuple(table.columns))
        frames = headings.get("frame", "")
        # With no plain frame number beside it, 1.480 may as well be seconds under the wrong heading.
        if any(row.text(frames).isdecimal() for row in rows):
            remove_thousands_separators(rows, frames)
        entries = [read_entry(row, headings, f"row {row.line}") for row in rows]
    return EventFile(path, stated_rate(rows), entries)


def _parse_export(path: Path, table: Table, names: Collection[str]) -> EventFile:
    """The events of a BORIS or SwingVision table that has been converted to our own headings."""
    rows, headings = _rows_of_clip(path, table.rows, names), find_headings(tuple(table.columns))
    return EventFile(path, stated_rate(rows), [read_entry(row, headings, f"row {row.line}") for row in rows])


def _is_tracknet(columns: Sequence[str]) -> bool:
    return "file name" in columns and "status" in columns


def _is_event_header(columns: Sequence[str]) -> bool:
    headings = find_headings(tuple(columns))
    return "label" in headings and ("frame" in headings or "time" in headings)


def _tracknet_entry(row: Row) -> Entry:
    number = re.search(r"(?<!\d)(\d{1,12})(\.[A-Za-z]+)?$", row.text("file name"))
    label = TRACKNET_STATUS.get(row.whole_number("status") or 0)
    if not number or not label or int(number[1]) > MAX_FRAMES:
        raise row.error("needs a file name such as 0012.jpg and a status of 0, 1 (hit) or 2 (bounce).")
    position = read_position(row, "x-coordinate", "y-coordinate")
    return Entry(f"row {row.line}", label, int(number[1]), details=position)


def _parse_json(path: Path, names: Collection[str]) -> EventFile:
    content = read_json(path)
    if isinstance(content, list) and content:
        clips = [clip for clip in content if isinstance(clip, dict) and "video" in clip and _event_lists(clip)]
        content = _object_of_clip(path, clips, names) if len(clips) == len(content) else {"events": content}
    return _parse_object(path, content if isinstance(content, dict) else {}, names)


def _object_of_clip(path: Path, clips: list[dict[str, Any]], names: Collection[str]) -> dict[str, Any]:
    """One clip's object from the list of clips that E2E-Spot keeps in one file."""
    chosen = _pick_clip(path, dict.fromkeys(str(clip["video"]) for clip in clips), names)
    first, *repeats = (clip for clip in clips if str(clip["video"]) == chosen)
    if repeats:
        raise InputError(f"{path}: lists the video '{chosen}' twice. Join the two.")
    return first


def _event_lists(content: dict[str, Any]) -> dict[str, Meaning | None]:
    """The keys of a JSON file that hold lists of events, each with the label that its name implies, as 'hits' does."""
    lists: dict[str, Meaning | None] = {}
    for key, value in content.items():
        meaning = parse_label(key.lower().removesuffix("_events").removesuffix("s"))
        if isinstance(value, list) and (meaning or key.lower() == "events"):
            lists[key] = meaning
    return lists


def _parse_object(path: Path, content: dict[str, Any], names: Collection[str]) -> EventFile:
    if content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path}: was written by a later rallyflow. Upgrade to read it.")
    spans = _read_spans(path, next((value for key, value in content.items() if key.lower() == "spans"), None))
    points = next((value for key, value in content.items() if key.lower() == "points"), None)
    content = {key: value for key, value in content.items() if key.lower() not in ("spans", "points")}
    lists = _event_lists(content)
    top = json_row(path, "at its top", {key: value for key, value in content.items() if key not in lists})
    _check_top_keys(top, [key for key in content if key not in lists and isinstance(content[key], list | dict)])
    if not lists and points is None:
        raise InputError(f"{path}: holds no events. Give it a list named events, or lists named bounces and hits.")
    rows: list[Row] = [top]
    listed: dict[str, list[Entry]] = {}
    for key, meaning in lists.items():
        objects = [json_row(path, f"entry {number} of {key}", item) for number, item in enumerate(content[key], 1)]
        for keys in dict.fromkeys(tuple(row.cells) for row in objects):
            check_headings(path, keys, "key")
        own = _rows_of_clip(path, objects, names)
        listed[key] = [read_entry(row, find_headings(tuple(row.cells)), row.where, meaning) for row in own]
        rows += own
    entries, started_from = _join_lists(path, listed), top.text("started_from") or None
    if spans is None and points is not None and not entries:
        spans = ()  # A file of points alone does not say that the clip has no events.
    return EventFile(path, stated_rate(rows), entries, spans, started_from, read_point_notes(path, points))


def _read_spans(path: Path, stated: Any) -> Spans | None:
    if stated is None:
        return None
    from pydantic import TypeAdapter, ValidationError  # Imported here, as it is too slow to load for every matching.

    try:
        spans = TypeAdapter(Spans).validate_python(stated)
    except ValidationError as error:
        raise InputError(f"{path}: spans is not a list of pairs. Write seconds, like [[0, 12.5], [40, 61]].") from error
    for number, (start, end) in enumerate(spans, 1):
        if not 0 <= start < end <= MAX_HOURS * 3600:
            raise InputError(f"{path}, span {number}: runs from {start:g} to {end:g} s. Give its start, then its end.")
    return spans


def _check_top_keys(top: Row, containers: list[str]) -> None:
    """Check a JSON file's top-level keys. Only a list or an object can be a mistyped list of events."""
    if no_lists := [key for key in containers if key.lower() in LIST_KEYS]:
        raise InputError(f'{top.path}: {no_lists[0]} is not a list. Write it like [{{"frame": 12, "label": "B"}}].')
    check_unused(top.path, containers, (*LIST_KEYS, "spans", "points"), FREE_KEYS, "key")
    scalars = [key for key in top.cells if key not in map(str.lower, containers)]
    rate = find_headings(tuple(top.cells)).get("fps", "fps")
    offset_is_zero = top.text("frame_offset") in ("", "0")
    known = (rate, "format_version", "started_from")
    check_unused(top.path, scalars, known, FREE_KEYS + ("frame_offset",) * offset_is_zero, "key")


def _join_lists(path: Path, listed: dict[str, list[Entry]]) -> list[Entry]:
    """The events of all of a JSON file's lists, joined.

    Some detectors write each event twice, so `events` alone gives its labels.
    """
    main = next((key for key in listed if key.lower() == "events"), "")
    entries = listed.get(main, [])
    labels = {entry.label for entry in entries}
    moments = {(entry.label, entry.frame, entry.time) for entry in entries}
    moments |= {(entry.label, entry.frame, None) for entry in entries}
    for key, others in listed.items():
        entries = entries + [entry for entry in others if entry.label not in labels]
        if any(entry.label in labels and (entry.label, entry.frame, entry.time) not in moments for entry in others):
            warn(f"{path.name}: the list '{key}' differs from '{main}', and is not used. Join the two.")
    return entries


def _rows_of_clip(path: Path, rows: list[RowT], names: Collection[str]) -> list[RowT]:
    clips = [row.text(find_headings(tuple(row.cells)).get("clip", "")) for row in rows]
    held = dict.fromkeys(filter(None, clips))
    if len(held) > 1 and "" in clips:
        raise rows[clips.index("")].error("names no clip, and the file holds several. Fill in that column.")
    chosen = _pick_clip(path, held, names)
    return [row for row, clip in zip(rows, clips, strict=True) if clip in (chosen, "")]


def _pick_clip(path: Path, held: Collection[str], names: Collection[str]) -> str:
    """The clip of an events file that has one of these names; empty where the file names no clips."""
    chosen = [clip for clip in held if clip in names or Path(clip).stem in names]
    if len(held) == 1 and not chosen:
        chosen = list(held)
        if names:
            warn(f"{path.name} says that its events are of '{chosen[0]}'. Check that they belong to this clip.")
    if held and len(chosen) != 1:
        raise InputError(
            f"{path}: holds {len(held)} clips, and it is not clear which is meant. "
            f"Name the clip or its video after one of them, such as '{next(iter(held))}'."
        )
    return next(iter(chosen), "")
