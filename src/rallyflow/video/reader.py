"""Stream a video's frames, upright and timed by their timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from rallyflow.errors import InputError
from rallyflow.video import limits
from rallyflow.video.probe import Orientation, main_stream, measure_picture, measure_timing, refuse_as_other_kind
from rallyflow.video.timeline import TIME_ROUNDING, Timeline

SEEK_MARGIN_S = 2.0
"""Seconds before a span at which decoding starts, at the latest. All before that is skipped."""


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    index: int
    """Position in the whole video, from 0, whatever span is read."""
    time: float
    """Seconds since the video's first frame."""
    raw: av.VideoFrame
    size: tuple[int, int]
    """The video's upright width and height, in square pixels."""
    orientation: Orientation = field(default_factory=Orientation)
    converter: VideoReformatter = field(default_factory=VideoReformatter, repr=False)
    """Shared by a stream's frames, as setting one up costs more than using it."""
    scaler: VideoReformatter = field(default_factory=VideoReformatter, repr=False)
    """Likewise, for the first step of `subsampled_rgb`."""

    def rgb(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """Upright (height, width, 3) full-range bytes, scaled in the same pass to `size` (width, height) if given."""
        width, height = self.orientation.turn_size(size or self.size)
        method = "AREA" if width < self.raw.width else "BICUBIC"
        image = self.converter.reformat(self.raw, width, height, "rgb24", interpolation=method, threads=1)
        return np.ascontiguousarray(self.orientation.upright(image.to_ndarray()))

    def planes(self, size: tuple[int, int]) -> list[np.ndarray]:
        """Upright Y, U and V bytes of limited range, at an even `size` and at half of it, by the video's own matrix."""
        width, height = self.orientation.turn_size(size)
        small = self.scaler.reformat(
            self.raw, width, height, "yuv420p", interpolation="BILINEAR", dst_color_range=ColorRange.MPEG, threads=1
        )
        rows = (np.asarray(memoryview(plane)).reshape(plane.height, -1)[:, : plane.width] for plane in small.planes)
        return [self.orientation.upright(plane).copy() for plane in rows]

    def subsampled_rgb(self, size: tuple[int, int]) -> np.ndarray:
        """As `rgb`, with colour at half the resolution, like a video of that size. Shrinking so is twice as fast."""
        width, height = self.orientation.turn_size(size)
        if width >= self.raw.width or self.raw.format.name not in ("yuv420p", "yuvj420p"):
            return self.rgb(size)
        small = self.scaler.reformat(self.raw, width, height, interpolation="AREA", threads=1)
        return replace(self, raw=small).rgb(size)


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
    orientation: Orientation = field(default_factory=Orientation)
    stamps_in_decoding_order: bool = False
    is_seekable: bool = False
    """Both as in `probe.Timing`."""
    first_frame: int | None = None
    """The number of the span's first frame, where it is known. Otherwise all packets before it are read and counted."""

    @property
    def facts(self) -> dict[str, float]:
        """What a study stores of it, and plans by."""
        return {
            "fps": self.fps,
            "width": self.width,
            "height": self.height,
            "duration": self.duration,
            "frames": self.expected_frames,
            "is_seekable": self.is_seekable and self.duration > 0,
        }

    @property
    def expected_frames(self) -> int:
        """About how many frames the span holds."""
        end = self.duration if self.end is None else min(self.end, self.duration)
        return max(round((end - self.start) * self.fps), 0)

    def over(self, timeline: Timeline) -> "Video":
        """The same file, with the span that holds just the timeline's frames."""
        first, last = timeline.time[[0, -1]].tolist()
        return replace(self, start=first, end=last + 2 * TIME_ROUNDING, first_frame=timeline.first_frame)

    def frames(self, threads: int = 1, *, deblock: bool = True) -> Iterator[Frame]:
        """The span's frames, in order. Deblocking is a quarter of decoding, and barely shows in a small picture."""
        converters = VideoReformatter(), VideoReformatter()
        numbers = None if self.first_frame is None else count(self.first_frame)
        time = 0.0
        try:
            for index, time, raw in self._decode(threads, deblock):
                if self.end is not None and time >= self.end - TIME_ROUNDING:
                    return
                if time >= self.start - TIME_ROUNDING:
                    number = index if numbers is None else next(numbers)
                    yield Frame(number, time, raw, (self.width, self.height), self.orientation, *converters)
        except av.FFmpegError as error:
            raise InputError(
                f"{self.path}: is damaged after {time:.1f} s. Copy it again, or set end in clips.tsv to stop there."
            ) from error

    def _decode(self, threads: int, deblock: bool) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Numbered frames whose times always rise, also where timestamps are missing or start again."""
        with av.open(str(self.path), metadata_errors="ignore") as container:
            stream = main_stream(container)
            stream.thread_type = "AUTO"
            stream.thread_count = threads
            stream.codec_context.options = {} if deblock else {"skip_loop_filter": "all"}
            skipped = self._seek(container, stream)
            origin = float(min(skipped) * (stream.time_base or 0)) if skipped else None
            index = -1
            time = -1 / self.fps
            for raw in _restamped(container, stream) if self.stamps_in_decoding_order else container.decode(stream):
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
        if self.start <= SEEK_MARGIN_S or not self.is_seekable:
            return []
        stamps: list[int] = []
        for packet in container.demux(stream):
            if packet.pts is not None and not packet.is_discard:
                stamps.append(packet.pts)
                if (packet.pts - stamps[0]) * packet.time_base > (
                    self.start if self.first_frame is None else SEEK_MARGIN_S
                ):
                    break
        container.seek(stamps[0] + int((self.start - SEEK_MARGIN_S) / (stream.time_base or 1)), stream=stream)
        return stamps


def _restamped(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """The frames as they are shown, each with the earliest timestamp that no frame has had yet.

    The first is a key frame and keeps its own, as the packets before it, in a file cut anywhere, give no picture.
    """
    is_first = True
    stamps: list[int] = []
    for packet in container.demux(stream):
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.size and not packet.is_discard:
            heappush(stamps, stamp)
        for frame in stream.decode(packet):
            while is_first and stamps and stamps[0] < (frame.pts or 0):
                heappop(stamps)
            is_first = False
            frame.pts = heappop(stamps) if stamps else None
            yield frame


def open_video(path: Path, start: float = 0.0, end: float | None = None) -> Video:
    """A span of a video, after a quick check that it can be read. A file of another kind is refused as what it is."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such video file. Check the path.")
    path = path.absolute()  # FFmpeg would take a relative name with a colon for an address.
    try:
        timing = measure_timing(path)
        size, orientation = measure_picture(path)
    except (av.FFmpegError, StopIteration) as error:
        refuse_as_other_kind(path)
        raise InputError(f"{path}: is not a readable video, or is truncated. Copy or export it again.") from error
    if round(timing.duration * timing.fps) == 1:
        refuse_as_other_kind(path)
        raise InputError(f"{path}: is a single picture. Name a video.")
    video = Video(
        path,
        timing.fps,
        *size,
        timing.duration,
        start,
        end,
        orientation,
        timing.stamps_in_decoding_order,
        timing.is_seekable,
    )
    _check_limits(video)
    _check_span(video)
    return video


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


def _check_span(video: Video) -> None:
    if video.start < 0 or (video.duration and not video.expected_frames):
        end = "its end" if video.end is None else f"{video.end:g} s"
        raise InputError(
            f"{video.path}: lasts {video.duration:.2f} s and has no frame from {video.start:g} s to {end}. "
            "Mend start and end in clips.tsv."
        )
