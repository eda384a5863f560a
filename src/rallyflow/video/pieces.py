"""Cut a clip into pieces that are jobs of their own, and join their timelines."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from rallyflow.errors import InputError
from rallyflow.video.timeline import TIME_ROUNDING, Timeline, with_margins

if TYPE_CHECKING:
    from rallyflow.video.reader import Video

Seen = TypeVar("Seen")

LEAD_IN_S = 0.5
"""Seconds by which a clip's piece is read early: cut detection needs recent frames, and camera motion an overlap."""
RUN_OUT_S = 0.2
"""Seconds by which a clip's piece is read beyond its end, for the frames that its last ones are compared with."""
FRAME_WORK_S = 0.0015
"""CPU seconds that finding the ball and the players takes for each frame of play, whatever its size."""
MEGAPIXEL_WORK_S = 0.002
"""CPU seconds that finding the ball and the players takes for each million pixels of a frame of play."""
SECOND_WORK_S = 0.2
"""CPU seconds that finding the ball and the players takes for each second of play, whatever its frame rate."""
PIECE_START_S = 3.0
"""CPU seconds that cutting a clip into one more piece costs: the start of its jobs, and a seek in each."""
MIN_PIECE_S = 4.0
"""Seconds of the shortest piece into which a clip is cut to keep more cores busy."""


class Piece(NamedTuple):
    number: int
    """The index of a piece among those into which its clip is cut, from 0."""
    of: int
    """The number of pieces into which the clip is cut for parallel jobs."""

    def seconds(self, start: float, end: float | None, duration: float) -> tuple[float, float | None]:
        """The start and end in seconds over which the piece's timeline is measured, for a span from `start` to `end`.

        The first and the last piece also have the span's margins.
        """
        length = (min(end or duration, duration) - start) / self.of
        before, after = with_margins(start, end)
        first = max(start + self.number * length - LEAD_IN_S, 0.0) if self.number else before
        return first, start + (self.number + 1) * length + RUN_OUT_S if self.number + 1 < self.of else after

    def owns(self, time: np.ndarray, video: "Video") -> np.ndarray:
        """Whether each of these times in seconds is in this piece of the video's span, and in no other."""
        length = (min(video.end or video.duration, video.duration) - video.start) / self.of
        return np.searchsorted(video.start + length * np.arange(1, self.of), time, "right") == self.number

    def read(self, video: "Video", look: Callable[["Video"], Seen]) -> Seen:
        """Call `look` on this piece of the video's span, with the margins unless the file is damaged there."""
        if self.number:  # Its frames are numbered when the pieces are joined, which saves reading the file up to here.
            video = replace(video, first_frame=0)
        start, end = self.seconds(video.start, video.end, video.duration)
        narrow = replace(video, start=max(start, video.start), end=min(end, video.end) if end and video.end else end)
        for wide in dict.fromkeys([replace(narrow, start=start, end=end), replace(narrow, start=start)]):
            if wide != narrow:
                with suppress(InputError):
                    return look(wide)
        return look(narrow)

    def rows(self, timeline: Timeline, overlap_s: float = 0.0) -> Timeline:
        """The piece's equal share of a timeline's frames, with `overlap_s` seconds of its neighbours' on each side."""
        first, stop = (len(timeline) * number // self.of for number in (self.number, self.number + 1))
        overlap = round(overlap_s * timeline.fps)
        return timeline.rows(slice(max(first - overlap, 0), max(stop, first + 1) + overlap))


def pieces_of(facts: Mapping[str, float], piece_s: float) -> list[Piece]:
    """Cut a video, given its `Video.facts`, into equal pieces of at most `piece_s` seconds, for parallel jobs.

    Each piece shortens the wait on many cores and adds a job's start to the whole, so their number grows with the root
    of the work. A file that cannot be sought is one piece, as each would have to decode all that comes before it.
    """
    seconds, megapixels = facts["frames"] / facts["fps"], facts["width"] * facts["height"] / 1e6
    work_s = facts["frames"] * (FRAME_WORK_S + MEGAPIXEL_WORK_S * megapixels) + SECOND_WORK_S * seconds
    by_work = min(math.sqrt(work_s / PIECE_START_S), seconds // MIN_PIECE_S)
    count = math.ceil(max(by_work, seconds / piece_s - 1e-6, 1)) if facts["is_seekable"] else 1
    return [Piece(number, count) for number in range(count)]


def join_timelines(pieces: Sequence[Timeline]) -> Timeline:
    """Join the timelines of a clip's pieces into one. Each piece's camera motion is linked at its last shared frame."""
    parts = [pieces[0]]
    for piece in pieces[1:]:
        before = parts[-1]
        first_new = int(piece.time.searchsorted(before.time[-1] + TIME_ROUNDING))
        link = before.camera_motion[-1] @ np.linalg.inv(piece.camera_motion[max(first_new - 1, 0)])
        time, is_copy, is_cut, motion = (getattr(piece, name)[first_new:].copy() for name in Timeline.ROWS)
        is_same_segment = np.cumsum(is_cut) == 0
        motion[is_same_segment] = link @ motion[is_same_segment]
        if len(time):
            parts.append(replace(piece, time=time, is_copy=is_copy, is_cut=is_cut, camera_motion=motion))
    time, is_copy, is_cut, motion = (np.concatenate([getattr(part, name) for part in parts]) for name in Timeline.ROWS)
    key_times = np.unique(np.concatenate([piece.key_times for piece in pieces]))
    return replace(pieces[0], time=time, is_copy=is_copy, is_cut=is_cut, camera_motion=motion, key_times=key_times)
