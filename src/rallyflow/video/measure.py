"""Measure a video's timeline from downscaled frames, as they are decoded: duplicate frames, cuts and camera motion."""

import statistics
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import cv2
import numpy as np

from rallyflow.errors import InputError
from rallyflow.progress import progress
from rallyflow.video.camera_motion import CameraTracker
from rallyflow.video.frame import Frame
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

SMALL_AREA = 640 * 360
"""The area in pixels to which frames are scaled down. The timeline is measured at half those sides, for less noise."""
SIDE_MULTIPLE = 4
"""The number of which a downscaled frame's width and height are multiples, so that it can be halved twice."""
THUMBNAIL_SIZE = (32, 18)
"""The size in pixels of the thumbnail in which cuts are sought. It barely changes under a pan or a player's stride."""
NOISE_LEVELS = 3
"""Grey levels of change between frames that are noise. A frame in which no pixel changes by more is a duplicate."""
MAX_COPY_LEVELS = 24
"""The most grey levels by which a copied frame that was encoded again can differ from its original."""
COPY_SHARE = 0.2
"""The share of the recent frames' largest change under which a frame is a duplicate, up to MAX_COPY_LEVELS."""
FIRST_CHANGE_LEVELS = 40.0
"""The change between frames, in grey levels, that is assumed at a video's start, to detect a duplicate frame there."""
MIN_CUT_LEVELS = 12.0
"""The least mean change of a frame's thumbnail, in grey levels, that can be a cut in the video."""
CUT_RATIO = 3.0
"""The least ratio of a cut's change to the recent frames' median. A quick pan changes every frame, a cut only one."""
RECENT_FRAMES = 3
"""The number of recent frames against which a cut or a duplicate is judged: the fewest whose median ignores one cut."""
STILL_COPIES = 5
"""The number of duplicate frames in a row that are a still picture, such as a title card. It resets cut detection."""
CALM_LEVELS = 2.0
"""The most grey levels by which a calm scene's thumbnail changes. In any other, skipped frames could pass for a cut."""


class Change(Enum):
    """How a video's frame differs from the one before: by motion, not at all, or by a cut."""

    MOTION = auto()
    COPY = auto()
    CUT = auto()


@dataclass(frozen=True)
class View:
    """A frame that is no duplicate, with its downscaled picture, its segment and the camera's motion."""

    frame: Frame
    luma: np.ndarray
    """(height, width) the frame's upright luma bytes at `small_size`, in the video's own range."""
    segment: int
    """The index of the frame's segment: the number of cuts in the video before it."""
    to_first: np.ndarray
    """(3, 3) the transform from this frame's pixels to the same background in its segment's first measured frame."""

    @cached_property
    def blue(self) -> np.ndarray:
        """(height, width) the blue channel of the downscaled frame."""
        luma_gain, blueness_gain, _, offset = self.frame.stored.to_rgb[2].tolist()
        return cv2.addWeighted(self.luma, luma_gain, self.frame.plane(1, self.luma.shape[::-1]), blueness_gain, offset)


def small_size(video: Video) -> tuple[int, int]:
    """The width and height in pixels to which a video's frames are scaled down: the area of 360p."""
    scale = np.sqrt(SMALL_AREA / (video.width * video.height)) / SIDE_MULTIPLE
    return SIDE_MULTIPLE * round(video.width * scale), SIDE_MULTIPLE * round(video.height * scale)


def measure_timeline(video: Video) -> Timeline:
    """Measure the frame times, duplicate frames, cuts and camera motion of a video's span, from every frame."""
    meter = TimelineMeter(video)
    deque(meter.views(lambda _: True), maxlen=0)
    return meter.timeline()


