"""The video with the ball's trail, the skeletons and the events drawn on it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.reading import fill_positions
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.reader import Video
from rallyflow.video.writer import write_video

LONG_SIDE = 960
"""Pixels. Enough to see the ball, at a fraction of the source's size and encoding time."""
QUALITY = 26
"""H.264's constant rate factor: thin lines stay sharp."""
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
    *(bone for chain in CHAINS for bone in pairwise(chain)),
    *((COCO17.index(f"left_{part}"), COCO17.index(f"right_{part}")) for part in ("shoulder", "hip")),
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

    def draw(self, image: np.ndarray, frame: int, scale: float) -> None:
        """Draw in place on a frame that is `scale` times the video's size."""
        if self.poses:
            _draw_players(image, self.poses, frame, scale)
        if self.track:
            _draw_trail(image, self.track, frame, scale)
        if self.events:
            _draw_events(image, self.events, frame, scale)
        _write(image, f"frame {frame}", FRAME_NUMBER_AT, (255, 255, 255))


def write_overlay(video: Video, overlay: Overlay, path: Path, threads: int = 1) -> None:
    """Write the video with the overlay drawn on it. Its time starts at the start of the span."""
    scale = min(LONG_SIDE / max(video.width, video.height), 1)
    size = (2 * round(video.width * scale / 2), 2 * round(video.height * scale / 2))

    def drawn() -> Iterator[tuple[float, np.ndarray]]:
        for frame in video.frames(threads):
            image = frame.rgb(size).copy()
            overlay.draw(image, frame.index, scale)
            yield max(frame.time - video.start, 0), image

    cv2.setNumThreads(threads)
    write_video(path, drawn(), video.fps, QUALITY)


def _draw_players(image: np.ndarray, poses: PlayerPoses, frame: int, scale: float) -> None:
    row = frame - poses.first_frame
    if not 0 <= row < len(poses.keypoints):
        return
    for keypoints, colour in zip(poses.keypoints[row], PLAYER_COLOURS, strict=False):
        seen = (keypoints[:, 2] >= VISIBLE_CONFIDENCE) & np.isfinite(keypoints[:, :2]).all(axis=1)
        for start, end in BONES:
            if seen[start] and seen[end]:
                cv2.line(image, _pixel(keypoints[start], scale), _pixel(keypoints[end], scale), colour, 1, cv2.LINE_AA)


def _draw_trail(image: np.ndarray, track: BallTrack, frame: int, scale: float) -> None:
    now = frame - track.first_frame
    for row in range(max(now - round(TRAIL_S * track.fps), 0), min(now + 1, len(track))):
        if np.isfinite(track.xy[row]).all():
            radius, thickness = (BALL_RING_PX, 1) if row == now else (TRAIL_DOT_PX, cv2.FILLED)
            colour = DETECTED_COLOUR if track.detected[row] else BRIDGED_COLOUR
            cv2.circle(image, _pixel(track.xy[row], scale), radius, colour, thickness, cv2.LINE_AA)


def _draw_events(image: np.ndarray, events: Events, frame: int, scale: float) -> None:
    first = bisect_right(events.events, frame - round(EVENT_SHOWN_S * events.fps), key=lambda event: event.frame)
    last = bisect_right(events.events, frame, key=lambda event: event.frame)
    for event in events.events[first:last]:
        x, y = UNPLACED_EVENT_AT
        if event.x is not None and event.y is not None:
            x, y = _pixel(np.array([event.x, event.y]), scale)
            cv2.circle(image, (x, y), EVENT_RING_PX, EVENT_COLOURS[event.label], 2, cv2.LINE_AA)
            x, y = x + EVENT_RING_PX + 4, y + 5
        _write(image, LABEL_NAMES[event.label], (x, y), EVENT_COLOURS[event.label])


def _write(image: np.ndarray, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    for shift, ink in ((1, (0, 0, 0)), (0, colour)):
        cv2.putText(image, text, (at[0] + shift, at[1] + shift), cv2.FONT_HERSHEY_SIMPLEX, 0.55, ink, 1, cv2.LINE_AA)


def _pixel(point: np.ndarray, scale: float) -> tuple[int, int]:
    x, y = np.clip(point[:2] * scale, -4 * LONG_SIDE, 4 * LONG_SIDE)
    return round(x), round(y)
