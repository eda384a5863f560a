"""What a user may change in each event decoder."""

from pydantic import Field

from rallyflow.settings import Settings


class RallyArbSettings(Settings):
    contact_reach: float = Field(default=0.7, gt=0, le=5)
    """Ball-to-wrist distance in box heights. Real contacts lie at or under 0.51, phantom swings from 0.90."""


class RallyArbPlusSettings(Settings):
    min_confidence: float = Field(default=0.4, ge=0.1, le=0.99)
    """The chance of being right at which an event is worth reporting. The order of the rally moves it by a little.

    F1 is highest at about half of the F1 itself. Raise it for fewer false events, lower it for fewer missed ones.
    """
    dead_bounces: bool = False
    """Also report the bounces after a stroke's first one, and the server's before a toss, with the tag "dead"."""
