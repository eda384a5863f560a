"""Long videos, made from the short ones of the public data."""

from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

import av
import numpy as np

from benchmarks.registry import Folders
from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.geometry.vectors import length
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

PRACTICE = "footage/court_indoor_montage_silent.mp4"
"""A video of 21 s in 1080p60 from a still camera, nearly all of it play."""
ERASED_PX = 28
"""Pixels to each side of the ball that are painted over to make dead time."""
SURE = 0.95
"""The score from which a detection is painted over even if it is not on the track."""
POINT_S, PAUSE_S = 5.4, 14.6
"""Seconds of the median point of an amateur match, and of the pause that makes play 27% of the time."""
POINTS = 4
"""The number of points that the practice is cut into."""


def long_video(folders: Folders, name: str) -> Path:
    """One of the long videos. It is made once, and kept in the working folder."""
    made, practice = partial(long_video, folders), folders.data / PRACTICE
    writers = {
        "dead": partial(_write_dead_time, practice),
        "match": lambda path: _write_match(practice, made("dead"), path),
        "hour": lambda path: _loop(made("match"), round(3600 / POINTS / (POINT_S + PAUSE_S)), path),
        "in_play": partial(_loop, practice, 3),
        "in_dead_time": lambda path: _loop(made("dead"), 3, path),
        "720p25": partial(_loop, folders.data / "tracknet/video/game9_Clip3/video.mp4", 4),
        "4k30": partial(_write_4k, practice),
    }
    if not (path := folders.work / f"{name}.mp4").exists():
        writers[name](unfinished := path.with_stem(f"{name}_unfinished"))
        unfinished.rename(path)
    return path


def _loop(source: Path, times: int, path: Path) -> None:
    """Write a video this many times over, without encoding it again."""
    seconds = open_video(source).duration
    with av.open(str(path), "w") as output:
        for turn in range(times):
            with av.open(str(source)) as clip:
                stream = output.streams[0] if turn else output.add_stream_from_template(clip.streams.video[0])
                for packet in (packet for packet in clip.demux(video=0) if packet.size):
                    shift = round(turn * seconds / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)


def _write_dead_time(practice: Path, path: Path) -> None:
    """The practice with the background painted over the ball, so that only people move. Some hold balls."""
    video = open_video(practice)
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


def _write_match(practice: Path, dead_time: Path, path: Path) -> None:
    """80 s of 1080p60: the practice cut into points, each followed by dead time."""
    play, fps = open_video(practice).frames(), open_video(dead_time).fps
    pauses = (frame for _ in count() for frame in open_video(dead_time).frames())
    parts = [(play, POINT_S), (pauses, PAUSE_S)] * POINTS
    frames = (frame for source, seconds in parts for frame in islice(source, round(seconds * fps)))
    write_video(path, ((number / fps, frame.rgb()) for number, frame in enumerate(frames)), fps, quality=20)


def _write_4k(practice: Path, path: Path) -> None:
    """The practice enlarged, with every second frame."""
    frames = islice(open_video(practice).frames(), 0, None, 2)
    write_video(path, ((number / 30, frame.rgb((3840, 2160))) for number, frame in enumerate(frames)), 30)
