"""The settings of how bounces are called in or out."""

from typing import Literal

from pydantic import Field

from rallyflow.settings import Settings


class CourtSettings(Settings):
    lines: Literal["auto", "singles", "doubles"] = "auto"
    """The sidelines that a ball is called against, where clips.tsv does not say. `auto` goes by the players."""
    pixel_error: float = Field(default=3.0, gt=0)
    """Standard error of the ball's place against the corners, in pixels of a 720p frame; scaled to the video."""
