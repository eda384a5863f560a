"""What a video file really holds: its stream, timing and orientation. Headers are often wrong."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, dropwhile, islice
from pathlib import Path
from statistics import median

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from rallyflow.errors import InputError
from rallyflow.unsupported import SOUND, Kind, WrongKindError, refuse_other_kinds
from rallyflow.video.limits import MAX_SIDE
from rallyflow.video.parts import Part, stretches_of

RATE_SAMPLE = 600
"""The number of packets whose timestamps are read to measure the frame rate."""
MAX_REORDERING = 16
"""Frames by which H.264 and HEVC may store a picture out of the order in which it is shown."""
MISSING_END_S = 0.5
"""Seconds by which a video's data may stop short of its stated length before the file counts as truncated."""
FIELD_SAMPLE = 6
"""Frames of an interlaced video that are decoded to measure the time from one field to the next."""
END_SAMPLE_S = 3
"""Seconds before its stated end from which a video with no index is read for its last frame. Seeks in it are rough."""
INDEXED_FORMATS = {"mp4", "matroska"}
"""FFmpeg's names of the containers that list their key frames."""
SEARCHABLE_FORMATS = {"mpegts", "avi"}
"""Containers with no index in which FFmpeg still finds a frame by its time, if each packet states when it is shown."""
JOINABLE_FORMATS = ("mpegts", "mpeg")
"""The containers whose files still play when they are written one after another, as by `cat`."""
CAPTURE_RATE_TAG = "com.android.capture.fps"
MIN_SLOW_MOTION = 1.9
"""The least ratio of the filmed rate to the played one that is slow motion. In poor light a phone drops frames."""
RATE_SLACK = 0.02
"""The share by which a phone's real frame rate may miss the one that it was set to."""

TEXT = Kind("a text file or a table", "Name a video. Tracks and annotations have their own columns in clips.tsv.")
ARRAYS = Kind("a NumPy file", "Name a video. Poses have their own column in clips.tsv, and motions their own sheet.")
DATA_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".json", ".bvh", ".trc"), TEXT),
    **dict.fromkeys((".npy", ".npz"), ARRAYS),
}
"""The kinds of file that are no video but are read elsewhere in a study, by suffix."""


@dataclass(frozen=True)
class Orientation:
    """A video's orientation: which of the eight ways of turning and mirroring shows the stored picture upright."""

    is_transposed: bool = False
    x_step: int = 1
    """-1 where the stored picture, after any transposition, is mirrored from left to right; else 1."""
    y_step: int = 1
    """-1 where the stored picture, after any transposition, is mirrored from top to bottom; else 1."""

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        """The orientation nearest to the frame's display matrix, which takes (x, y) to (a x + c y, b x + d y)."""
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        is_transposed = abs(b) + abs(c) > abs(a) + abs(d)
        x_scale, y_scale = (c, b) if is_transposed else (a, d)
        return cls(is_transposed, -1 if x_scale < 0 else 1, -1 if y_scale < 0 else 1)

    def upright(self, image: np.ndarray) -> np.ndarray:
        """A stored image turned and mirrored upright, as a video player shows it."""
        return (image.swapaxes(0, 1) if self.is_transposed else image)[:: self.y_step, :: self.x_step]

    def to_stored_shares(self, size: tuple[int, int]) -> np.ndarray:
        """(2, 3) the map from an upright picture's pixels, at this size, to shares of the stored one's sides."""
        rows = np.array([[self.x_step / size[0], 0, self.x_step < 0], [0, self.y_step / size[1], self.y_step < 0]])
        return rows[::-1] if self.is_transposed else rows

    def turn_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """A stored width and height as upright ones, or the other way round."""
        return (size[1], size[0]) if self.is_transposed else size


@dataclass(frozen=True)
class Recording:
    """A recording's size, rate and parts, as the first frames and the last packets of its files tell them."""

    parts: tuple[Part, ...]
    size: tuple[int, int]
    """The picture's upright width and height, in square pixels."""
    orientation: Orientation
    slow_motion: float
    """The slow-motion factor: how many times slower than life the recording plays, by its tags."""


