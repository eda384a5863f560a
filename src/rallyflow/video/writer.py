"""Encode frames, and any sound, as a video that browsers play."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from heapq import merge
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from rallyflow.video.sound import SAMPLE_RATE, Sound

TIME_BASE = Fraction(1, 90_000)
X264_OPTIONS = {"preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
"""x264's options, so that the same frames give the same bytes. With AVX-512, its own rate control depends on
uninitialised memory."""
SOUND_JITTER_S = 0.005
"""Seconds by which a piece of sound may miss the end of the one before and still follow it, as stamps are rounded."""

Packets = Iterator[tuple[float, list[av.Packet]]]
"""An encoder's output: the time in seconds of each input, and the packets that it gave."""


class Chapter(NamedTuple):
    start: float
    end: float
    """The time in seconds at which a chapter of a written video ends."""
    title: str


def write_video(
    path: Path, frames: Iterable[tuple[float, np.ndarray]], fps: float, quality: int = 23, sound: Sound | None = None
) -> None:
    """Write (seconds, RGB image) pairs as H.264, and sound as AAC. A lower `quality` (x264's CRF) is better.

    An odd last row or column is dropped, as the format needs even sides.
    """
    encode_video(path, _from_rgb(frames), fps, {"crf": str(quality)}, sound)


def encode_video(
    path: Path,
    frames: Iterable[tuple[float, av.VideoFrame]],
    fps: float,
    options: dict[str, str],
    sound: Sound | None,
    chapters: Sequence[Chapter] = (),
) -> None:
    """Write yuv420p frames of limited range as H.264, with these options of x264, and sound as AAC."""
    with _create(path) as container:
        rate = Fraction(fps).limit_denominator(1001)
        picture = container.add_stream("libx264", rate=rate, options=X264_OPTIONS | options)
        container.set_chapters([_chapter(number, chapter) for number, chapter in enumerate(chapters, 1)])
        _mux(container, _encode_frames(picture, frames), sound)


def join_videos(path: Path, starts: Mapping[Path, float], sound: Sound | None) -> None:
    """Join videos without encoding them again, each at its start in seconds. They share a size and have no B-frames."""
    with _create(path) as container:
        with av.open(str(next(iter(starts)).absolute())) as first:
            picture = container.add_stream_from_template(first.streams.video[0])
        _mux(container, _copy_packets(picture, starts), sound)


def _chapter(number: int, chapter: Chapter) -> "av.container.Chapter":
    start, end, unit = round(1000 * chapter.start), round(1000 * chapter.end), Fraction(1, 1000)
    return {"id": number, "start": start, "end": end, "time_base": unit, "metadata": {"title": chapter.title}}


def _create(path: Path) -> OutputContainer:
    return av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"})


def _mux(container: OutputContainer, picture: Packets, sound: Sound | None) -> None:
    streams = [picture]
    if sound is not None:
        audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo", options={"aac_coder": "fast"})
        streams.append(_encode_sound(audio, sound))
    for _, packets in merge(*streams, key=lambda encoded: encoded[0]):
        container.mux(packets)


def _copy_packets(stream: av.VideoStream, starts: Mapping[Path, float]) -> Packets:
    for path, start in starts.items():
        with av.open(str(path.absolute())) as source:
            for packet in source.demux(video=0):
                if packet.pts is not None:
                    packet.pts = packet.dts = stamp = packet.pts + round(start / packet.time_base)
                    packet.stream = stream
                    yield float(stamp * packet.time_base), [packet]


def _from_rgb(frames: Iterable[tuple[float, np.ndarray]]) -> Iterator[tuple[float, av.VideoFrame]]:
    converter = VideoReformatter()
    for time, image in frames:
        height, width = (side - side % 2 for side in image.shape[:2])
        frame = av.VideoFrame.from_ndarray(image[:height, :width], format="rgb24")
        colours = {"dst_colorspace": Colorspace.ITU709, "dst_color_range": ColorRange.MPEG}
        yield time, converter.reformat(frame, format="yuv420p", threads=1, **colours)


def _encode_frames(stream: av.VideoStream, frames: Iterable[tuple[float, av.VideoFrame]]) -> Packets:
    codec = stream.codec_context
    codec.pix_fmt, codec.time_base = "yuv420p", TIME_BASE
    codec.color_range = ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    time = 0.0
    for index, (time, frame) in enumerate(frames):
        if index == 0:
            codec.width, codec.height, codec.colorspace = frame.width, frame.height, frame.colorspace
        frame.pts, frame.time_base = round(time / TIME_BASE), TIME_BASE
        yield time, stream.encode(frame)
    yield time, stream.encode()


def _encode_sound(stream: av.AudioStream, sound: Sound) -> Packets:
    """Encode sound into packets. Gaps become silence and overlaps are dropped, so that the sound stays in step."""
    written = 0
    for time, samples in sound:
        gap = round(time * SAMPLE_RATE) - written
        if abs(gap) > SOUND_JITTER_S * SAMPLE_RATE:
            samples = np.pad(samples, ((0, 0), (gap, 0))) if gap > 0 else samples[:, -gap:]
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout="stereo")
            frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, written, Fraction(1, SAMPLE_RATE)
            written += frame.samples
            yield time, stream.encode(frame)
    yield written / SAMPLE_RATE, stream.encode()
