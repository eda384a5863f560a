"""A video of the rallies alone, with their sound."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from rallyflow.errors import warn
from rallyflow.progress import progress
from rallyflow.shots.files import ShotRow
from rallyflow.video.reader import Video
from rallyflow.video.sound import SAMPLE_RATE, Sound, read_sound
from rallyflow.video.timeline import TIME_ROUNDING, Timeline, rows_between
from rallyflow.video.writer import write_video

BEFORE_S = 1.5
"""Before a rally's first hit: a serve's toss takes about a second."""
AFTER_S = 2.0
"""After its last hit: the ball's flight and its bounce."""
QUALITY = 20
"""x264's CRF, at which the ball survives."""


@dataclass(frozen=True)
class Excerpt:
    """A stretch of the video from `start` up to `end`, which the highlights show from `shown_at` on. In seconds."""

    start: float
    end: float
    shown_at: float


def choose_excerpts(shots: Sequence[ShotRow], timeline: Timeline) -> list[Excerpt]:
    """Each rally with its margins, in whole frames. Those that overlap are joined."""
    edges = np.append(timeline.time, timeline.time[-1] + 1 / timeline.fps).tolist()
    excerpts: list[Excerpt] = []
    for _, rally in groupby(shots, key=lambda shot: shot.rally):
        times = [shot.time for shot in rally]
        rows = rows_between(timeline.time, times[0] - BEFORE_S, times[-1] + AFTER_S)
        start, end = edges[rows.start], edges[rows.stop]
        if excerpts and start <= excerpts[-1].end:
            excerpts[-1] = replace(excerpts[-1], end=end)
        elif start < end:
            shown_at = excerpts[-1].shown_at + excerpts[-1].end - excerpts[-1].start if excerpts else 0.0
            excerpts.append(Excerpt(start, end, shown_at))
    return excerpts


def write_highlights(video: Video, excerpts: Sequence[Excerpt], path: Path, threads: int = 1) -> None:
    """Write the excerpts one after the other. With none, it is the first frame alone, as a video must have one."""
    if not excerpts:
        warn("No rally was found, so highlights.mp4 is a single frame.")
        write_video(path, ((0.0, frame.rgb()) for frame in islice(video.frames(), 1)), video.fps, QUALITY)
        return
    sound = read_sound(video)
    frames = _cut_frames(replace(video, start=excerpts[0].start, end=excerpts[-1].end), excerpts, threads)
    write_video(path, frames, video.fps, QUALITY, sound and _cut_sound(sound, excerpts))


def _cut_frames(video: Video, excerpts: Sequence[Excerpt], threads: int) -> Iterator[tuple[float, np.ndarray]]:
    starts = [excerpt.start - TIME_ROUNDING for excerpt in excerpts]
    for frame in progress(video.frames(threads), "Highlights", video.expected_frames):
        excerpt = excerpts[bisect_right(starts, frame.time) - 1]
        if frame.time < excerpt.end - TIME_ROUNDING:
            yield excerpt.shown_at + frame.time - excerpt.start, frame.rgb()


def _cut_sound(sound: Sound, excerpts: Sequence[Excerpt]) -> Sound:
    ends = [excerpt.end for excerpt in excerpts]
    for time, samples in sound:
        if time >= ends[-1]:
            return
        for excerpt in islice(excerpts, bisect_right(ends, time), None):
            first, last = (max(round((edge - time) * SAMPLE_RATE), 0) for edge in (excerpt.start, excerpt.end))
            if first >= samples.shape[1]:
                break
            yield excerpt.shown_at + time + first / SAMPLE_RATE - excerpt.start, samples[:, first:last]
