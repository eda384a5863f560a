"""A clip's length and its map between frames and seconds, from the best source that it has.

The readers of timelines and tracks are imported only for a clip that needs them, as matching must start quickly.
"""

import math
from dataclasses import replace
from pathlib import Path

from rallyflow.evaluation.match_files import Extent
from rallyflow.events.clock import Clock
from rallyflow.files import read_json
from rallyflow.sheets.cells import Cells, span_of


def extent_of(track: Path | None, probe: Path | None, clip: Cells, timeline: Path | None = None) -> Extent:
    """A clip's length and its frames' times: by the video's timeline, the ball's track, or else a stated rate."""
    facts = read_json(probe) if probe else {"fps": clip["fps"], "duration": None}
    duration = facts["duration"] or math.inf
    if timeline:
        from rallyflow.video.timeline import Timeline

        frames = Timeline.load(timeline)
        clock = Clock(frames.fps, frames.time, frames.first_frame, facts.get("slow_motion") or 1.0)
        return Extent(clock, duration, *span_of(clip))
    if track:
        from rallyflow.ball.track import BallTrack

        extent = Extent.of_track(BallTrack.load(track), *span_of(clip))
        return extent if clip["ends_with_track"] else replace(extent, duration=duration)
    return Extent(Clock(facts["fps"]) if facts["fps"] else None, duration, *span_of(clip))
