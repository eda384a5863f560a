"""A clip's clock and length, from the best source that it has."""

import math
from pathlib import Path

from rallyflow.ball.files import read_track
from rallyflow.evaluation.comparison import Extent
from rallyflow.events.clock import Clock
from rallyflow.files import read_json
from rallyflow.study.inputs import Cells, span_of


def extent_of(track: Path | None, probe: Path | None, fps: float | None, span: Cells) -> Extent:
    """The track has each frame's time; the video's probe has a mean rate; the sheet may state one."""
    if track:
        return Extent.of_track(read_track(track), *span_of(span))
    facts = read_json(probe) if probe else {"fps": fps, "duration": None}
    return Extent(Clock(facts["fps"]) if facts["fps"] else None, facts["duration"] or math.inf, *span_of(span))
