"""Measure a video's timeline in one pass over small pictures: the times, copies, cuts and the camera's motion."""

import statistics
from collections import deque
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

import cv2
import numpy as np

from rallyflow.errors import InputError
from rallyflow.progress import progress
from rallyflow.video.camera_motion import CameraTracker
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

PICTURE_AREA = 320 * 180
"""Pixels of the picture that is measured: enough to show a ball, and few enough to average out coding noise."""
THUMBNAIL_SIZE = (32, 18)
"""Pixels of the thumbnail in which cuts are sought. It barely changes under a pan or a player's stride."""
NOISE_LEVELS = 3
"""Grey levels. A frame in which no pixel changes by more is always a copy."""
MAX_COPY_LEVELS = 24
"""Grey levels. A copy that was encoded again can differ from its original by up to this."""
COPY_SHARE = 0.2
"""Between those two limits, a frame is a copy if its largest change is under this share of the recent frames'."""
FIRST_CHANGE_LEVELS = 40.0
"""Grey levels that stand in for the recent frames' largest change at the start, where a copy may come at once too."""
MIN_CUT_LEVELS = 12.0
"""Grey levels by which a cut changes the thumbnail on average, at the least."""
CUT_RATIO = 3.0
"""How many times the recent frames' change that must be. A quick pan changes every frame, and a cut only one."""
RECENT_FRAMES = 3
"""How many frames count as recent: the fewest whose median ignores one cut."""
STILL_COPIES = 5
"""This many copies in a row are a still picture, such as a title card, and no padding. Nothing before it is recent."""


class Change(Enum):
    """How a frame differs from the one before."""

    MOTION = auto()
    COPY = auto()
    CUT = auto()


def measure_piece(video: Video, piece: Piece, threads: int = 1) -> Timeline:
    """The timeline of one piece of the video's span, with the span's margins, less one in which the file is damaged."""
    if piece.number:  # Its frames are numbered when the pieces are joined, which saves reading the file up to here.
        video = replace(video, first_frame=0)
    start, end = piece.seconds(video.start, video.end, video.duration)
    video = replace(video, start=max(start, video.start), end=min(end, video.end) if end and video.end else end)
    for wide in dict.fromkeys([replace(video, start=start, end=end), replace(video, start=start)]):
        if wide != video:
            with suppress(InputError):
                if len((timeline := measure_timeline(wide, threads)).between(video.start, video.end)):
                    return timeline
    return measure_timeline(video, threads)


def measure_timeline(video: Video, threads: int = 1) -> Timeline:
    """The times, copies, cuts and camera motion of the video's span."""
    cv2.setNumThreads(1)  # The pictures are too small to share out. The threads decode.
    scale = np.sqrt(PICTURE_AREA / (video.width * video.height))
    size = round(video.width * scale), round(video.height * scale)
    classifier, camera = ChangeClassifier(), CameraTracker()
    first_frame = 0
    times: list[float] = []
    changes, motions, key_times = [], [], []
    for frame in progress(video.frames(threads, deblock=False), video.path.name, video.expected_frames):
        picture = frame.subsampled_rgb(size)
        change = classifier.update(picture)
        if change is Change.CUT:
            camera = CameraTracker()
        if change is not Change.COPY:
            camera.update(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        if not times:
            first_frame = frame.index
        times.append(frame.time)
        key_times += [frame.time] * frame.raw.key_frame
        changes.append(change)
        motions.append(camera.to_first)
    if not times:
        raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
    enlargement = np.array([video.width / size[0], video.height / size[1], 1])
    return Timeline(
        time=np.array(times),
        is_copy=np.array([change is Change.COPY for change in changes]),
        is_cut=np.array([change is Change.CUT for change in changes]),
        camera_motion=np.array(motions) * (enlargement[:, None] / enlargement),
        fps=video.fps,
        width=video.width,
        height=video.height,
        first_frame=first_frame,
        key_times=np.array(key_times),
    )


class ChangeClassifier:
    """Tells a new picture from a copy of the last one and from a cut. Give it every frame, in order."""

    def __init__(self) -> None:
        self._picture: np.ndarray | None = None
        self._thumbnail: np.ndarray = np.empty(0)
        self._largest_changes: deque[float] = deque([FIRST_CHANGE_LEVELS], RECENT_FRAMES)
        self._mean_changes: deque[float] = deque([0.0], RECENT_FRAMES)
        self._copies = 0

    def update(self, picture: np.ndarray) -> Change:
        """How this small RGB picture differs from the last one that was no copy. The first counts as motion."""
        if self._picture is not None and self._is_copy(cv2.norm(picture, self._picture, cv2.NORM_INF)):
            self._copies += 1
            if self._copies == STILL_COPIES:
                self._mean_changes = deque([0.0], RECENT_FRAMES)
            return Change.COPY
        self._copies = 0
        thumbnail = cv2.resize(picture, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
        is_cut = False
        if self._picture is not None:
            is_cut = self._is_cut(cv2.norm(thumbnail, self._thumbnail, cv2.NORM_L1) / thumbnail.size)
        self._picture, self._thumbnail = picture, thumbnail
        return Change.CUT if is_cut else Change.MOTION

    def _is_copy(self, largest_change: float) -> bool:
        limit = min(MAX_COPY_LEVELS, COPY_SHARE * max(self._largest_changes))
        self._largest_changes.append(largest_change)
        return largest_change <= max(NOISE_LEVELS, limit)

    def _is_cut(self, mean_change: float) -> bool:
        limit = max(MIN_CUT_LEVELS, CUT_RATIO * statistics.median(self._mean_changes))
        self._mean_changes.append(mean_change)
        return mean_change > limit
