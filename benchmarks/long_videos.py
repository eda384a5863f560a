"""Long videos for the benchmarks, made from the short ones in `footage/`."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.geometry.vectors import length
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

PRACTICE = "footage/court_indoor_montage_silent.mp4"
"""1080p60 from a still camera, nearly all play."""
ERASED_PX = 28
SURE = 0.95
POINT_S, PAUSE_S, POINTS = 5.4, 14.6, 4
"""The median point of an amateur match, and the pause that makes play 27% of the time."""


def write_dead_time(data: Path, path: Path) -> None:
    """The practice with the background painted over the ball, so that only people move. Some hold balls."""
    video = open_video(data / PRACTICE)
    _, found = detect_ball(video, DetectionSettings())
    ball = track_ball(found, TrackingSettings()).xy
    is_ball = (found.score > SURE) | (length(found.xy - ball[found.frame]) < ERASED_PX)
    background = np.median([frame.rgb() for frame in islice(video.frames(), 0, None, 120)], axis=0).astype(np.uint8)

    def without_ball() -> Iterator[tuple[float, np.ndarray]]:
        for frame in video.frames():
            image = frame.rgb().copy()
            for x, y in found.xy[is_ball & (abs(found.frame - frame.index) <= 1)].astype(int).tolist():
                box = np.s_[max(y - ERASED_PX, 0) : y + ERASED_PX, max(x - ERASED_PX, 0) : x + ERASED_PX]
                image[box] = background[box]
            yield frame.time, image

    write_video(path, without_ball(), video.fps, quality=20)


def write_match(data: Path, dead_time: Path, path: Path) -> None:
    """80 s of 1080p60: the practice cut into points, each followed by dead time."""
    play, fps = open_video(data / PRACTICE).frames(), open_video(dead_time).fps
    pauses = (frame for _ in count() for frame in open_video(dead_time).frames())
    parts = [(play, POINT_S), (pauses, PAUSE_S)] * POINTS
    frames = (frame for source, seconds in parts for frame in islice(source, round(seconds * fps)))
    write_video(path, ((number / fps, frame.rgb()) for number, frame in enumerate(frames)), fps, quality=20)


def write_4k(data: Path, path: Path) -> None:
    """The practice enlarged, with every second frame."""
    frames = islice(open_video(data / PRACTICE).frames(), 0, None, 2)
    write_video(path, ((number / 30, frame.rgb((3840, 2160))) for number, frame in enumerate(frames)), 30)
