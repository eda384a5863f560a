"""RallyArb, the published decoder, which fits nothing on event labels.

`decoder` calls `trajectory`, `candidates`, `evidence` and `sequence`. The authors' code is not public and their
appendix gives few numbers, so the constants of those modules are our choices, made on the benchmark's development
tracks.
"""

from pydantic import Field

from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, System


class RallyArb(System):
    name = "rallyarb"
    reads = ("track", "poses")

    contact_reach: float = Field(default=0.7, gt=0, le=5)
    """Ball-to-wrist distance in box heights. Real contacts lie at or under 0.51, phantom swings from 0.90."""

    def detect(self, clip: Clip) -> Events:
        from rallyflow.events.systems.rallyarb.decoder import decode

        return decode(clip.track, clip.poses, self)
