"""What a video file really holds: its stream, timing and orientation. Headers are often wrong."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from rallyflow.errors import InputError
from rallyflow.unsupported import SOUND, Kind, WrongKindError, refuse_other_kinds
from rallyflow.video.limits import MAX_SIDE

RATE_SAMPLE = 600
"""Packets whose timestamps are read to measure the rate."""
MAX_REORDERING = 16
"""Frames by which H.264 and HEVC may store a picture out of the order in which it is shown."""
MISSING_END_S = 0.5
"""Seconds by which the data may stop short of the stated length before the file counts as truncated."""

TEXT = Kind("a text file or a table", "Name a video. Tracks and annotations have their own columns in clips.tsv.")
ARRAYS = Kind("a NumPy file", "Name a video. Poses have their own column in clips.tsv, and motions their own sheet.")
DATA_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".json", ".bvh", ".trc"), TEXT),
    **dict.fromkeys((".npy", ".npz"), ARRAYS),
}
"""By suffix, the files that are read elsewhere in a study."""


@dataclass(frozen=True)
class Timing:
    fps: float
    duration: float
    """Seconds; 0 where the file does not say."""
    is_seekable: bool
    """Whether its timestamps never start again, so that a frame can be found by its time."""
    stamps_in_decoding_order: bool = False
    """Whether the timestamps rise in the stored order, although the codec reorders pictures: as with H.264 in AVI."""


@dataclass(frozen=True)
class Orientation:
    """How the stored picture is shown: one of the eight ways of turning and mirroring it."""

    is_transposed: bool = False
    x_step: int = 1
    """-1 where it is then mirrored from left to right."""
    y_step: int = 1
    """-1 where it is then mirrored from top to bottom."""

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        """The one nearest to the frame's display matrix, which takes (x, y) to (a x + c y, b x + d y)."""
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        is_transposed = abs(b) + abs(c) > abs(a) + abs(d)
        x_scale, y_scale = (c, b) if is_transposed else (a, d)
        return cls(is_transposed, -1 if x_scale < 0 else 1, -1 if y_scale < 0 else 1)

    def upright(self, image: np.ndarray) -> np.ndarray:
        """The stored image as a player shows it."""
        return (image.swapaxes(0, 1) if self.is_transposed else image)[:: self.y_step, :: self.x_step]

    def turn_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """A stored width and height as upright ones, or the other way round."""
        return (size[1], size[0]) if self.is_transposed else size


def main_stream(container: InputContainer) -> av.VideoStream:
    """The video stream that a player shows: the first that is marked as default, or else the first. Never cover art."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams and container.streams.audio:
        raise WrongKindError(Path(container.name), SOUND)
    if container.format.name == "tty":  # FFmpeg would draw the text as a film.
        raise WrongKindError(Path(container.name), TEXT)
    return next(iter(sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)))


def refuse_as_other_kind(path: Path) -> None:
    """Say what a file is that could not be read as a video, where that can be told."""
    if kind := DATA_KINDS.get(path.suffix.lower()):
        raise WrongKindError(path, kind)
    refuse_other_kinds(path)


def measure_picture(path: Path) -> tuple[tuple[int, int], Orientation]:
    """The upright width and height in square pixels, and the orientation, from the first frame."""
    with av.open(str(path), metadata_errors="ignore") as container:
        stream = main_stream(container)
        if max(stream.width, stream.height) > MAX_SIDE:
            return (stream.width, stream.height), Orientation()
        frame = next(container.decode(stream))
        orientation = Orientation.of(frame)
        width = round(frame.width * (stream.sample_aspect_ratio or 1))
        return orientation.turn_size((width, frame.height)), orientation


def measure_timing(path: Path) -> Timing:
    """The mean rate and the length of the picture, without decoding it. A file that has lost its end is refused."""
    with av.open(str(path), metadata_errors="ignore") as container:
        stream = main_stream(container)
        is_seekable = bool({"mp4", "matroska"} & set(container.format.name.split(",")))
        index = stream.index_entries
        if len(index) and index[len(index) - 1].pos + index[len(index) - 1].size > path.stat().st_size:
            raise _truncated(path)
        shown = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
        times = [_seconds(packet) for packet in islice(shown, RATE_SAMPLE)]
        if None in times or len(set(times)) < 2:
            fps = float(stream.guessed_rate or 0)
            return Timing(fps, len(times) / fps if fps and len(times) < RATE_SAMPLE else 0.0, is_seekable)
        stamps = sorted(time for time in times if time is not None)
        fps = _rate(stream, stamps)
        in_decoding_order = bool(stream.codec_context.has_b_frames) and stamps == times
        duration = max(_last_time(path, container, stream), stamps[-1]) - stamps[0] + 1 / fps
        return Timing(fps, duration, is_seekable, in_decoding_order)


def _rate(stream: av.VideoStream, stamps: list[float]) -> float:
    """The header's rate where the timestamps bear it out, since it is exact; else theirs."""
    whole_file = len(stamps) < RATE_SAMPLE
    if not whole_file:
        stamps = stamps[:-MAX_REORDERING]  # Packets come out of order, so the last few have gaps between them.
    span, stated = stamps[-1] - stamps[0], float(stream.average_rate or 0)
    slack = min(float(stream.time_base or 0), 1e-3) if whole_file else 0.25 * span
    return stated if stated and abs((len(stamps) - 1) / stated - span) <= slack else (len(stamps) - 1) / span


def _last_time(path: Path, container: InputContainer, stream: av.VideoStream) -> float:
    """When the last frame is shown, from the packets after the last key frame."""
    stated_end = (container.duration or 0) / av.time_base
    container.seek((container.start_time or 0) + (container.duration or 0))
    last_frame, data_end, broken = 0.0, 0.0, False
    for packet in container.demux():
        time = _seconds(packet)
        if time is not None:
            data_end = max(data_end, time + float((packet.duration or 0) * packet.time_base))
            if packet.stream.index == stream.index and not packet.is_discard:
                last_frame, broken = max(last_frame, time), packet.is_corrupt
    if broken or ("matroska" in container.format.name and data_end < stated_end - MISSING_END_S):
        raise _truncated(path)
    return last_frame


def _seconds(packet: av.Packet) -> float | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else float(stamp * packet.time_base)


def _truncated(path: Path) -> InputError:
    return InputError(f"{path}: is truncated: its end is missing. Copy or download it again.")
