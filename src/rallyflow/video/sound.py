"""A video's sound, on the clock of its frames."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

import av
import numpy as np
from av.stream import Disposition

from rallyflow.errors import warn
from rallyflow.video.reader import SEEK_MARGIN_S, Video

SAMPLE_RATE = 48_000

Sound = Iterator[tuple[float, np.ndarray]]
"""Short pieces in order: each one's start in seconds, and its (2, samples) stereo floats at SAMPLE_RATE."""


def read_sound(video: Video) -> Sound | None:
    """The sound from a little before the span on, timed from the first frame as the frames are. None for none."""
    with av.open(str(video.path), metadata_errors="ignore") as container:
        streams = sorted(container.streams.audio, key=lambda stream: not stream.disposition & Disposition.default)
        index = next((stream.index for stream in streams if stream.codec_context), None)
    return None if index is None else _decode(video, index)


def _decode(video: Video, index: int) -> Sound:
    origin = next(replace(video, start=0.0, end=None).frames()).raw.time or 0.0
    resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
    time = 0.0
    with av.open(str(video.path), metadata_errors="ignore") as container:
        try:
            if video.start > SEEK_MARGIN_S and video.is_seekable:
                container.seek(int((origin + video.start - SEEK_MARGIN_S) * av.time_base))
            for frame in chain(container.decode(container.streams[index]), [None]):
                for piece in resampler.resample(frame):  # type: ignore[arg-type]
                    time = time if piece.time is None else piece.time - origin
                    yield time, piece.to_ndarray()
                    time += piece.samples / SAMPLE_RATE
        except (av.FFmpegError, ValueError):  # The second is for a stream whose format changes.
            warn(f"The sound of {video.path.name} cannot be read after {time:.1f} s, and is left out from there.")


def span_sound(video: Video) -> Sound | None:
    """The sound of the video's span, timed from its start. A piece may begin before that."""
    sound, end = read_sound(video), video.end or math.inf
    within = sound and takewhile(lambda piece: piece[0] < end, sound)
    return within and ((time - video.start, samples) for time, samples in within)
