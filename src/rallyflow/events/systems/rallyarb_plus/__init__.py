"""The default detector of bounces and hits: evidence learnt from simulated physics, arbitrated by the order of a rally.

`decoder` calls the steps: `cleaning`; the `network` on its `features`, which gives `candidates`; `listening`;
`parabolas`; `meeting`, which fits flights; and `sequence`. The network does not read the players: as its inputs, their
boxes and wrists changed no score by more than chance.
"""

from pydantic import Field

from rallyflow.events.event import Events
from rallyflow.events.systems.system import Clip, Cost, System


class RallyArbPlus(System):
    name = "rallyarb_plus"
    reads = ("track", "poses", "sound", "court")

    min_confidence: float = Field(default=0.4, ge=0.1, le=0.99)
    """The probability of being right at which an event is worth reporting. The order of the rally moves it by a little.

    F1 is highest at about half of the F1 itself. Raise it for fewer false events, lower it for fewer missed ones.
    """
    dead_bounces: bool = False
    """Also report the bounces after a stroke's first one, and the server's before a toss, with the tag "dead"."""

    @property
    def cost(self) -> Cost:
        return Cost(fixed_memory_mb=800)

    def detect(self, clip: Clip) -> Events:
        from rallyflow.events.systems.rallyarb_plus.decoder import decode

        return decode(clip.track, clip.poses, self, clip.threads, onsets=clip.onsets, cameras=clip.cameras)
