"""The event detectors that a study can name."""

from collections.abc import Callable
from dataclasses import dataclass

from rallyflow.study.rows import ClipRow
from rallyflow.study.study import Study


@dataclass(frozen=True)
class System:
    """What planning needs to know of a detector. Its rule writes results/clips/{clip}/events/NAME.json."""

    runs_on: Callable[[Study, ClipRow], bool]
    """Whether the clip has the inputs that the detector needs."""
    exposure: Callable[[Study, ClipRow], str]
    """What it could have seen of the clip's labels in this study: "never", "cross-validated" or "trained on it"."""
    reads_track: bool = False
    check: Callable[[Study], None] = lambda study: None
    """Raises InputError where the study's settings or install cannot run it."""


_DECODER = System(runs_on=lambda study, clip: clip.has_ball, exposure=lambda study, clip: "never", reads_track=True)

SYSTEMS = {"rallyarb_plus": _DECODER, "rallyarb": _DECODER}