class TimelineMeter:
    """Measures a video's timeline in one pass, and meanwhile hands each decoded frame to other stages."""

    def __init__(self, video: Video) -> None:
        self._video, self._classifier = video, ChangeClassifier()
        self._first_frame = 0
        self._times: list[float] = []
        self._key_times: list[float] = []
        self._measured: list[tuple[int, Change, np.ndarray]] = []
        """The row, the change and the camera's motion of each frame that was decoded."""

    def views(self, wants: Callable[[float], bool]) -> Iterator[View]:
        """Decode and yield the frames that are no duplicates. In a calm scene, unwanted ones may be skipped.

        It decodes on one thread, as more would put off the effect of `wants` by as many frames.
        """
        cv2.setNumThreads(1)
        video, size, camera, segment = self._video, small_size(self._video), CameraTracker(), 0
        enlargement = np.array([2 * video.width / size[0], 2 * video.height / size[1], 1])
        to_video = enlargement[:, None] / enlargement
        frames = video.skim(lambda time: not self._classifier.is_calm or wants(time))
        for row, (number, time, frame) in enumerate(progress(frames, video.path.name, video.expected_frames)):
            self._first_frame = number - row
            self._times.append(time)
            if frame is None:
                continue
            self._key_times += [time] * frame.raw.key_frame
            luma = frame.plane(0, size)
            grey = cv2.resize(luma, (size[0] // 2, size[1] // 2))
            change = self._classifier.update(grey, _thumbnail(frame, grey))
            if change is Change.CUT:
                camera, segment = CameraTracker(), segment + 1
            if change is not Change.COPY:
                camera.update(grey)
            self._measured.append((row, change, to_first := camera.to_first * to_video))
            if change is not Change.COPY:
                yield View(frame, luma, segment, to_first)

    def timeline(self) -> Timeline:
        """The timeline of the frames so far. Where one was passed over, the camera moved evenly."""
        video, rows = self._video, np.arange(len(self._times))
        if not self._measured:
            raise InputError(f"{video.path}: has no frame in the span from {video.start:g} s. Mend start and end.")
        measured, changes, motions = map(np.array, zip(*self._measured, strict=True))
        after = measured.searchsorted(rows).clip(max=len(measured) - 1)
        before = np.where(measured[after] <= rows, after, after - 1).clip(0)
        share = (rows - measured[before]) / (measured[after] - measured[before]).clip(1)
        share[changes[after] == Change.CUT] = 0
        return Timeline(
            time=np.array(self._times),
            is_copy=changes[after] == Change.COPY,
            is_cut=(changes[after] == Change.CUT) & (measured[after] == rows),
            camera_motion=motions[before] + share[:, None, None] * (motions[after] - motions[before]),
            fps=video.fps,
            width=video.width,
            height=video.height,
            first_frame=self._first_frame,
            key_times=np.array(self._key_times),
        )


def _thumbnail(frame: Frame, grey: np.ndarray) -> np.ndarray:
    """A frame's RGB thumbnail for finding cuts, from its small luma and its colours, with 16 samples for each pixel."""
    sampled = (4 * THUMBNAIL_SIZE[0], 4 * THUMBNAIL_SIZE[1])
    planes = cv2.merge([cv2.resize(grey, sampled), *(frame.plane(plane, sampled, is_sampled=True) for plane in (1, 2))])
    halved = cv2.resize(planes, None, fx=0.5, fy=0.5)
    return cv2.transform(cv2.resize(halved, THUMBNAIL_SIZE), frame.stored.to_rgb)


class ChangeClassifier:
    """Classifies each frame of a video as motion, a duplicate of the last, or a cut. Give it the frames in order."""

    def __init__(self) -> None:
        self._picture: np.ndarray | None = None
        self._thumbnail: np.ndarray = np.empty(0)
        self._largest_changes: deque[float] = deque([FIRST_CHANGE_LEVELS], RECENT_FRAMES)
        self._mean_changes: deque[float] = deque([0.0], RECENT_FRAMES)
        self._copies = 0

    @property
    def is_calm(self) -> bool:
        """Whether the scene has barely changed of late: the camera is about still, and nobody fills the picture."""
        return self._picture is not None and max(self._mean_changes) <= CALM_LEVELS

    def update(self, picture: np.ndarray, thumbnail: np.ndarray) -> Change:
        """Classify a frame as motion, a duplicate or a cut, by its small grey picture and its thumbnail."""
        if self._picture is not None and self._is_copy(cv2.norm(picture, self._picture, cv2.NORM_INF)):
            self._copies += 1
            if self._copies == STILL_COPIES:
                self._mean_changes = deque([0.0], RECENT_FRAMES)
            return Change.COPY
        self._copies = 0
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
