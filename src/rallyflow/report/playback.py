"""Whether a browser can play a clip's own file, and then shows the very frames that rallyflow reads."""

from av.container import InputContainer

from rallyflow.video.probe import main_stream
from rallyflow.video.reader import Video

COMMON_CODECS = ("h264", "vp8", "vp9", "av1")
COMMON_PIXELS = ("yuv420p", "yuvj420p")
"""The codecs and pixel formats that browsers decode on every system. HEVC needs a graphics card's help."""


def is_frame_exact(video: Video) -> bool:
    """Whether a browser that has this file's codec shows the frames that we read, upright and at our times."""
    with video.parts[0].open() as container:
        return _is_frame_exact(video, container)


def plays_anywhere(video: Video) -> bool:
    """Whether every browser shows this file's frames as we read them, so that the report needs no copy of it."""
    with video.parts[0].open() as container:
        codec = main_stream(container).codec_context
        is_common = codec.codec.canonical_name in COMMON_CODECS and codec.pix_fmt in COMMON_PIXELS
        return is_common and _is_frame_exact(video, container)


def _is_frame_exact(video: Video, container: InputContainer) -> bool:
    """Whether browsers show our frames. They differ on mirrors, on several pictures, and on all but MP4 and WebM."""
    turn = video.orientation
    is_mirrored = turn.is_transposed == (turn.x_step == turn.y_step)
    is_known = "mp4" in container.format.name or ("webm" in container.format.name and video.path.suffix == ".webm")
    return video.is_as_stored and is_known and len(container.streams.video) == 1 and not is_mirrored
