"""A clip's clock and length, from the best source that it has."""

import math
from dataclasses import replace
from pathlib import Path

from rallyflow.ball.files import read_track
from rallyflow.evaluation.comparison import Extent
from rallyflow.events.clock import Clock
from rallyflow.files import read_json
from rallyflow.study.inputs import Cells, span_of


def extent_of(track: Path | None, probe: Path | None, clip: Cells) -> Extent:
    """The track has each frame's time; the video's probe has a mean rate and the length; the sheet may state a rate."""
    facts = read_json(probe) if probe else {"fps": clip["fps"], "duration": None}
    duration = facts["duration"] or math.inf
    if not track:
        return Extent(Clock(facts["fps"]) if facts["fps"] else None, duration, *span_of(clip))
    extent = Extent.of_track(read_track(track), *span_of(clip))
    return extent if clip["ends_with_track"] else replace(extent, duration=duration)
