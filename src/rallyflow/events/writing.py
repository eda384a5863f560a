"""Write events. This stands apart from the readers, so that a change to those reruns no detector."""

from dataclasses import asdict
from pathlib import Path

from rallyflow.events.event import Events
from rallyflow.files import write_json

FORMAT_VERSION = 1


def write_events(events: Events, path: Path) -> None:
    content = {"format_version": FORMAT_VERSION, "fps": events.fps, "events": list(map(asdict, events.events))}
    write_json(path, content)
