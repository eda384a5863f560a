"""What a user can set of the cleaning of a motion."""

from pydantic import Field

from rallyflow.settings import Settings

FPS = 25.0
"""The rate of a cleaned motion, and so of every score that counts frames."""


class CleaningSettings(Settings):
    median_frames: int = Field(default=3, ge=1, le=25)
    """Width of the median filter at 25 fps; an even width is widened by one. 3 removes one-frame spikes. The
    paper's 15 lasts longer than a step, and so flattens the swing of a walking foot."""
