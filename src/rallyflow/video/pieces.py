"""Cut a clip into pieces that are jobs of their own, and join their timelines. A short clip is one piece."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rallyflow.video.timeline import TIME_ROUNDING, Timeline, with_margins

LEAD_IN_S = 1.0
"""A piece's timeline starts this early: cuts and copies are judged against recent frames, and motion needs a link."""


class Piece(NamedTuple):
    number: int
    """The piece's place in its clip, from 0."""
    of: int
    """The clip's number of pieces."""

    def seconds(self, start: float, end: float | None, duration: float) -> tuple[float, float | None]:
        """What its timeline is measured over, of the span from `start` to `end` in a video of this duration.

        The first and the last piece also have the span's margins.
        """
        length = (min(end or duration, duration) - start) / self.of
        before, after = with_margins(start, end)
        first = max(start + self.number * length - LEAD_IN_S, 0.0) if self.number else before
        return first, start + (self.number + 1) * length if self.number + 1 < self.of else after

    def rows(self, timeline: Timeline, overlap_s: float = 0.0) -> Timeline:
        """Its equal share of a timeline's frames, with this much of its neighbours' on each side."""
        first, stop = (len(timeline) * number // self.of for number in (self.number, self.number + 1))
        overlap = round(overlap_s * timeline.fps)
        return timeline.rows(slice(max(first - overlap, 0), max(stop, first + 1) + overlap))


def pieces_of(facts: Mapping[str, float], piece_s: float) -> list[Piece]:
    """The equal pieces, of at most `piece_s` seconds, of a video with these `Video.facts`.

    A file that cannot be sought is one piece, as each would have to decode all that comes before it.
    """
    count = max(math.ceil(facts["frames"] / facts["fps"] / piece_s - 1e-6), 1) if facts["is_seekable"] else 1
    return [Piece(number, count) for number in range(count)]


def join_timelines(pieces: Sequence[Timeline]) -> Timeline:
    """One timeline, numbered on from the first piece. Each piece's camera motion is linked at its last shared frame."""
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
