"""The first pass over a video: its cuts, and the people who move in a few key frames of each second."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

import numpy as np

from rallyflow.players.body import Reader
from rallyflow.players.movers import WORKING_AREA, View, foreground
from rallyflow.players.scout import Scout
from rallyflow.players.sighting import Sighting, sighting_of
from rallyflow.video.reader import Frame
from rallyflow.video.timeline import Timeline

KEY_INTERVAL = 1 / 3
"""Seconds between key frames."""
BACKGROUND_KEYS = (-4, -2, -1, 1, 2, 4)
"""The key frames, counted from one, that it is compared with. Far ones show a slow mover, near ones survive a pan."""


@dataclass
class Shot:
    """Frames with no cut between them."""

    first_frame: int
    repeats: list[bool] = field(default_factory=list)
    """For each frame, whether it is a copy of the one before."""
    sightings: list[Sighting] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.repeats)

    def split(self, most_frames: float) -> Iterator["Shot"]:
        """Equal parts, as few as will do."""
        edges = np.linspace(0, len(self), int(np.ceil(len(self) / most_frames)) + 1).round().astype(int)
        marks = np.searchsorted([seen.frame - self.first_frame for seen in self.sightings], edges)
        for (start, end), (first, last) in zip(pairwise(edges), pairwise(marks), strict=True):
            yield Shot(self.first_frame + int(start), self.repeats[start:end], self.sightings[first:last])


def survey_people(frames: Iterable[Frame], timeline: Timeline, read: Reader) -> list[Shot]:
    first = timeline.first_frame
    shots = [Shot(s.start, timeline.is_copy[s.start - first : s.stop - first].tolist()) for s in timeline.segments()]
    segment_of_row = np.cumsum(timeline.is_cut)
    for index, shot_frames in groupby(frames, lambda frame: segment_of_row[frame.index - first]):
        scout = Scout(read)
        for frame, view, others in _with_neighbours(_key_frames(shot_frames), timeline):
            mask = foreground(view, others)
            shots[index].sightings += [sighting_of(body, frame, mask, view) for body in scout.look(frame, mask)]
    return shots


def _key_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    for _, group in groupby(frames, lambda frame: (frame.time + 1e-3) // KEY_INTERVAL):
        yield next(group)


def _with_neighbours(keys: Iterable[Frame], timeline: Timeline) -> Iterator[tuple[Frame, View, list[View]]]:
    """Each key frame with the views that make its background, holding no more of them than that needs."""
    span = max(BACKGROUND_KEYS)
    views: deque[View | None] = deque([None] * 2 * span, 2 * span + 1)
    waiting: deque[Frame] = deque()
    for frame in chain(keys, [None] * span):
        if frame is None:
            views.append(None)
        else:
            waiting.append(frame)
            size = _size_of_area(frame, WORKING_AREA)
            shrink = np.diag([size[0] / frame.size[0], size[1] / frame.size[1], 1])
            motion = timeline.camera_motion[frame.index - timeline.first_frame]
            views.append(View(frame.rgb(size), shrink @ motion @ np.linalg.inv(shrink)))
        if view := views[span]:
            yield waiting.popleft(), view, [other for step in BACKGROUND_KEYS if (other := views[span + step])]


def _size_of_area(frame: Frame, area: float) -> tuple[int, int]:
    scale = np.sqrt(area / (frame.size[0] * frame.size[1]))
    return max(round(frame.size[0] * scale), 2), max(round(frame.size[1] * scale), 2)
