"""The event detector `fused`, which takes its bounces from one detector and its hits from another."""

from dataclasses import replace

from pydantic import field_validator

from rallyflow.errors import InputError
from rallyflow.events.clock import Clock, is_same_rate
from rallyflow.events.event import Event, Events
from rallyflow.events.systems.system import Clip, System


class Fused(System):
    name = "fused"
    reads = ("parts",)
    is_local = True

    bounces: str | None = None
    """The system whose bounces the fused system takes."""
    rest: str | None = None
    """The system from which the fused system takes its hits."""

    @field_validator("bounces", "rest")
    @classmethod
    def _no_circle(cls, system: str | None) -> str | None:
        if system in ("routed", "fused"):
            raise ValueError("name a system that is not itself made of others. routed can route to fused")
        return system

    def check(self) -> None:
        if not self.parts(None):
            raise InputError("the system fused is made of two others. Name them as fused.bounces and fused.rest.")

    def parts(self, camera: str | None) -> list[str]:
        return [self.bounces, self.rest] if self.bounces and self.rest else []

    def detect(self, clip: Clip) -> Events:
        return fuse(*clip.parts)


def fuse(bounces: Events, rest: Events) -> Events:
    """The bounces of one event detector and the hits of another, counted in the frames of the second."""
    events = [event for event in _at_rate(bounces, rest.fps) if event.label == "B"]
    events += [event for event in rest.events if event.label != "B"]
    return Events(rest.fps, tuple(sorted(events, key=lambda event: event.frame)))


def _at_rate(part: Events, fps: float) -> list[Event]:
    """Events converted to frames of this rate. Imported predictions have their own where the clip states none."""
    if is_same_rate(part.fps, fps):
        return list(part.events)
    clock = Clock(fps)
    moved = (replace(event, frame=clock.frame_at(event.time)) for event in part.events)
    return [replace(event, time=clock.time_of(event.frame)) for event in moved]
