"""The spotter's training set: annotated clips, held in memory to draw windows from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rallyflow.errors import InputError
from rallyflow.events.event import Events, Label
from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.heads import LABELS
from rallyflow.events.systems.spotter.losses import DISPLACEMENT_RADIUS
from rallyflow.events.systems.spotter.pictures import Framing, read_pictures, with_motion
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

WINDOW_FRAMES = 48
"""The frames in one training step of the spotter: about two seconds, which hold a stroke and its bounce."""
MARGIN_SECONDS = 2.0
"""Seconds before a clip's first annotation and after its last that training also uses. People stop annotating where
they please, and the rallies beyond must not be learnt as holding no event."""
BACKGROUND_TAGS = ("dead", "offscreen", "toss")
"""The tags of events that are no part of a rally, or cannot be seen. The spotter learns them as no event."""
JPEG_QUALITY = 95
"""The JPEG quality at which training frames are held in memory: a tenth of their size, with the ball still sharp."""


class TrainingWindow(NamedTuple):
    images: np.ndarray
    """A training window's RGB images with their motion channel, as `with_motion` stacks them."""
    targets: np.ndarray
    ball_xy: np.ndarray


@dataclass(frozen=True)
class TrainingClip:
    jpegs: list[np.ndarray]
    targets: np.ndarray
    """(frames, 2) each frame's training target: the nearest event's class, and the frames from here to there."""
    ball_xy: np.ndarray
    """(frames, 2) pixels of the ball, at the events whose annotation gives them; else NaN."""

    def __len__(self) -> int:
        return len(self.jpegs)

    def sample_window(self, rng: np.random.Generator) -> TrainingWindow:
        """A random training window of WINDOW_FRAMES frames from the clip, mirrored half the time."""
        first = rng.integers(max(len(self) - WINDOW_FRAMES, 0) + 1)
        rows = slice(first, first + WINDOW_FRAMES)
        images = [np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)) for jpeg in self.jpegs[rows]]
        ball_xy = self.ball_xy[rows].copy()
        if rng.random() < 0.5:
            images = [cv2.flip(image, 1) for image in images]
            ball_xy[:, 0] = images[0].shape[1] - ball_xy[:, 0]
        return TrainingWindow(with_motion(images), self.targets[rows], ball_xy)


def read_training_clip(
    video: Video, timeline: Timeline, annotations: Events, design: Design, threads: int = 1
) -> TrainingClip:
    """Read the annotated stretch of a video, for training the spotter. `annotations` holds at least one event."""
    framing = Framing.of(video, design)
    start = annotations.events[0].time - MARGIN_SECONDS
    end = annotations.events[-1].time + MARGIN_SECONDS
    frames = []
    jpegs = []
    for picture in read_pictures(video, timeline, framing, threads):
        if picture.time > end:
            break
        if picture.time >= start:
            frames.append(picture.frame)
            jpegs.append(_encode(picture.image))
    if not frames:
        raise InputError(f"{video.path}: nothing moves where its events are annotated. Check that the files belong.")

    events = [event for event in annotations.events if event.tag not in BACKGROUND_TAGS]
    rows = {frame: row for row, frame in enumerate(frames)}
    ball_xy = np.full((len(frames), 2), np.nan, np.float32)
    for event in events:
        if event.frame in rows and event.x is not None and event.y is not None:
            ball_xy[rows[event.frame]] = framing.to_picture(event.x, event.y)
    targets = frame_targets(np.array(frames), [(event.frame, event.label) for event in events])
    return TrainingClip(jpegs, targets, ball_xy)


def frame_targets(times: np.ndarray, events: Iterable[tuple[float, Label]]) -> np.ndarray:
    """(frames, 2) the spotter's target for each frame: the nearest event's class, and the frames from here to there.

    The frames' and the events' times may be in any one unit.
    """
    rows = np.arange(len(times))
    classes = np.zeros(len(times))
    distances = np.full(len(times), len(times) + DISPLACEMENT_RADIUS, np.float32)
    for time, label in events:
        if times[0] <= time <= times[-1]:
            distance = np.interp(time, times, rows) - rows
            is_nearer = np.abs(distance) < np.abs(distances)
            classes[is_nearer] = 1 + LABELS.index(label)
            distances[is_nearer] = distance[is_nearer]
    return np.column_stack([classes, distances]).astype(np.float32)


def _encode(image: np.ndarray) -> np.ndarray:
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
    return jpeg
