"""The video with the ball's trail, the skeletons and the events drawn on it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.reading import fill_positions, read_events
from rallyflow.players.files import read_written_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.progress import progress
from rallyflow.report.canvas import Canvas
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.reader import Video
from rallyflow.video.sound import span_sound
from rallyflow.video.writer import encode_video

LONG_SIDE = 960
"""Pixels. Enough to see the ball, at a fraction of the source's size and encoding time."""
X264_OPTIONS = {"crf": "27", "preset": "superfast", "bf": "0", "g": "50"}
"""Thin lines stay sharp at this rate factor. With no B-frames, pieces join as they are. A seek decodes from the last
key frame, so those are close together."""
TRAIL_S = 0.4
"""How long the ball's past positions stay: long enough to show a bounce's corner."""
EVENT_SHOWN_S = 0.5
"""Long enough to read, and gone before the next event."""
VISIBLE_CONFIDENCE = 0.3
"""A keypoint below this is a guess, and is not drawn."""

BALL_RING_PX = 8
TRAIL_DOT_PX = 2
EVENT_RING_PX = 13
FRAME_NUMBER_AT = (8, 20)
UNPLACED_EVENT_AT = (8, 44)
"""Pixels from the top left, where an event with no position is named."""

DETECTED_COLOUR = (255, 235, 59)
BRIDGED_COLOUR = (190, 190, 190)
EVENT_COLOURS = {"B": (86, 180, 233), "H": (255, 150, 40)}
PLAYER_COLOURS = ((80, 250, 160), (255, 120, 220), (255, 255, 255), (170, 150, 255))
CHAINS = [
    [COCO17.index(f"{side}_{part}") for part in ("wrist", "elbow", "shoulder", "hip", "knee", "ankle")]
    for side in ("left", "right")
]
BONES = [
    *(list(bone) for chain in CHAINS for bone in pairwise(chain)),
    *([COCO17.index(f"left_{part}"), COCO17.index(f"right_{part}")] for part in ("shoulder", "hip")),
]


@dataclass
class Overlay:
    """What is drawn on a clip's frames."""

    track: BallTrack | None
    poses: PlayerPoses | None
    events: Events | None

    def __post_init__(self) -> None:
        if self.events and self.track:
            self.events = fill_positions(self.events, self.track)

    @classmethod
    def read(cls, track: Path | None, poses: Path | None, events: Path | None) -> Self:
        return cls(
            BallTrack.load(track) if track else None,
            read_written_poses(poses) if poses else None,
            read_events(events) if events else None,
        )

    def draw(self, canvas: Canvas, frame: int, scale: float) -> None:
        """Draw in place on a frame that is `scale` times the video's size."""
        if self.poses:
            _draw_players(canvas, self.poses, frame, scale)
        if self.track:
            _draw_trail(canvas, self.track, frame, scale)
        if self.events:
            _draw_events(canvas, self.events, frame, scale)
        _write(canvas, f"frame {frame}", FRAME_NUMBER_AT, (255, 255, 255))


def shrunk(video: Video, long_side: int) -> tuple[float, tuple[int, int]]:
    """The scale at which the video is at most this many pixels long, and its even width and height there."""
    scale = min(long_side / max(video.width, video.height), 1)
    return scale, (2 * round(video.width * scale / 2), 2 * round(video.height * scale / 2))


def write_overlay(video: Video, overlay: Overlay, path: Path, threads: int = 1, *, with_sound: bool = True) -> None:
    """Write the video with the overlay drawn on it. Its time starts at the start of the span."""
    scale, size = shrunk(video, LONG_SIDE)

    def drawn() -> Iterator[tuple[float, av.VideoFrame]]:
        for frame in progress(video.frames(threads), "Drawing", video.expected_frames):
            canvas = Canvas(frame.planes(size))
            overlay.draw(canvas, frame.index, scale)
            yield max(frame.time - video.start, 0), canvas.to_frame(frame.raw.colorspace)

    cv2.setNumThreads(1)
    encode_video(path, drawn(), video.fps, X264_OPTIONS, span_sound(video) if with_sound else None)


def _draw_players(canvas: Canvas, poses: PlayerPoses, frame: int, scale: float) -> None:
    row = frame - poses.first_frame
    if not 0 <= row < len(poses.keypoints):
        return
    for keypoints, colour in zip(poses.keypoints[row], PLAYER_COLOURS, strict=False):
        seen = (keypoints[:, 2] >= VISIBLE_CONFIDENCE) & np.isfinite(keypoints[:, :2]).all(axis=1)
        points = _pixels(keypoints, scale)
        canvas.lines([points[bone] for bone in BONES if seen[bone].all()], colour)


def _draw_trail(canvas: Canvas, track: BallTrack, frame: int, scale: float) -> None:
    now = frame - track.first_frame
    for row in range(max(now - round(TRAIL_S * track.fps), 0), min(now + 1, len(track))):
        if np.isfinite(track.xy[row]).all():
            radius, thickness = (BALL_RING_PX, 1) if row == now else (TRAIL_DOT_PX, cv2.FILLED)
            colour = DETECTED_COLOUR if track.detected[row] else BRIDGED_COLOUR
            x, y = _pixels(track.xy[row], scale).tolist()
            canvas.circle(x, y, radius, colour, thickness)


def _draw_events(canvas: Canvas, events: Events, frame: int, scale: float) -> None:
    first = bisect_right(events.events, frame - round(EVENT_SHOWN_S * events.fps), key=lambda event: event.frame)
    last = bisect_right(events.events, frame, key=lambda event: event.frame)
    for event in events.events[first:last]:
        x, y = UNPLACED_EVENT_AT
        if event.x is not None and event.y is not None:
            x, y = _pixels(np.array([event.x, event.y]), scale).tolist()
            canvas.circle(x, y, EVENT_RING_PX, EVENT_COLOURS[event.label], 2)
            x, y = x + EVENT_RING_PX + 4, y + 5
        _write(canvas, LABEL_NAMES[event.label], (x, y), EVENT_COLOURS[event.label])


def _write(canvas: Canvas, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    for shift, ink in ((1, (0, 0, 0)), (0, colour)):
        canvas.text(at[0] + shift, at[1] + shift, text, ink)


def _pixels(points: np.ndarray, scale: float) -> np.ndarray:
    return np.nan_to_num(points[..., :2] * scale).clip(-4 * LONG_SIDE, 4 * LONG_SIDE).round().astype(np.int32)
