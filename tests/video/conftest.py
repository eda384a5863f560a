from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace

TIME_BASE = Fraction(1, 30_000)
FAST = {
    "libx264": {"preset": "ultrafast", "crf": "16", "threads": "1"},
    "libx265": {"preset": "ultrafast", "crf": "14", "x265-params": "log-level=none:pools=none:frame-threads=1"},
}


@pytest.fixture(scope="session")
def encode():
    """Write upright (seconds, image) pairs as a camera or an editor might."""

    def write(path, frames, *, rate=25, rotation=0, codec="libx264", pixels="yuv420p", full_range=False, **options):
        time_base, mirrored = options.pop("time_base", TIME_BASE), options.pop("mirrored", False)
        colour_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        with av.open(str(path), "w", options=options.pop("container", {})) as container:
            stream = container.add_stream(codec, rate=rate, options=FAST.get(codec, {}) | options)
            stream.pix_fmt, stream.codec_context.time_base = pixels, time_base
            stream.codec_context.colorspace, stream.codec_context.color_range = Colorspace.ITU709, colour_range
            if rotation or mirrored:
                stream.set_display_rotation(rotation, hflip=mirrored)
            for index, (time, image) in enumerate(frames):
                stored = np.ascontiguousarray(np.rot90(image[:, ::-1] if mirrored else image, -rotation // 90))
                if index == 0:
                    stream.height, stream.width = stored.shape[:2]
                frame = av.VideoFrame.from_ndarray(stored, format="rgb24").reformat(
                    format=pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=colour_range, threads=1
                )
                frame.pts, frame.time_base = round(time / time_base), time_base
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write