def main_stream(container: InputContainer) -> av.VideoStream:
    """The video stream that a player shows: the first that is marked as default, or else the first. Never cover art."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams and container.streams.audio:
        raise WrongKindError(Path(container.name), SOUND)
    if container.format.name == "tty":  # FFmpeg would draw the text as a film.
        raise WrongKindError(Path(container.name), TEXT)
    return next(iter(sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)))


def refuse_as_other_kind(path: Path) -> None:
    """Raise an error that says what kind of file an unreadable video really is, where that can be told."""
    if kind := DATA_KINDS.get(path.suffix.lower()):
        raise WrongKindError(path, kind)
    refuse_other_kinds(path)


def probe(chapters: Sequence[Path]) -> Recording:
    """Probe the video files of one recording, in order. One that is no video or has lost its end is refused."""
    found: list[Recording] = []
    for path in chapters:
        try:
            found += _probe_file(path)
        except (av.FFmpegError, StopIteration) as error:
            refuse_as_other_kind(path)
            raise InputError(f"{path}: is not a readable video, or is truncated. Copy or export it again.") from error
    parts = [each.parts[0] for each in found]
    starts = accumulate((part.duration for part in parts), initial=0.0)
    return replace(found[0], parts=tuple(replace(part, start=at) for part, at in zip(parts, starts, strict=False)))


def _probe_file(path: Path) -> list[Recording]:
    """Probe a video file: one `Recording` for each stretch of it in which the timestamps do not start again."""
    with Part(path).open() as container:
        may_be_joined = container.format.name in JOINABLE_FORMATS and len(container.streams.video) == 1
    return [_probe_part(Part(path, stretch)) for stretch in (stretches_of(path) if may_be_joined else [None])]


def _probe_part(part: Part) -> Recording:
    with part.open() as container:
        stream = main_stream(container)
        # A picture this large is refused for its size, and not decoded.
        if max(stream.width, stream.height) > MAX_SIDE:
            return Recording((part,), (stream.width, stream.height), Orientation(), 1.0)
        index = stream.index_entries
        if len(index) and index[len(index) - 1].pos + index[len(index) - 1].size > part.path.stat().st_size:
            raise _truncated(part.path)
        packets = list(islice((packet for packet in container.demux(stream) if packet.size), RATE_SAMPLE))
        part = _with_kind_of_stamps(part, container, stream, packets)
        part, first = _with_first_frames(part, stream, packets)
        part = _with_rate_and_duration(part, container, stream, packets)
        orientation = Orientation.of(first)
        size = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        return Recording((part,), orientation.turn_size(size), orientation, _slow_motion(container, packets))


def _with_kind_of_stamps(
    part: Part, container: InputContainer, stream: av.VideoStream, packets: list[av.Packet]
) -> Part:
    stamps = [packet.pts for packet in packets if packet.pts is not None]
    has_pts = len(stamps) == len(packets)
    in_decoding_order = not has_pts or (bool(stream.codec_context.has_b_frames) and stamps == sorted(stamps))
    formats = set(container.format.name.split(","))
    is_seekable = has_pts and bool(
        formats & INDEXED_FORMATS or (formats & SEARCHABLE_FORMATS and not in_decoding_order)
    )
    return replace(part, has_pts=has_pts, stamps_in_decoding_order=in_decoding_order, is_seekable=is_seekable)


def _with_first_frames(part: Part, stream: av.VideoStream, packets: list[av.Packet]) -> tuple[Part, av.VideoFrame]:
    """A recording's part with its first timestamp and its interlacing filled in, and its first decoded frame."""
    stream.thread_count = 1
    for packet in packets:
        packet.pts = part.stamp_of(packet)
    frames = (frame for packet in [*packets, None] for frame in stream.decode(packet))
    first = next(frames)
    part = replace(part, origin=float((first.pts or 0) * (stream.time_base or 0)), is_interlaced=first.interlaced_frame)
    if part.is_interlaced:  # Each field may be a packet, so only decoded frames tell the rate.
        stamps = sorted(frame.pts for frame in [first, *islice(frames, FIELD_SAMPLE)] if frame.pts is not None)
        step = float(np.median(np.diff(stamps))) * float(stream.time_base or 0) if len(set(stamps)) > 1 else 0
        part = replace(part, field_s=step / 2)
    return part, first


