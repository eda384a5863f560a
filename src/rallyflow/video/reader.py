"""Stream a video's frames, upright and timed by their timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from rallyflow.errors import InputError


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    index: int
    """Position in the whole video, from 0, whatever span is read."""
    time: float
    """Seconds since the video's first frame."""
    raw: av.VideoFrame

    def rgb(self) -> np.ndarray:
        """Upright (height, width, 3) bytes."""
        return np.ascontiguousarray(np.rot90(self.raw.to_ndarray(format="rgb24"), round(self.raw.rotation / 90)))


@dataclass(frozen=True)
class Video:
    """A video file and the span of it to read, in seconds. Width and height are upright."""

    path: Path
    fps: float
    width: int
    height: int
    duration: float
    start: float = 0.0
    end: float | None = None

    def frames(self) -> Iterator[Frame]:
        with av.open(str(self.path)) as container:
            origin = None
            for index, raw in enumerate(container.decode(video=0)):
                origin = raw.time if origin is None else origin
                time = raw.time - origin
                if self.end is not None and time >= self.end:
                    return
                if time >= self.start:
                    yield Frame(index, time, raw)


def open_video(path: Path, start: float = 0.0, end: float | None = None) -> Video:
    """Check that a video can be read, quickly, and describe it."""
    try:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            height, width = Frame(0, 0.0, next(container.decode(stream))).rgb().shape[:2]
            duration = (container.duration or 0) / av.time_base
            return Video(path, float(stream.average_rate or 0), width, height, duration, start, end)
    except (av.FFmpegError, IndexError, StopIteration) as error:
        raise InputError(f"{path}: is not a readable video. Copy or export it again.") from error
