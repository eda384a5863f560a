"""Whether a browser can play a clip's own video file, and then shows exactly the frames that rallyflow reads."""

from av.container import InputContainer

from rallyflow.video.probe import main_stream
from rallyflow.video.reader import Video

COMMON_CODECS = ("h264", "vp8", "vp9", "av1")
"""The video codecs that browsers decode on every system. HEVC needs a hardware decoder."""
COMMON_PIXELS = ("yuv420p", "yuvj420p")
"""The video pixel formats that browsers decode on every system: 8-bit 4:2:0."""


def is_frame_exact(video: Video) -> bool:
    """Whether a browser with a video's codec shows the frames that rallyflow reads, upright and at the same times."""
    with video.parts[0].open() as container:
        return _is_frame_exact(video, container)


def plays_anywhere(video: Video) -> bool:
    """Whether every browser shows a video's frames as rallyflow reads them, so that the report needs no copy of it."""
    with video.parts[0].open() as container:
        codec = main_stream(container).codec_context
        is_common = codec.codec.canonical_name in COMMON_CODECS and codec.pix_fmt in COMMON_PIXELS
        return is_common and _is_frame_exact(video, container)


def _is_frame_exact(video: Video, container: InputContainer) -> bool:
    """Whether browsers show a video's frames as rallyflow reads them: one stream, unmirrored, in MP4 or WebM."""
    turn = video.orientation
    is_mirrored = turn.is_transposed == (turn.x_step == turn.y_step)
    is_known = "mp4" in container.format.name or ("webm" in container.format.name and video.path.suffix == ".webm")
    return video.is_as_stored and is_known and len(container.streams.video) == 1 and not is_mirrored
