"""Read one event from a row of a table or from an object of a JSON file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError, check_unused, warn
from rallyflow.events.event import LABEL_NAMES, Label, Outcome
from rallyflow.events.vocabulary import (
    HEADINGS,
    OUTCOME_WORDS,
    Meaning,
    find_headings,
    name_stroke,
    parse_label,
    ticks_per_second,
    words_of,
)
from rallyflow.tables import Row, may_be_thousands
from rallyflow.video.limits import MAX_FPS, MAX_FRAMES, MAX_HOURS, MIN_FPS

FREE_COLUMNS = ("notes", "note", "comment", "comments", "side", "score")
"""The columns of an events table, and the keys of a JSON event, that are ignored without a warning."""
DITTO_MARKS = ('"', "''", "\N{RIGHT DOUBLE QUOTATION MARK}", "\N{DITTO MARK}")
NESTED = "[...]"
"""The text that stands in a row's cell for a JSON list or object."""
MAX_PIXELS = 1e6
"""The largest coordinate of an event, in pixels. A larger one is damage, or a code for "missing"."""


@dataclass(frozen=True)
class Entry:
    """One event as its file gives it: by frame, by time in seconds, or by both."""

    where: str
    """The event's row or position in its file, for messages."""
    label: Label
    frame: int | None = None
    time: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """The event's fields other than its label, frame and time, by their names in `Event`."""


@dataclass(frozen=True)
class JsonRow(Row):
    """An object of a JSON file as a row of text, so that tables and JSON are read by the same rules."""

    where: str
    evidence: Any = None

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, {self.where}: {message}")


def json_row(path: Path, where: str, item: Any) -> JsonRow:
    """A JSON event as a row of text under lower-case keys. A list of words, such as tags, is joined by commas."""
    if not isinstance(item, dict):
        raise InputError(f'{path}, {where}: is not an event. Write it like {{"frame": 12, "label": "B"}}.')
    cells = {key.lower(): _as_text(value) for key, value in item.items()}
    if len(cells) < len(item):
        raise InputError(f"{path}, {where}: has two keys that differ only in case. Keep one.")
    return JsonRow(path, 0, cells, where, item.get("evidence"))


def _as_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ", ".join(value)
    elif isinstance(value, list | dict):
        value = NESTED
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def check_headings(path: Path, columns: tuple[str, ...], kind: str) -> None:
    """Refuse a misspelt column or key of an events file, and warn of the others that are not read."""
    headings = find_headings(columns)
    check_unused(path, columns, [headings.get(name, name) for name in HEADINGS], FREE_COLUMNS, kind)


def stated_rate(rows: Sequence[Row]) -> float | None:
    """The frame rate that the rows of an events file state, which must agree; None where none does."""
    stated = None
    for row in rows:
        column = find_headings(tuple(row.cells)).get("fps", "")
        rate = row.number(column)
        if rate is None:
            continue
        if not MIN_FPS <= rate <= MAX_FPS:
            raise row.error(f"fps is '{row.text(column)}'. Write a rate from {MIN_FPS} to {MAX_FPS}, such as 29.97.")
        if stated is not None and rate != stated:
            raise row.error(f"fps is {rate:g}, and {stated:g} before. Give the same rate throughout.")
        stated = rate
    return stated


def read_entry(row: Row, headings: dict[str, str], where: str, of_list: Meaning | None = None) -> Entry:
    """Read the event in one row of an events file. `of_list` is what the name of its JSON list says of it."""
    text = {name: row.text(headings.get(name, "")) for name in ("label", "stroke", "tag", "player")}
    for name, cell in text.items():
        if cell in DITTO_MARKS:
            raise row.error(f"the {name} is a ditto mark. Write it out.")
        if cell == NESTED:
            raise row.error(f"the {name} is a list or an object. Write it as text.")
    meaning = _meaning(row, text["label"], of_list)
    frame = _frame(row, headings.get("frame", ""))
    time = _time(row, headings.get("time", ""), is_needed=frame is None)
    if frame is None and time is None:
        raise row.error("has neither frame nor time. Give one.")
    if headings.get("stroke") == headings.get("label") and parse_label(text["label"]):
        text["stroke"] = ""  # One column gives both, and `meaning` has its stroke.
    details = {
        **read_position(row, headings.get("x", ""), headings.get("y", "")),
        "player": text["player"] or meaning.player,
        "confidence": _confidence(row, headings.get("confidence", "")),
        "evidence": _evidence(row.evidence if isinstance(row, JsonRow) else None),
        "tag": text["tag"].lower() or meaning.tag,
        "stroke": name_stroke(text["stroke"]) or meaning.stroke,
        "outcome": _outcome(row, headings.get("outcome", ""), meaning.label),
    }
    return Entry(where, meaning.label, frame, time, details)


