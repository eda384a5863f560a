"""An annotated clip, held in memory to draw training windows from."""

from dataclasses import dataclass
from itertools import takewhile

import cv2
import numpy as np

from rallyflow.errors import InputError
from rallyflow.events.event import Events
from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.losses import UNTAUGHT_TAGS, frame_targets
from rallyflow.events.systems.spotter.pictures import Framing, read_pictures, with_motion
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

WINDOW = 48
"""Frames in one training step."""
MARGIN_S = 2.0
"""A clip is learnt from until this long after its last annotation, and from as long before its first. People stop
annotating where they please, and the rallies beyond must not be taught as holding no event."""
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
"""Frames are kept at a tenth of their size, with the ball still sharp."""


@dataclass(frozen=True)
class Lesson:
    images: list[np.ndarray]
    """JPEG bytes."""
    targets: np.ndarray
    places: np.ndarray
    """(frames, 2) pixels of the ball, at the events whose annotation gives them; else NaN."""

    def window(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The pictures, targets and places of a random stretch, half the time in a mirror."""
        first = rng.integers(max(len(self.images) - WINDOW, 0) + 1)
        span = slice(first, first + WINDOW)
        images = [np.asarray(cv2.imdecode(image, cv2.IMREAD_COLOR_RGB)) for image in self.images[span]]
        places = self.places[span].copy()
        if rng.random() < 0.5:
            images = [cv2.flip(image, 1) for image in images]
            places[:, 0] = images[0].shape[1] - places[:, 0]
        return with_motion(images), self.targets[span], places


def read_lesson(video: Video, timeline: Timeline, annotations: Events, design: Design, threads: int = 1) -> Lesson:
    """`annotations` holds at least one event."""
    framing = Framing.of(video, design.frame_size, design.crop)
    start, end = annotations.events[0].time - MARGIN_S, annotations.events[-1].time + MARGIN_S
    frames, images = [], []
    for picture in takewhile(lambda picture: picture.time <= end, read_pictures(video, timeline, framing, threads)):
        if picture.time >= start:
            frames.append(picture.frame)
            images.append(cv2.imencode(".jpg", cv2.cvtColor(picture.image, cv2.COLOR_RGB2BGR), JPEG)[1])
    if not images:
        raise InputError(f"{video.path}: nothing moves where its events are annotated. Check that the files belong.")
    taught = [event for event in annotations.events if event.tag not in UNTAUGHT_TAGS]
    places, rows = np.full((len(frames), 2), np.nan, np.float32), {frame: row for row, frame in enumerate(frames)}
    for event in taught:
        if event.frame in rows and event.x is not None and event.y is not None:
            places[rows[event.frame]] = framing.place(event.x, event.y)
    return Lesson(images, frame_targets(np.array(frames), [(event.frame, event.label) for event in taught]), places)