def _with_rate_and_duration(
    part: Part, container: InputContainer, stream: av.VideoStream, packets: list[av.Packet]
) -> Part:
    tick, is_whole = float(stream.time_base or 0), len(packets) < RATE_SAMPLE
    shown = [packet.pts for packet, is_frame in part.frame_starts(packets) if is_frame]
    stamps = sorted({stamp * tick for stamp in shown if stamp is not None and stamp * tick > part.origin - tick / 2})
    if None in shown or len(stamps) < 2:
        fps = float(stream.guessed_rate or 0)
        return replace(part, fps=fps, duration=len(shown) / fps if fps and is_whole else 0.0)
    fps, last = _rate(stream, stamps, is_whole), max(_last_time(part, container, stream), stamps[-1])
    return replace(part, fps=fps, duration=last - part.origin + 1 / fps)


def _slow_motion(container: InputContainer, packets: list[av.Packet]) -> float:
    """The slow-motion factor: the rate at which a phone says it filmed, over the file's; 1 where they are alike."""
    times = sorted(float(packet.pts * packet.time_base) for packet in packets if packet.pts is not None)
    with suppress(ValueError):  # No such tag, or a single frame.
        ratio = float(container.metadata.get(CAPTURE_RATE_TAG, "")) * median(np.diff(times).tolist())
        if MIN_SLOW_MOTION <= ratio < math.inf:
            return float(round(ratio)) if math.isclose(ratio, round(ratio), rel_tol=RATE_SLACK) else ratio
    return 1.0


def _rate(stream: av.VideoStream, stamps: list[float], whole_file: bool) -> float:
    """The frame rate: the header's where the timestamps bear it out, since it is exact; else the timestamps' own.

    Packets come out of order, so the last few of a sample, or of a trimmed file, have gaps between them.
    """
    stated, tick = float(stream.average_rate or 0), min(float(stream.time_base or 0), 1e-3)
    unbroken = stamps[:-MAX_REORDERING] if len(stamps) > 2 * MAX_REORDERING else stamps
    measured = stamps if whole_file else unbroken
    for each in (measured, unbroken):
        span = each[-1] - each[0]
        if stated and abs((len(each) - 1) / stated - span) <= (tick if whole_file else 0.25 * span):
            return stated
    return (len(measured) - 1) / (measured[-1] - measured[0])


def _last_time(part: Part, container: InputContainer, stream: av.VideoStream) -> float:
    """The time in seconds at which the last frame is shown, from the packets of the last seconds."""
    stated_end = (container.duration or 0) / av.time_base
    margin = 0 if set(container.format.name.split(",")) & INDEXED_FORMATS else END_SAMPLE_S * av.time_base
    container.seek((container.start_time or 0) + max((container.duration or 0) - margin, 0))
    packets = [packet for packet in container.demux() if packet.size and part.stamp_of(packet) is not None]
    own = [packet for packet in packets if packet.stream.index == stream.index]
    data_end = max((_seconds(part, packet, packet.duration or 0) for packet in packets), default=0.0)
    is_short = "matroska" in container.format.name and data_end < stated_end - MISSING_END_S
    if is_short or (own and own[-1].is_corrupt):
        raise _truncated(part.path)
    own = list(dropwhile(lambda packet: not packet.is_keyframe, own)) or own
    return max((_seconds(part, packet) for packet, is_frame in part.frame_starts(own) if is_frame), default=0.0)


def _seconds(part: Part, packet: av.Packet, ticks_later: int = 0) -> float:
    return float(((part.stamp_of(packet) or 0) + ticks_later) * packet.time_base)


def _truncated(path: Path) -> InputError:
    return InputError(f"{path}: is truncated: its end is missing. Copy or download it again.")
