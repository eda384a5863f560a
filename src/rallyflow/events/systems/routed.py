"""The system `routed`: for each camera, the events of the detector that suits it."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from rallyflow.errors import InputError
from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, System


class Routed(System):
    name = "routed"
    reads = ("parts",)
    is_local = True

    cameras: dict[str, str] = Field(default_factory=dict)
    """The event detector to use for each value of the `camera` column."""
    otherwise: str | None = None
    """The system for a clip whose camera is not listed. Without it, those clips are left out."""

    @model_validator(mode="after")
    def _no_circle(self) -> Self:
        if "routed" in (*self.cameras.values(), self.otherwise):
            raise ValueError("cannot route to itself. Name another system")
        return self

    def check(self) -> None:
        if not self.cameras:
            raise InputError("routed.cameras is missing. Give a system for each camera, such as {phone: rallyarb}.")

    def parts(self, camera: str | None) -> list[str]:
        return [part] if (part := self.cameras.get(camera or "", self.otherwise)) else []

    def every_part(self) -> Iterable[str]:
        return [*self.cameras.values(), *self.parts(None)]

    def detect(self, clip: Clip) -> Events:
        [events] = clip.parts
        return events
