"""Serves that only their toss shows. Video compression often erases a fast ball from the racket to the bounce."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.flight.contacts import PLACES
from rallyflow.geometry.camera import Camera
from rallyflow.tennis import GRAVITY, HALF_WIDTH

TOSS_S = 0.4
"""Seconds before the ball is lost in which it must be in free fall, to count as a server's toss."""
MIN_POINTS = 5
LOST_S = 0.15
"""Seconds for which the ball must be unseen after a toss, for its serve to count as lost."""
HEIGHTS = (2.1, 3.6)
"""The range of heights in metres at which a toss is struck."""
DRIFT = 1.5
"""The greatest sideways speed of a tossed ball, in metres a second."""
FALL = (0.0, 5.0)
"""The range of speeds in metres a second at which a toss is falling when it is struck."""
GRAVITY_SHARES = (0.5, 1.6)
"""The range of a toss's acceleration, as a share of gravity, if it is over the baseline. A nearer ball has another."""
LEAST_FALL_S = 0.22
"""Seconds for which a toss falls before it is struck, if it is lost sooner."""


class Toss(NamedTuple):
    row: int
    """The ball track's row of the last detection of a server's toss."""
    side: int
    """The server's side: 1 at the far end, and -1 at the near one."""
    struck: float
    """The time in seconds at which the toss was likely struck: mostly a frame after its last detection."""


def find_tosses(track: BallTrack, cameras: CourtCameras) -> Iterator[Toss]:
    """The server's tosses in a ball track after which the ball is lost, each with its side and the time of the hit."""
    rows = np.flatnonzero(track.detected)
    times = track.time[rows]
    for last in np.flatnonzero(np.diff(times, append=track.time[-1:]) > LOST_S).tolist():
        toss = rows[times.searchsorted(times[last] - TOSS_S) : last + 1]
        if len(toss) >= MIN_POINTS and (camera := cameras.at(track.first_frame + int(rows[last]))):
            for side in (1, -1):
                if fall := _fall(track.time[toss] - times[last], over_baseline(camera, track.xy[toss], side)):
                    wait = max(1 / track.fps, LEAST_FALL_S - fall / GRAVITY)
                    yield Toss(int(rows[last]), side, float(times[last] + wait))


def over_baseline(camera: Camera, pixels: np.ndarray, side: int) -> np.ndarray:
    """(..., 3) where the ball at (..., 2) pixels is, if it is as far from the net as a serve. NaN from the side."""
    rays = camera.rays(pixels)
    along = np.where(np.abs(rays[..., 1:2]) > 0.3, rays[..., 1:2], np.nan)
    reach = (side * PLACES["serve"][0][1] - camera.position[1]) / along
    return camera.position + np.where(reach > 0, reach, np.nan) * rays


def _fall(seconds: np.ndarray, places: np.ndarray) -> float | None:
    """A tossed ball's downward speed at its last 3D position, in metres a second; None if these are no toss's."""
    x, _, z = places[-1]
    if not (np.isfinite(places).all() and abs(x) < HALF_WIDTH["doubles"] and HEIGHTS[0] < z < HEIGHTS[1]):
        return None
    _, rise, bend = np.polynomial.polynomial.polyfit(seconds, places[:, 2], 2)
    is_upright = np.ptp(places[:, 0]) < DRIFT * np.ptp(seconds)
    is_free = GRAVITY_SHARES[0] < -2 * bend / GRAVITY < GRAVITY_SHARES[1]
    return float(-rise) if is_upright and is_free and FALL[0] < -rise < FALL[1] else None
