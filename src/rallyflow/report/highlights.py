"""A video of the rallies alone, at the clip's own size and with their sound."""

from collections.abc import Sequence
from pathlib import Path

from rallyflow.errors import warn
from rallyflow.report.cutting import Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.shots.files import ShotRow
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import write_video

QUALITY = 20
"""x264's CRF, at which the ball survives."""


def write_highlights(video: Video, timeline: Timeline, shots: Sequence[ShotRow], path: Path, threads: int = 1) -> None:
    if not shots:
        warn("No rally was found, so highlights.mp4 is a single frame.")
    cut = Cut(video, timeline, choose_excerpts(timeline, shots))
    write_video(path, ((time, frame.rgb()) for time, frame in cut.frames(threads)), video.fps, QUALITY, cut.sound())
