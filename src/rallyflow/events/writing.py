"""Our own events file. This stands apart from the readers of users' files, whose changes must rerun no detector."""

import json
from dataclasses import asdict
from pathlib import Path

from rallyflow.events.event import Event, Events
from rallyflow.files import write_json
from rallyflow.tables import write_table

FORMAT_VERSION = 1
TABLE_COLUMNS = ("frame", "time", "label", "x", "y", "player", "confidence", "tag", "stroke", "fps")


def write_events(events: Events, path: Path) -> None:
    content = {"format_version": FORMAT_VERSION, "fps": events.fps, "events": list(map(asdict, events.events))}
    write_json(path, content if events.spans is None else content | {"spans": events.spans})


def write_events_table(events: Events, path: Path) -> None:
    """Write the events for a spreadsheet, without their evidence. Each row has the rate, so the table stands alone."""
    write_table(path, TABLE_COLUMNS, (vars(event) | {"fps": events.fps} for event in events.events))


def read_written_events(path: Path) -> Events:
    """The events of a file that `write_events` wrote. Nothing has to be guessed, so it is quick."""
    content = json.loads(path.read_bytes())
    return Events(content["fps"], tuple(Event(**fields) for fields in content["events"]))
