"""Split a track at its cuts, so that no measurement reaches across one."""

from dataclasses import replace
from itertools import pairwise

from rallyflow.ball.track import BallTrack

MIN_SIGHTINGS = 6
"""A contact needs three points on each side."""


def takes(track: BallTrack) -> list[BallTrack]:
    """The stretches between cuts that show enough of the ball to hold an event."""
    rows = sorted({cut - track.first_frame for cut in track.cuts if 0 < cut - track.first_frame < len(track)})
    return [
        replace(
            track,
            time=track.time[start:end],
            xy=track.xy[start:end],
            detected=track.detected[start:end],
            first_frame=track.first_frame + start,
            cuts=(),
        )
        for start, end in pairwise([0, *rows, len(track)])
        if track.detected[start:end].sum() >= MIN_SIGHTINGS
    ]
