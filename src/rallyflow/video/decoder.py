"""Decode runs of frames from one part of a recording, so that a frame has one time and picture however it is reached.

A frame is a packet that is shown. So frames can be counted, and passed over, without decoding them.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import chain, dropwhile, takewhile
from typing import Self

import av
import numpy as np

from rallyflow.video.parts import Part
from rallyflow.video.probe import MAX_REORDERING, main_stream
from rallyflow.video.timeline import TIME_ROUNDING

MAX_STEP_BACK_S = 1.0
"""Seconds by which a key frame's timestamp may lie before an earlier packet's. More is a clock that starts again."""
FIRST_STEP_BACK_S = 0.5
"""Seconds by which a seek aims earlier when it has landed too late. The step doubles with each try."""

Picture = tuple[float, av.VideoFrame | None]
"""A frame's time in seconds, and its decoded picture; None if decoding was skipped."""


@dataclass(frozen=True)
class Run:
    """Frames that are read without a seek between them, from `start` up to but not including `end` seconds."""

    start: float
    end: float
    wants: Callable[[float], bool]
    """A function that says whether the frame at a time in seconds must be decoded."""
    wanted: float = math.inf
    """The number of frames that are wanted. Decoding stops as soon as it has had their packets."""

    @classmethod
    def of(cls, times: np.ndarray) -> Self:
        """The run of frames that decodes just the frames at these increasing times, in seconds."""

        def wants(time: float) -> bool:
            return bool(times.searchsorted(time - TIME_ROUNDING) < times.searchsorted(time + TIME_ROUNDING))

        return cls(times[0], times[-1] + TIME_ROUNDING, wants, len(times))


