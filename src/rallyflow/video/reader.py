"""Stream a video's frames, upright and timed by their timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from rallyflow.errors import InputError
from rallyflow.video import limits
from rallyflow.video.frame import Frame, quarter_turns
from rallyflow.video.probe import main_stream, measure_timing

__all__ = ["Frame", "Video", "open_video"]

SEEK_MARGIN = 2.0
"""Seconds before a span at which decoding starts, at the latest. All before that is skipped."""
TIME_ROUNDING = 1e-6


@dataclass(frozen=True)
class Video:
    """A video file and the span of it to read, in seconds. Width and height are upright, in square pixels."""

    path: Path
    fps: float
    """The mean rate. Frames need not be evenly spaced: use their times."""
    width: int
    height: int
    duration: float
    """Seconds, of the whole file; 0 for a long raw stream, which does not say."""
    start: float = 0.0
    end: float | None = None

    @property
    def expected_frames(self) -> int:
        """About how many frames the span holds."""
        end = self.duration if self.end is None else min(self.end, self.duration)
        return max(round((end - self.start) * self.fps), 0)

    def frames(self, threads: int = 1) -> Iterator[Frame]:
        converter, time = VideoReformatter(), 0.0
        try:
            for index, time, raw in self._decode(threads):
                if self.end is not None and time >= self.end - TIME_ROUNDING:
                    return
                if time >= self.start - TIME_ROUNDING:
                    yield Frame(index, time, raw, (self.width, self.height), converter)
        except av.FFmpegError as error:
            raise InputError(
                f"{self.path}: is damaged after {time:.1f} s. Copy it again, or set end in clips.tsv to stop there."
            ) from error

    def _decode(self, threads: int) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Numbered frames whose times always rise, also where timestamps are missing or start again."""
        with av.open(str(self.path), metadata_errors="ignore") as container:
            stream = main_stream(container)
            stream.thread_type, stream.thread_count = "AUTO", threads
            skipped = self._seek(container, stream)
            origin = float(min(skipped) * (stream.time_base or 0)) if skipped else None
            index, time = -1, -1 / self.fps
            for raw in container.decode(stream):
                index += 1 + (sum(stamp < (raw.pts or 0) for stamp in skipped) if index < 0 else 0)
                if raw.pts is None:
                    time += 1 / self.fps
                else:
                    if origin is None or raw.time - origin <= time:
                        origin = raw.time - (time + 1 / self.fps)
                    time = raw.time - origin
                yield index, time, raw

    def _seek(self, container: InputContainer, stream: av.VideoStream) -> list[int]:
        """Go to a key frame before the span. Returns the timestamps up to there, by which frames are numbered."""
        if self.start <= SEEK_MARGIN or not {"mp4", "matroska"} & set(container.format.name.split(",")):
            return []
        stamps: list[int] = []
        for packet in container.demux(stream):
            if packet.pts is not None and not packet.is_discard:
                stamps.append(packet.pts)
                if (packet.pts - stamps[0]) * packet.time_base > self.start:
                    break
        container.seek(stamps[0] + int((self.start - SEEK_MARGIN) / (stream.time_base or 1)), stream=stream)
        return stamps


def open_video(path: Path, start: float = 0.0, end: float | None = None) -> Video:
    """Check that a video can be read, quickly, and describe it."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such video file. Check the path.")
    path = path.absolute()  # FFmpeg would take a relative name with a colon for an address.
    try:
        timing = measure_timing(path)
        width, height = _upright_size(path)
    except (av.FFmpegError, StopIteration) as error:
        raise InputError(f"{path}: is not a readable video, or is truncated. Copy or export it again.") from error
    video = Video(path, timing.fps, width, height, timing.duration, start, end)
    _check_limits(video)
    _check_span(video)
    return video


def _upright_size(path: Path) -> tuple[int, int]:
    with av.open(str(path), metadata_errors="ignore") as container:
        stream = main_stream(container)
        if max(stream.width, stream.height) > limits.MAX_SIDE:
            return stream.width, stream.height
        raw = next(container.decode(stream))
        width = round(raw.width * (stream.sample_aspect_ratio or 1))
        return (raw.height, width) if quarter_turns(raw) % 2 else (width, raw.height)


def _check_limits(video: Video) -> None:
    if not all(limits.MIN_SIDE <= side <= limits.MAX_SIDE for side in (video.width, video.height)):
        raise InputError(
            f"{video.path}: is {video.width}x{video.height}. "
            f"Export it with sides of {limits.MIN_SIDE} to {limits.MAX_SIDE} pixels."
        )
    if not limits.MIN_FPS <= video.fps <= limits.MAX_FPS:
        raise InputError(f"{video.path}: has {video.fps:g} fps. Export it at {limits.MIN_FPS} to {limits.MAX_FPS}.")
    if video.duration > limits.MAX_HOURS * 3600 or video.duration * video.fps > limits.MAX_FRAMES:
        raise InputError(
            f"{video.path}: lasts {video.duration / 3600:.1f} hours. "
            f"Split it into files of at most {limits.MAX_HOURS} hours and {limits.MAX_FRAMES:,} frames."
        )
    if round(video.duration * video.fps) == 1:
        raise InputError(f"{video.path}: is a single picture. Name a video.")


def _check_span(video: Video) -> None:
    if video.start < 0 or (video.duration and not video.expected_frames):
        end = "its end" if video.end is None else f"{video.end:g} s"
        raise InputError(
            f"{video.path}: lasts {video.duration:.2f} s and has no frame from {video.start:g} s to {end}. "
            "Mend start and end in clips.tsv."
        )