def read_position(row: Row, x_column: str, y_column: str) -> dict[str, float | None]:
    """An event's `x` and `y` in pixels. Beside a whole number, 1,010 is more likely a thousand, and is refused."""
    values = {column: row.number(column) for column in (x_column, y_column)}
    given = {column: value for column, value in values.items() if value is not None}
    doubtful = [column for column, value in given.items() if value < 10 and may_be_thousands(row.text(column))]
    if doubtful and all(value.is_integer() or column in doubtful for column, value in given.items()):
        raise row.error(f"{doubtful[0]} is '{row.text(doubtful[0])}'. Write pixels with no separator of thousands.")
    for column, value in given.items():
        if abs(value) > MAX_PIXELS:
            raise row.error(f"{column} is {value:g}, which is in no picture. Write pixels, or leave it empty.")
    return {"x": values[x_column], "y": values[y_column]}


def _meaning(row: Row, label: str, of_list: Meaning | None) -> Meaning:
    meaning = parse_label(label)
    if meaning and of_list:
        if meaning.label != of_list.label:
            raise row.error(f"the label is '{label}', in a list of {LABEL_NAMES[of_list.label]}s. Move it.")
        return replace(of_list, stroke=meaning.stroke or of_list.stroke)
    if meaning := meaning or of_list:
        return meaning
    if not label:
        raise row.error("has no label. Write bounce or hit, or remove it if it is no event.")
    raise row.error(f"the label is '{label:.60}'. Write bounce or hit (B or H), or a stroke such as forehand.")


def _frame(row: Row, column: str) -> int | None:
    frame = row.whole_number(column)
    if frame is not None and not 0 <= frame <= MAX_FRAMES:
        raise row.error(f"{column} is '{row.text(column)}'. Write a frame number from 0 to {MAX_FRAMES}.")
    return frame


def _time(row: Row, column: str, is_needed: bool) -> float | None:
    """An event's time in seconds. Beside a frame, a time that no video has, such as a time of day, is only reported."""
    text = row.text(column)
    time = row.seconds(column)
    if time is None:
        return None
    ticks = 1 if ":" in text else ticks_per_second(column)
    if ticks is None:
        raise row.error(f"{column} is '{text}', in no stated unit. Head that column time (s) or time (ms).")
    if ticks > 1 and may_be_thousands(text):
        raise row.error(f"{column} is '{text}'. Write milliseconds with no separator of thousands.")
    if 0 <= time / ticks <= MAX_HOURS * 3600:
        return time / ticks
    if is_needed:
        raise row.error(
            f"{column} is '{text}', which is not within a video's {MAX_HOURS} hours. "
            "Count from its first frame, and head a column of milliseconds time (ms)."
        )
    warn(f"{row.path.name}: {column} is not in seconds since the video's first frame. The frames were used.")
    return None


def _outcome(row: Row, column: str, label: Label) -> Outcome | None:
    words = " ".join(words_of(row.text(column)))
    if words not in OUTCOME_WORDS:
        warn(f"{row.path.name}: the outcome '{row.text(column):.60}' is not used. Write in, out, net or let.")
    elif OUTCOME_WORDS[words] and label == "B":
        warn(f"{row.path.name}: a bounce's outcome is not used. Give it to the hit before.")
    return OUTCOME_WORDS.get(words) if label == "H" else None


def _confidence(row: Row, column: str) -> float | None:
    try:
        return row.number(column)
    except InputError:
        warn(f"{row.path.name}: a confidence that is not a number is not used.")
        return None


def _evidence(stated: Any) -> dict[str, Any]:
    """A detector's evidence for an event, as a JSON file states it: finite numbers, booleans and text, else None."""
    evidence: dict[str, Any] = {}
    for key, value in stated.items() if isinstance(stated, dict) else ():
        is_number = isinstance(value, int | float) and math.isfinite(value)
        evidence[_as_text(key)] = value if is_number else _as_text(value) if isinstance(value, str) else None
    return evidence
