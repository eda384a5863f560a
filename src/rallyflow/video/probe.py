"""What a video file really holds, found without decoding it. Headers are often wrong."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer

from rallyflow.errors import InputError

RATE_SAMPLE = 600
"""Packets whose timestamps are read to measure the rate."""
MISSING_END = 0.5
"""Seconds by which the data may stop short of the stated length before the file counts as truncated."""


@dataclass(frozen=True)
class Timing:
    fps: float
    duration: float


def main_stream(container: InputContainer) -> av.VideoStream:
    """The first video stream that is not cover art."""
    return next(s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic)


def measure_timing(path: Path) -> Timing:
    """The mean rate and the length of the picture. A file that has lost its end is refused."""
    with av.open(str(path), metadata_errors="ignore") as container:
        stream = main_stream(container)
        index = stream.index_entries
        if len(index) and index[len(index) - 1].pos + index[len(index) - 1].size > path.stat().st_size:
            raise _truncated(path)
        shown = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
        times = [_seconds(packet) for packet in islice(shown, RATE_SAMPLE)]
        if None in times or len(set(times)) < 2:
            fps = float(stream.guessed_rate or 0)
            return Timing(fps, len(times) / fps if fps and len(times) < RATE_SAMPLE else 0.0)
        stamps = sorted(time for time in times if time is not None)
        fps = _rate(stream, stamps)
        return Timing(fps, max(_last_time(path, container, stream), stamps[-1]) - stamps[0] + 1 / fps)


def _rate(stream: av.VideoStream, stamps: list[float]) -> float:
    """The header's rate where the timestamps bear it out, since it is exact; else theirs."""
    whole_file = len(stamps) < RATE_SAMPLE
    if not whole_file:
        stamps = stamps[:-16]  # Packets come out of order, so the last few have gaps between them.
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
    if broken or ("matroska" in container.format.name and data_end < stated_end - MISSING_END):
        raise _truncated(path)
    return last_frame


def _seconds(packet: av.Packet) -> float | None:
    stamp = packet.dts if packet.pts is None else packet.pts
    return None if stamp is None else float(stamp * packet.time_base)


def _truncated(path: Path) -> InputError:
    return InputError(f"{path}: is truncated: its end is missing. Copy or download it again.")