class Decoder:
    """The decoder of one open part of a recording. Its times are the recording's, in real-time seconds."""

    def __init__(self, part: Part, slow_motion: float, threads: int, deblock: bool) -> None:
        self._part, self._slow_motion, self._threads, self._deblock = part, slow_motion, threads, deblock
        self.reached = part.start / slow_motion
        """The time in seconds of the latest frame that was read."""
        self._open()

    def close(self) -> None:
        self._container.close()

    def pictures(self, run: Run) -> Iterator[Picture]:
        """The time and picture of each frame of a run that lies in this part of the recording, in order."""
        if self._part.is_interlaced:  # Deinterlacing makes each picture from those before and after it too.
            every = Run(run.start - 3 * self._part.field_s / self._slow_motion, math.inf, lambda _: True)
            pictures = _deinterlaced(self._decode(every))
        else:
            pictures = self._decode(run)
        begun = dropwhile(lambda picture: picture[0] < run.start - TIME_ROUNDING, pictures)
        return takewhile(lambda picture: picture[0] < run.end, begun)

    def count_before(self, time: float) -> int:
        """The number of frames of this part of the recording that are shown before a time in seconds."""
        earlier, later = set(), 0
        for packet, is_frame in self._stamped(self._container.demux(self._stream)):
            if is_frame and self._time(packet.pts) < time - TIME_ROUNDING:
                earlier.add(packet.pts)
            elif is_frame and (later := later + 1) > MAX_REORDERING:
                break
        return len(earlier)

    def _open(self) -> None:
        self._container = self._part.open()
        self._stream = stream = main_stream(self._container)
        stream.thread_type, stream.thread_count = "AUTO", self._threads
        stream.codec_context.options = {} if self._deblock else {"skip_loop_filter": "all"}
        self._tick = float(stream.time_base or 0)
        self._origin = round(self._part.origin / self._tick)
        self._is_at_start = True

    def _time(self, stamp: int | None) -> float:
        return (self._part.start + ((stamp or 0) - self._origin) * self._tick) / self._slow_motion

    def _decode(self, run: Run) -> Iterator[Picture]:
        """Decode a run of frames, starting from a key frame at or before its start.

        A wanted frame that gives no picture, as its packet is damaged, has the one before it.
        """
        due: list[tuple[int, bool]] = []  # A heap of the frames' stamps, each with whether its picture is wanted.
        shown, last = None, -math.inf
        for raw in chain(self._feed(run, due), [None]):
            is_restamped = raw and due and self._part.stamps_in_decoding_order and (shown or raw.pts is None)
            stamp = math.inf if raw is None else due[0][0] if is_restamped else raw.pts or 0
            while due and due[0][0] <= stamp:
                next_stamp, is_wanted = heappop(due)
                if next_stamp > last:
                    last, self.reached = next_stamp, self._time(next_stamp)
                    yield self.reached, raw if next_stamp == stamp else (shown or raw) if is_wanted else None
            shown = raw

    def _feed(self, run: Run, due: list[tuple[int, bool]]) -> Iterator[av.VideoFrame]:
        """Feed a run's packets to the decoder and yield its pictures. Each frame's timestamp goes into `due`."""
        packets, fed = self._seek(run.start), 0
        may_skip = not (self._part.stamps_in_decoding_order or self._part.is_interlaced)
        for packet, is_frame in self._stamped(packets):
            time = self._time(packet.pts)
            is_wanted = is_frame and time > run.start - TIME_ROUNDING and run.wants(time)
            if is_frame:
                heappush(due, (packet.pts or 0, is_wanted))
            self._stream.codec_context.skip_frame = "NONREF" if may_skip and not is_wanted else "DEFAULT"
            yield from self._stream.decode(packet)
            if may_skip and (fed := fed + is_wanted) >= run.wanted:
                break
        yield from self._stream.decode(None)

    def _stamped(self, packets: Iterable[av.Packet]) -> Iterator[tuple[av.Packet, bool]]:
        """Video packets, each with a `pts` that continues from the last, and whether it starts a frame."""
        step = round(1 / (self._part.fps * self._tick))
        shift, latest = 0, None
        for packet, is_frame in self._part.frame_starts(packet for packet in packets if packet.size):
            stamp = self._part.stamp_of(packet)
            expected = self._origin if latest is None else latest + step
            if stamp is not None and latest is not None and (latest - stamp - shift) * self._tick > MAX_STEP_BACK_S:
                shift = expected - stamp if packet.is_keyframe else shift
            packet.pts = stamp = expected if stamp is None else stamp + shift
            if is_frame:
                latest = stamp if latest is None else max(latest, stamp)
            yield packet, is_frame and stamp >= self._origin

    def _seek(self, time: float) -> Iterator[av.Packet]:
        """The video's packets from a key frame that is shown no later than a time in seconds."""
        seconds, back = time * self._slow_motion - self._part.start, 0.0
        target = self._origin + round(seconds / self._tick)
        while self._part.is_seekable and seconds - back > TIME_ROUNDING:
            self._container.seek(target - round(back / self._tick), stream=self._stream)
            self._is_at_start, packets = False, self._container.demux(self._stream)
            key = next((packet for packet in packets if packet.is_keyframe and packet.pts is not None), None)
            if key is not None and (key.pts or 0) <= target:
                return chain([key], packets)
            back = max(2 * back, FIRST_STEP_BACK_S)
        if not self._is_at_start:
            self.close()
            self._open()
        self._is_at_start = False
        return self._container.demux(self._stream)


def _deinterlaced(pictures: Iterable[Picture]) -> Iterator[Picture]:
    """Deinterlace frames: each as its first field shows it. Where nothing moves, the second field's lines are kept."""
    graph, times = av.filter.Graph(), deque[float]()
    graph.threads = 1
    for time, raw in chain((picture for picture in pictures if picture[1]), [(math.inf, None)]):
        if raw and not graph.configured:
            source = graph.add(
                "buffer",
                f"video_size={raw.width}x{raw.height}:pix_fmt={raw.format.name}:time_base=1/1"
                f":colorspace={raw.colorspace}:range={raw.color_range}",
            )
            graph.link_nodes(source, graph.add("yadif", "send_frame"), graph.add("buffersink")).configure()
        if graph.configured:
            graph.vpush(raw)
            if times:
                yield times.popleft(), graph.vpull()
            times.append(time)
