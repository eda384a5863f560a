"""How bounces are called."""

from typing import Literal

from pydantic import Field

from rallyflow.settings import Settings


class CourtSettings(Settings):
    lines: Literal["singles", "doubles"] = "singles"
    """The sidelines that a bounce is called against. The corners in the sheet are always the doubles court's."""
    pixel_error: float = Field(default=3.0, gt=0)
    """Standard error of the ball's place against the corners, in pixels of a 720p frame; scaled to the video."""
