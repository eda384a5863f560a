"""The settings of how a video is cut into pieces, and of its overlay."""

from pydantic import Field

from rallyflow.settings import Settings


class VideoSettings(Settings):
    piece_s: float = Field(default=120.0, ge=2, le=86_400)
    """The longest piece of a clip, in seconds. Each is a job that is kept when finished; more work makes more."""
    overlay: bool = False
    """Whether a plain call also writes overlay.mp4, as the target `overlay` does."""
