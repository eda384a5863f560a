"""What a user may tune in finding and posing the players."""

from pydantic import Field

from rallyflow.settings import Settings


class PlayerSettings(Settings):
    weights: str | None = None
    """A folder that holds pose_landmark_full.tflite, in place of the download."""
    every_frame: bool = False
    """Pose every frame. Otherwise it is closely around a player's own hit, seldom between, and never in dead time."""
    min_coverage: float = Field(default=0.5, ge=0, le=1)
    """A player who is posed in a smaller share of a clip's frames gets a warning. A rally on its own has over 0.8."""
