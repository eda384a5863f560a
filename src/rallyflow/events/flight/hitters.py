"""Who made a hit, and where on the court they stood."""

from dataclasses import dataclass

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.calibration import to_ground
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event
from rallyflow.geometry import boxes
from rallyflow.geometry.camera import Camera
from rallyflow.players.poses import FAR, SINGLES_SLOTS, SLOT_NAMES, PlayerPoses, end_of

REACH_SD = 0.8
"""Standard deviation in metres, in x and y, of the ball's place at a hit from the middle of the hitter's feet."""
AHEAD = 0.4
"""Metres by which the racket meets the ball nearer to the net than the hitter's feet are."""
FEET_SD = 0.06
"""Standard deviation in box heights of the ground under a player from their box's bottom, as they stride and jump."""
FURTHEST_REACH = 1.6
"""Box heights from the middle of a player's box beyond which a ball is someone else's. A serve is at 1.1."""
SEEN_S = 0.1
"""Seconds from a bounce or hit within which a ball detection tells where it happened."""
NEARBY_FRAMES = (0, 1, -1, 2, -2, 3, -3)
"""Offsets in frames from a hit, in the order in which they are searched for a ball that the racket or player hides."""


@dataclass(frozen=True)
class Hitter:
    slot: int
    """The hitter's slot in `PlayerPoses`: near, far, or a doubles partner."""
    stance: tuple[np.ndarray, np.ndarray] | None
    """The hit's place as the player's feet suggest it, as `Contact.stance`. None if the feet are out of view."""


def ball_pixel(event: Event, track: BallTrack | None) -> np.ndarray:
    """(2,) the ball's pixel at an event: its own, or else the track's in its frame or next to it; NaN with neither."""
    if event.x is not None and event.y is not None:
        return np.array([event.x, event.y])
    rows = [event.frame - track.first_frame + offset for offset in NEARBY_FRAMES] if track else []
    pixels = (track.xy[row] for row in rows if track and 0 <= row < len(track))
    return next((pixel for pixel in pixels if np.isfinite(pixel[0])), np.full(2, np.nan))


def is_seen(event: Event, track: BallTrack) -> bool:
    """Whether the ball is detected close enough to an event in time to tell its place."""
    row, reach = event.frame - track.first_frame, round(SEEN_S * track.fps)
    return bool(track.detected[max(row - reach, 0) : max(row + reach + 1, 0)].any())


def side_named(hit: Event) -> int:
    """1 if the event names the far end as its hitter's, -1 for the near end, and otherwise 0."""
    name = (hit.player or "").lower()
    return 0 if name not in SLOT_NAMES else side_of(SLOT_NAMES.index(name))


def side_of(slot: int) -> int:
    """The side of the net of a player's slot: 1 at the far end, and -1 at the near end."""
    return 1 if end_of(slot) == FAR else -1


def person_in(poses: PlayerPoses, frame: int, slot: int) -> int | None:
    """The number, from 0, of the person in a player's slot at a frame; None where people are not told apart."""
    name = poses.name(frame, slot)
    return None if name in SLOT_NAMES else ord(name) - ord("A")


def partner_of(poses: PlayerPoses, frame: int, slot: int) -> int | None:
    """Which of a doubles team's two players has a slot: 0 or 1. None in singles."""
    if poses.boxes.shape[1] <= SINGLES_SLOTS:
        return None
    person = person_in(poses, frame, slot)
    return (slot if person is None else person) // 2


def slots_in_reach(poses: PlayerPoses, frame: int, ball: np.ndarray) -> list[int]:
    """The slots of the players who could have hit a ball at this pixel, the nearest first."""
    if not 0 <= (row := frame - poses.first_frame) < len(poses.boxes):
        return []
    reaches = np.hypot(*(boxes.centres(poses.boxes[row]) - ball).T) / np.maximum(boxes.heights(poses.boxes[row]), 1)
    return [slot for slot in np.argsort(reaches).tolist() if reaches[slot] < FURTHEST_REACH]


def find_hitters(hit: Event, track: BallTrack, cameras: CourtCameras, poses: PlayerPoses | None) -> dict[int, Hitter]:
    """On the far side (1) and on the near one (-1), the player who is nearest to the ball, if it is in reach.

    Where the ball is not seen, any of the two players of singles may be.
    """
    hitters: dict[int, Hitter] = {}
    if poses is None or (camera := cameras.at(hit.frame)) is None:
        return hitters
    slots = slots_in_reach(poses, hit.frame, ball_pixel(hit, track))
    if (
        not is_seen(hit, track)
        and poses.boxes.shape[1] == SINGLES_SLOTS
        and 0 <= hit.frame - poses.first_frame < len(poses.boxes)
    ):
        slots = np.flatnonzero(np.isfinite(poses.boxes[hit.frame - poses.first_frame, :, 0])).tolist()
    for slot in slots:
        box = poses.boxes[hit.frame - poses.first_frame, slot].astype(float)
        feet, feet_sd = boxes.feet(box), FEET_SD * boxes.heights(box)
        if ground := locate(camera, feet, feet_sd**2 * np.eye(2)):
            place, covariance = ground
            side = 1 if place[1] > 0 else -1
            whitening = np.linalg.inv(np.linalg.cholesky(covariance + REACH_SD**2 * np.eye(2)))
            is_whole = feet[1] < cameras.height - feet_sd
            hitters.setdefault(side, Hitter(slot, (place - (0, side * AHEAD), whitening) if is_whole else None))
    return hitters


def locate(
    camera: Camera, pixel: np.ndarray, covariance: np.ndarray, height: float = 0.0
) -> tuple[np.ndarray, np.ndarray] | None:
    """The court position, (2,) metres with its (2, 2) covariance, of a pixel at `height`; None in the sky."""
    step = 0.01
    *beside, place = to_ground(camera, pixel + step * np.eye(3, 2), height)
    slopes = (np.array(beside) - place).T / step
    return (place, slopes @ covariance @ slopes.T) if np.isfinite(slopes).all() else None
