"""Our own events file. This stands apart from the readers of users' files, whose changes must rerun no detector."""

import json
from dataclasses import asdict
from pathlib import Path

from rallyflow.events.event import Event, Events
from rallyflow.files import write_json

FORMAT_VERSION = 1


def write_events(events: Events, path: Path) -> None:
    content = {"format_version": FORMAT_VERSION, "fps": events.fps, "events": list(map(asdict, events.events))}
    write_json(path, content)


def read_written_events(path: Path) -> Events:
    """The events of a file that `write_events` wrote. Nothing has to be guessed, so it is quick."""
    content = json.loads(path.read_bytes())
    return Events(content["fps"], tuple(Event(**fields) for fields in content["events"]))
