"""What a user may tune in finding and following the ball."""

from pydantic import Field

from rallyflow.settings import Settings


class DetectionSettings(Settings):
    weights: str | None = None
    """A file made by `rallyflow train ball`, in place of the packaged weights."""
    proposals: int = Field(default=20, ge=8, le=256)
    """Moving spots that the network scores in each frame. More cost time, and help where much else moves."""


class TrackingSettings(Settings):
    max_gap: float = Field(default=0.4, ge=0, le=2)
    """Seconds without a detection that the ball's track bridges. A ball is seldom hidden by a player for longer."""
    min_coverage: float = Field(default=0.3, ge=0, le=1)
    """A clip with a ball in a smaller share of its frames, the pauses between points aside, gets a warning."""
    min_rally_coverage: float = Field(default=0.6, ge=0, le=1)
    """A rally with a detected ball in a smaller share of its frames gets a warning. Most have over 0.8."""
