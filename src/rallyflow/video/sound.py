"""A video's sound, on the clock of its frames."""

import math
from collections.abc import Iterator
from itertools import chain, takewhile

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from rallyflow.errors import warn
from rallyflow.video.parts import Part
from rallyflow.video.reader import Video

SAMPLE_RATE = 48_000
SEEK_MARGIN_S = 2.0
"""Seconds before a video's span to which the sound's reader seeks, so that none of the span's sound is missed."""

Sound = Iterator[tuple[float, np.ndarray]]
"""A sound as short pieces in order: each one's start in seconds, and its (2, samples) floats at SAMPLE_RATE."""


def read_sound(video: Video) -> Sound | None:
    """A video's sound from a little before its span on, in real time and on the frames' clock; None if silent."""
    with video.parts[0].open() as container:
        has_sound = _main_stream(container) is not None
    begun = (part for part in video.parts if part.start + (part.duration or math.inf) > video.start * video.slow_motion)
    return chain.from_iterable(_decode(video, part) for part in begun) if has_sound else None


def _main_stream(container: InputContainer) -> av.AudioStream | None:
    streams = sorted(container.streams.audio, key=lambda stream: not stream.disposition & Disposition.default)
    return next((stream for stream in streams if stream.codec_context), None)


def _decode(video: Video, part: Part) -> Sound:
    resampler = av.AudioResampler("fltp", "stereo", round(SAMPLE_RATE / video.slow_motion))
    time, skipped = part.start / video.slow_motion, video.start * video.slow_motion - part.start - SEEK_MARGIN_S
    with part.open() as container:
        if (stream := _main_stream(container)) is None:
            return
        try:
            if skipped > 0 and part.is_seekable:
                container.seek(int((part.origin + skipped) * av.time_base))
            for frame in chain(container.decode(stream), [None]):
                for piece in resampler.resample(frame):
                    time = time if piece.time is None else (part.start + piece.time - part.origin) / video.slow_motion
                    yield time, piece.to_ndarray()
                    time += piece.samples / SAMPLE_RATE
        except (av.FFmpegError, ValueError):  # ValueError is for a stream whose format changes.
            warn(f"The sound of {part.path.name} cannot be read after {time:.1f} s, and is left out from there.")


def span_sound(video: Video) -> Sound | None:
    """The sound of the video's span, timed from its start. A piece may begin before that."""
    sound, end = read_sound(video), video.end or math.inf
    within = sound and takewhile(lambda piece: piece[0] < end, sound)
    return within and ((time - video.start, samples) for time, samples in within)
