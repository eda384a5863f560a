"""The bounces of one system, and the hits of another."""

from pydantic import field_validator

from rallyflow.errors import InputError
from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, System


class Fused(System):
    name = "fused"
    reads = ("parts",)
    is_local = True

    bounces: str | None = None
    """The system whose bounce frames are taken."""
    rest: str | None = None
    """The system that gives everything else."""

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
    """The bounces of the first and the hits of the second, both counted in the same frames."""
    events = [event for event in bounces.events if event.label == "B"]
    events += [event for event in rest.events if event.label != "B"]
    return Events(rest.fps, tuple(sorted(events, key=lambda event: event.frame)))
