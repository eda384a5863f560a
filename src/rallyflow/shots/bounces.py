"""Where on the court each bounce fell, and whether it was in."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.corners import Corners
from rallyflow.court.settings import CourtSettings
from rallyflow.errors import warn
from rallyflow.events.event import Event, Events
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

COLUMNS = ("frame", "time", "x_m", "y_m", "x_sd_m", "y_sd_m", "margin_m", "call")
REFERENCE_HEIGHT = 720
SURE_SDS = 2.0
"""A call is made only where the margin is this many standard errors: right about 39 times in 40."""
TIMING_SD_FRAMES = 12**-0.5
"""Contact falls anywhere within its frame."""


def map_bounces(
    events: Events, track: BallTrack, corners: Corners, settings: CourtSettings
) -> Iterator[dict[str, Any]]:
    """Metres from the middle of the net: x to the near player's right, y towards the far baseline."""
    if track.cuts:
        warn("The video has cuts, and the court's corners hold for one camera only. Trust the map for that one alone.")
    (left, near), (right, _) = corners[:2]
    if abs(corners[1][1] - near) > abs(right - left):
        warn("The first two corners of the court were taken as a baseline, seen from the side. Check their order.")
    ground = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (HALF_WIDTH["doubles"], HALF_LENGTH)
    homography = cv2.getPerspectiveTransform(np.array(corners, np.float32), ground.astype(np.float32))
    homography = homography / (homography[2] @ (*corners[0], 1))
    pixel_sd = settings.pixel_error * min(track.width, track.height) / REFERENCE_HEIGHT
    for event in events.events:
        if event.label == "B":
            pixel, step = _ball_at(event, track)
            covariance = pixel_sd**2 * np.eye(2) + TIMING_SD_FRAMES**2 * np.outer(step, step)
            yield {"frame": event.frame, "time": event.time} | _call(homography, pixel, covariance, settings)


def _ball_at(event: Event, track: BallTrack) -> tuple[np.ndarray, np.ndarray]:
    """The ball's pixel, and its larger step to a neighbouring frame."""
    row = event.frame - track.first_frame
    tracked = track.xy[row] if 0 <= row < len(track) else np.full(2, np.nan)
    steps = np.nan_to_num(np.diff(track.xy[max(row - 1, 0) : max(row + 2, 0)], axis=0))
    pixel = tracked if event.x is None or event.y is None else np.array([event.x, event.y])
    return pixel, max(steps, key=lambda step: step @ step, default=np.zeros(2))


def _call(homography: np.ndarray, pixel: np.ndarray, covariance: np.ndarray, settings: CourtSettings) -> dict[str, Any]:
    *projected, scale = homography @ (*pixel, 1)
    if not scale > 0:  # Unseen, or above the horizon.
        return {"call": "unknown"}
    place = np.array(projected) / scale
    jacobian = (homography[:2, :2] - np.outer(place, homography[2, :2])) / scale
    sd = np.sqrt(np.diag(jacobian @ covariance @ jacobian.T))
    margins = np.array([HALF_WIDTH[settings.lines], HALF_LENGTH]) - np.abs(place)
    clearance = (margins / sd).min()
    call = "in" if clearance >= SURE_SDS else "out" if clearance <= -SURE_SDS else "too close"
    return dict(zip(COLUMNS[2:], (*np.round([*place, *sd, margins.min()], 3).tolist(), call), strict=True))
