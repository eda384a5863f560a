"""Encode frames as a video that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

TIME_BASE = Fraction(1, 90_000)
X264_OPTIONS = {"preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
"""The same frames must give the same bytes. With AVX-512, x264's own rate control depends on uninitialised memory."""


def write_video(path: Path, frames: Iterable[tuple[float, np.ndarray]], fps: float, quality: int = 23) -> None:
    """Write (seconds, RGB image) pairs as H.264. A lower `quality` (x264's CRF) is better.

    An odd last row or column is dropped, as the format needs even sides.
    """
    with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
        options = {"crf": str(quality), **X264_OPTIONS}
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        codec, converter = stream.codec_context, VideoReformatter()
        codec.pix_fmt, codec.time_base = "yuv420p", TIME_BASE
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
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
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
