"""The formats in which people and detectors write down events, parsed to what each file says."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from rallyflow.errors import InputError, explain, warn
from rallyflow.events.event import Events, Label
from rallyflow.events.writing import FORMAT_VERSION
from rallyflow.files import read_json
from rallyflow.tables import Row, Table, read_table

LABELS = {"b": "B", "bounce": "B", "h": "H", "hit": "H", "shot": "H", "swing": "H", "serve": "H"}
TRACKNET_STATUS = {1: "H", 2: "B"}
COLUMNS = {
    "frame": ("frame", "frames", "frame number", "frame_number"),
    "time": ("time", "time (s)", "time_s", "seconds", "timestamp"),
    "label": ("label", "event", "type", "class"),
    "clip": ("clip", "video"),
}
"""The headings under which a spreadsheet may give each field."""


class Mark(BaseModel):
    """One event as its file gives it: by frame, by time or by both."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    place: str
    """Where it stands in the file, for messages."""
    label: Label
    frame: Annotated[int, Field(ge=0)] | None = None
    time: Annotated[float, Field(ge=0)] | None = None
    x: float | None = None
    y: float | None = None
    player: str | None = None
    confidence: float | None = None
    evidence: dict[str, Any] = {}
    tag: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_label(cls, fields: dict[str, Any]) -> dict[str, Any]:
        side, _, word = str(fields.get("label") or "").strip().lower().rpartition("_court_")
        if word not in LABELS:
            raise ValueError(f"the label is '{fields.get('label') or ''}'. Write bounce or hit (B or H)")
        if fields.get("frame") is None and fields.get("time") is None:
            raise ValueError("has neither frame nor time. Give one")
        implied = {"player": side if LABELS[word] == "H" else None, "tag": "serve" if word == "serve" else None}
        return fields | {"label": LABELS[word]} | {key: fields.get(key) or implied[key] or None for key in implied}

    @field_validator("tag")
    @classmethod
    def _lower(cls, tag: str | None) -> str | None:
        return tag and tag.strip().lower()


@dataclass(frozen=True)
class EventFile:
    path: Path
    fps: float | None
    """The rate that the file declares, if any."""
    marks: list[Mark]

    @classmethod
    def of(cls, events: Events, path: Path) -> "EventFile":
        """What a file of these events would say."""
        marks = [_mark(path, f"event {number}", asdict(event)) for number, event in enumerate(events.events, 1)]
        return cls(path, events.fps, marks)


def parse_events(path: Path, names: Collection[str] = ()) -> EventFile:
    """Parse a JSON or CSV file of events. `names` pick the clip from a file that holds several."""
    return _parse_json(path, names) if path.suffix.lower() == ".json" else _parse_table(path, names)


def _mark(path: Path, place: str, fields: Any) -> Mark:
    if not isinstance(fields, dict):
        raise InputError(f'{path}, {place}: is not an event. Write it like {{"frame": 12, "label": "B"}}.')
    try:
        return Mark.model_validate(fields | {"place": place})
    except ValidationError as error:
        raise InputError(f"{path}, {place}: {explain(error)}") from error


def _parse_json(path: Path, names: Collection[str]) -> EventFile:
    content = read_json(path)
    if isinstance(content, list):
        clips = {str(clip["video"]): clip for clip in content if isinstance(clip, dict) and "video" in clip}
        content = clips.get(_pick_clip(path, clips, names))
    implied: dict[str, dict[str, str]] = {"events": {}, "bounces": {"label": "B"}, "shots": {"label": "H"}}
    lists = [key for key in implied if isinstance(content, dict) and isinstance(content.get(key), list)]
    if not lists:
        raise InputError(f"{path}: holds no events. Give it a list named events, or lists named bounces and shots.")
    if content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path}: was written by a later rallyflow. Upgrade to read it.")
    fps = content.get("fps")
    if fps is not None and not (isinstance(fps, int | float) and 0 < fps < float("inf")):
        raise InputError(f"{path}: fps is '{fps}'. Write a positive number, such as 29.97.")
    marks = [
        _mark(path, f"entry {number} of {key}", fields | implied[key] if isinstance(fields, dict) else fields)
        for key in (["events"] if "events" in lists else lists)
        for number, fields in enumerate(content[key], 1)
    ]
    return EventFile(path, fps, marks)


def _pick_clip(path: Path, held: Collection[str], names: Collection[str]) -> str:
    """E2E-Spot keeps many clips in one file, and so may a spreadsheet."""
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


def _heading(field: str, columns: Collection[str]) -> str:
    return next((name for name in COLUMNS[field] if name in columns), "")


def _is_tracknet(columns: Sequence[str]) -> bool:
    return {"file name", "status"} <= set(columns)


def _is_sheet(columns: Sequence[str]) -> bool:
    return bool(_heading("label", columns) and (_heading("frame", columns) or _heading("time", columns)))


def _parse_table(path: Path, names: Collection[str]) -> EventFile:
    table = read_table(
        path, lambda columns: _is_tracknet(columns) or _is_sheet(columns), "the columns label, and frame or time"
    )
    own = _rows_of_clip(path, table, names)
    if _is_tracknet(table.columns):
        rows = [(row, _tracknet_fields(row)) for row in own if row.whole_number("status")]
    else:
        rows = [(row, _sheet_fields(row)) for row in own]
    rates = {row.number("fps") for row in own} - {None}
    if len(rates) > 1 or any(rate is not None and rate <= 0 for rate in rates):
        raise InputError(f"{path}: the fps column must hold one positive rate. Give the same in every row.")
    return EventFile(path, next(iter(rates), None), [_mark(path, f"row {row.line}", fields) for row, fields in rows])


def _rows_of_clip(path: Path, table: Table, names: Collection[str]) -> list[Row]:
    column = _heading("clip", table.columns)
    held = dict.fromkeys(row.text(column) for row in table.rows if row.text(column))
    if len(held) < 2:
        _pick_clip(path, held, names)
        return table.rows
    if unnamed := next((row for row in table.rows if not row.text(column)), None):
        raise unnamed.error(f"names no {column}, and the file holds several. Fill in that column.")
    chosen = _pick_clip(path, held, names)
    return [row for row in table.rows if row.text(column) == chosen]


def _tracknet_fields(row: Row) -> dict[str, Any]:
    number = re.search(r"(\d+)(\.[A-Za-z]+)?$", row.text("file name"))
    label = TRACKNET_STATUS.get(row.whole_number("status") or 0)
    if not number or not label:
        raise row.error("needs a file name such as 0012.jpg and a status of 0, 1 (hit) or 2 (bounce).")
    return {"frame": int(number[1]), "label": label, "x": row.number("x-coordinate"), "y": row.number("y-coordinate")}


def _sheet_fields(row: Row) -> dict[str, Any]:
    frame, time, label = (_heading(field, row.cells) for field in ("frame", "time", "label"))
    return {
        "frame": row.whole_number(frame),
        "time": row.seconds(time),
        "label": row.text(label),
        **{column: row.number(column) for column in ("x", "y")},
        **{column: row.text(column) for column in ("tag", "player")},
    }
