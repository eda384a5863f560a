"""One system made of two."""

from rallyflow.events.event import Events


def fuse(bounces: Events, rest: Events) -> Events:
    """The bounces of the first and the hits of the second, both counted in the same frames."""
    events = [event for event in bounces.events if event.label == "B"]
    events += [event for event in rest.events if event.label != "B"]
    return Events(rest.fps, tuple(sorted(events, key=lambda event: event.frame)))
