"""Write and reread our own events file. Apart from the readers of users' files, so their changes rerun nothing."""

import json
from pathlib import Path
from typing import Any

from rallyflow.events.event import Event, Events
from rallyflow.files import write_json
from rallyflow.tables import write_table

FORMAT_VERSION = 1
TABLE_COLUMNS = ("frame", "time", "label", "x", "y", "player", "confidence", "tag", "stroke", "fps")


def write_events(events: Events, path: Path) -> None:
    write_json(path, {"format_version": FORMAT_VERSION} | as_content(events))


def as_content(events: Events) -> dict[str, Any]:
    """The events as the content of a JSON file. Fields that only a user fills are left out where they are empty."""
    listed = [{key: value for key, value in vars(e).items() if key != "outcome" or value} for e in events.events]
    content: dict[str, Any] = {"fps": events.fps, "events": listed}
    if events.spans is not None:
        content["spans"] = events.spans
    if events.points:
        content["points"] = [{key: value for key, value in vars(p).items() if value is not None} for p in events.points]
    return content


def write_events_table(events: Events, path: Path) -> None:
    """Write the events for a spreadsheet, without their evidence. Each row has the rate, so the table stands alone."""
    write_table(path, TABLE_COLUMNS, (vars(event) | {"fps": events.fps} for event in events.events))


def read_written_events(path: Path) -> Events:
    """The events of a file that `write_events` wrote. Nothing has to be guessed, so it is quick."""
    content = json.loads(path.read_bytes())
    return Events(content["fps"], tuple(Event(**fields) for fields in content["events"]))
