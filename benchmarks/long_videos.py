"""Long videos for the benchmarks, made from the short ones in `footage/`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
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
MATCH_SIZE, MATCH_FPS, MATCH_S = (640, 360), 25, 360
BETWEEN_POINTS_S = 20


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
    """Six minutes: each broadcast and court-level video in turn, the shortest first, with dead time after it."""
    videos = [open_video(each) for each in sorted(data.glob("footage/*")) if each.name.startswith(("tv_", "court_"))]
    pause = list(islice(_resampled(dead_time), BETWEEN_POINTS_S * MATCH_FPS))
    points = (
        _resampled(video.path) for video in sorted(videos, key=lambda video: video.duration) if video.duration > 5
    )
    images = (image for point in points for part in (point, pause) for image in part)
    write_video(
        path, ((n / MATCH_FPS, image) for n, image in enumerate(islice(images, MATCH_S * MATCH_FPS))), MATCH_FPS
    )


def _resampled(path: Path) -> Iterable[np.ndarray]:
    count = 0
    for frame in open_video(path).frames():
        while count <= frame.time * MATCH_FPS + 1e-3:
            count += 1
            yield cv2.resize(frame.subsampled_rgb(frame.size), MATCH_SIZE, interpolation=cv2.INTER_AREA)
