"""A recording's parts, each with timestamps of its own: a camera's chapters, and files that were joined by `cat`."""

import mmap
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

import av
from av.container import InputContainer

SAMPLES = 256
"""The number of places at which an MPEG stream's timestamps are sampled. It is read whole only where they jump."""
MAX_STEP_S = 10.0
"""Seconds by which a timestamp may lie after the last one. FFmpeg, too, takes more for a new start."""
VIDEO_HEADER = re.compile(rb"\x00\x00\x01\xe0..[\x80-\xbf](?:[\x80-\xbf].|[\xc0-\xff].{6})([\x11-\x2f].{4})", re.DOTALL)
"""The start of a picture's packet in an MPEG stream (ISO 13818-1), up to the five bytes of its decoding time."""
HEADER_BYTES = 19
"""The most bytes that the start of a picture's packet in an MPEG stream takes, up to its decoding time."""
FILE_STARTS = (b"\x47\x40\x00", b"\x00\x00\x01\xba")
"""What precedes a file's first picture: a transport stream's table of programmes, or a program stream's pack header."""
MPEG_CLOCK_HZ, MPEG_CLOCK_WRAP = 90_000, 1 << 33


@dataclass(frozen=True)
class Part:
    """A file, or a stretch of one, in which the timestamps never start again. Times are seconds as the file plays."""

    path: Path
    stretch: range | None = None
    """The range of the file's bytes that holds this part of the recording. None for the whole file."""
    start: float = 0.0
    """The time of the part's first frame in the recording, in seconds."""
    origin: float = 0.0
    """The timestamp, in seconds, of the first frame that can be decoded in this part of the recording."""
    duration: float = 0.0
    """The duration of this part of the recording, in seconds; 0 where the file does not say."""
    fps: float = 0.0
    is_seekable: bool = False
    has_pts: bool = True
    """Whether every video packet has a presentation timestamp."""
    stamps_in_decoding_order: bool = False
    """Whether the timestamps rise in the stored order, although the codec reorders pictures: as with H.264 in AVI."""
    is_interlaced: bool = False
    field_s: float = 0.0
    """Seconds from a frame's first field to its second; 0 unless the video is interlaced."""

    def open(self) -> InputContainer:
        window = f"subfile,,start,{self.stretch.start},end,{self.stretch.stop},,:" if self.stretch else ""
        return av.open(f"{window}{self.path}", metadata_errors="ignore")

    def stamp_of(self, packet: av.Packet) -> int | None:
        return packet.pts if self.has_pts and packet.pts is not None else packet.dts

    def frame_starts(self, packets: Iterable[av.Packet]) -> Iterator[tuple[av.Packet, bool]]:
        """Each video packet, and whether a shown frame starts in it: not in a second field, or a trimmed part."""
        first_field: int | None = None
        for packet in packets:
            stamp = self.stamp_of(packet)
            is_second_field = first_field is not None and (
                stamp is None or 0 <= (stamp - first_field) * packet.time_base < 1.5 * self.field_s
            )
            first_field = stamp if self.is_interlaced and not is_second_field else None
            yield packet, bool(packet.size) and not (packet.is_discard or is_second_field)


def stretches_of(path: Path) -> list[range | None]:
    """The byte range of each file that an MPEG stream was joined from; [None] if its timestamps never start again."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        size = len(data)
        found = (VIDEO_HEADER.search(data, size * sample // SAMPLES) for sample in range(SAMPLES))
        samples = sorted({(header.start(), _stamp(header)) for header in found if header})
        steps = [_step(before[1], after[1]) for before, after in pairwise(samples)]
        limit = MAX_STEP_S + 2 * median(steps or [0])
        edges = [place for place, _ in samples] + [size]
        is_suspect = [not 0 <= step <= limit for step in steps] + [True]
        starts = [
            start
            for (first, last), suspect in zip(pairwise(edges), is_suspect, strict=False)
            if suspect
            for start in _new_starts(data, first, last)
        ]
    return [range(*ends) for ends in pairwise([0, *starts, size])] if starts else [None]


def _new_starts(data: mmap.mmap, first: int, last: int) -> Iterator[int]:
    """The byte offsets at which a joined file begins in an MPEG stream, between the packets at `first` and `last`."""
    headers = [(each.start(), _stamp(each)) for each in VIDEO_HEADER.finditer(data, first, last + HEADER_BYTES)]
    for (before, earlier), (after, later) in pairwise(headers):
        if not 0 <= _step(earlier, later) <= MAX_STEP_S:
            yield next((at for mark in FILE_STARTS if (at := data.rfind(mark, before, after)) >= 0), after)


def _stamp(header: re.Match[bytes]) -> int:
    bits = int.from_bytes(header[1])  # A timestamp's 33 bits come as 3, 15 and 15, each with a marker.
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF


def _step(earlier: int, later: int) -> float:
    """Seconds from one timestamp to another, on a clock that wraps around."""
    return ((later - earlier + MPEG_CLOCK_WRAP // 2) % MPEG_CLOCK_WRAP - MPEG_CLOCK_WRAP // 2) / MPEG_CLOCK_HZ
