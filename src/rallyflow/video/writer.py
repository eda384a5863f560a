"""Encode frames, and any sound, as a video that browsers play."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from heapq import merge
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from rallyflow.video.sound import SAMPLE_RATE, Sound

TIME_BASE = Fraction(1, 90_000)
X264_OPTIONS = {"preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
"""The same frames must give the same bytes. With AVX-512, x264's own rate control depends on uninitialised memory."""
SOUND_JITTER_S = 0.005
"""By this much a piece of sound may miss the end of the one before, and still follow it. Timestamps are rounded."""

Packets = Iterator[tuple[float, list[av.Packet]]]
"""What an encoder gave for its input of each time in seconds."""


def write_video(
    path: Path, frames: Iterable[tuple[float, np.ndarray]], fps: float, quality: int = 23, sound: Sound | None = None
) -> None:
    """Write (seconds, RGB image) pairs as H.264, and sound as AAC. A lower `quality` (x264's CRF) is better.

    An odd last row or column is dropped, as the format needs even sides.
    """
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"crf": str(quality), **X264_OPTIONS}
        picture = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        streams = [_encode_frames(picture, frames)]
        if sound is not None:
            streams.append(_encode_sound(container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo"), sound))
        for _, packets in merge(*streams, key=lambda encoded: encoded[0]):
            container.mux(packets)


def _encode_frames(stream: av.VideoStream, frames: Iterable[tuple[float, np.ndarray]]) -> Packets:
    codec, converter = stream.codec_context, VideoReformatter()
    codec.pix_fmt, codec.time_base = "yuv420p", TIME_BASE
    codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    time = 0.0
    for index, (time, image) in enumerate(frames):
        if index == 0:
            codec.height, codec.width = (side - side % 2 for side in image.shape[:2])
        frame = converter.reformat(
            av.VideoFrame.from_ndarray(image[: codec.height, : codec.width], format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts, frame.time_base = round(time / TIME_BASE), TIME_BASE
        yield time, stream.encode(frame)
    yield time, stream.encode()


def _encode_sound(stream: av.AudioStream, sound: Sound) -> Packets:
    """Gaps become silence and overlaps are dropped, so that the sound stays in step."""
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
