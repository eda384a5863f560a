"""Draw the overlay video: a clip with the ball's trail, the players' skeletons, and the hits and bounces on it."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.reading import fill_positions, read_events
from rallyflow.players.files import read_written_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.report.canvas import Canvas
from rallyflow.report.cutting import Cut, Quality
from rallyflow.report.drawing import BONES, VISIBLE_CONFIDENCE

QUALITY = Quality(960, {"crf": "27", "preset": "superfast"})
"""The overlay video's size and quality: enough for the ball and thin lines, and quick to encode."""
TRAIL_S = 0.4
"""Seconds for which the ball's trail stays on the overlay: long enough to show a bounce's corner."""
EVENT_SHOWN_S = 0.5
"""Seconds for which a hit or bounce is marked on the overlay video: long enough to read, and gone before the next."""

BALL_RING_PX = 8
TRAIL_DOT_PX = 2
EVENT_RING_PX = 13
FRAME_NUMBER_AT = (8, 20)
UNPLACED_EVENT_AT = (8, 44)
"""Where the overlay video labels a hit or bounce that has no position, in pixels from the top left."""

DETECTED_COLOUR = (255, 235, 59)
BRIDGED_COLOUR = (190, 190, 190)
EVENT_COLOURS = {"B": (86, 180, 233), "H": (255, 150, 40)}
PLAYER_COLOURS = ((80, 250, 160), (255, 120, 220), (255, 255, 255), (170, 150, 255))


@dataclass
class Overlay:
    """The ball track, poses and events that are drawn on a clip's overlay video."""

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
        """Draw the players, the ball and the events in place, on a frame that is `scale` times the video's size."""
        if self.poses:
            _draw_players(canvas, self.poses, frame, scale)
        if self.track:
            _draw_trail(canvas, self.track, frame, scale)
        if self.events:
            _draw_events(canvas, self.events, frame, scale)
        _write(canvas, f"frame {frame}", FRAME_NUMBER_AT, (255, 255, 255))


def write_overlay_piece(cut: Cut, overlay: Overlay, path: Path, threads: int = 1) -> None:
    cv2.setNumThreads(1)
    cut.write_piece(path, QUALITY, threads, overlay.draw)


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
    reach = 4 * QUALITY.long_side
    return np.nan_to_num(points[..., :2] * scale).clip(-reach, reach).round().astype(np.int32)
