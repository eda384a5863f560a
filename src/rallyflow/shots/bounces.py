"""Where on the court each bounce fell, and whether it was in."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.corners import Corners
from rallyflow.court.ground import Ground
from rallyflow.court.settings import CourtSettings
from rallyflow.errors import warn
from rallyflow.events.event import Events
from rallyflow.events.reading import fill_positions
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

COLUMNS = ("frame", "time", "x_m", "y_m", "x_sd_m", "y_sd_m", "margin_m", "call")
REFERENCE_HEIGHT = 720
"""Pixels of the frame in which `court.pixel_error` is given."""
SURE_SDS = 2.0
"""A call is made only where the margin is this many standard errors: right about 39 times in 40."""
TIMING_SD_FRAMES = 12**-0.5
"""The standard deviation of a contact that falls anywhere within its frame."""


def map_bounces(
    events: Events, track: BallTrack, corners: Corners, settings: CourtSettings
) -> Iterator[dict[str, Any]]:
    """A row of `COLUMNS` for each bounce, in metres from the middle of the net: x to the right, y to the far end."""
    if track.cuts:
        warn("The video has cuts, and the court's corners hold for one camera only. Trust the map for that one alone.")
    across, down = np.abs(np.subtract(corners[1], corners[0]))
    if down > across:
        warn("The first two corners of the court were taken as a baseline, seen from the side. Check their order.")
    ground = Ground.from_corners(corners)
    pixel_sd = settings.pixel_error * min(track.width, track.height) / REFERENCE_HEIGHT
    for event in fill_positions(events, track).events:
        if event.label == "B":
            step = _largest_step(track, event.frame)
            covariance = pixel_sd**2 * np.eye(2) + TIMING_SD_FRAMES**2 * np.outer(step, step)
            pixel = np.array([event.x, event.y], float)  # NaN where the ball was not seen.
            yield {"frame": event.frame, "time": event.time} | _call(ground, pixel, covariance, settings.lines)


def _largest_step(track: BallTrack, frame: int) -> np.ndarray:
    """(2,) pixels that the ball moves into this frame or out of it, whichever is more."""
    row = frame - track.first_frame
    steps = np.nan_to_num(np.diff(track.xy[max(row - 1, 0) : max(row + 2, 0)], axis=0))
    return max(steps, key=lambda step: step @ step, default=np.zeros(2))


def _call(ground: Ground, pixel: np.ndarray, covariance: np.ndarray, lines: str) -> dict[str, Any]:
    """The cells from x_m on, for a pixel with a (2, 2) covariance."""
    point = ground.to_metres(pixel)
    if point is None:
        return {"call": "unknown"}
    jacobian = ground.jacobian(pixel)
    sd = np.sqrt(np.diag(jacobian @ covariance @ jacobian.T))
    margins = np.array([HALF_WIDTH[lines], HALF_LENGTH]) - np.abs(point)
    margin_sds = (margins / sd).min()
    call = "too close"
    if abs(margin_sds) >= SURE_SDS:
        call = "in" if margin_sds > 0 else "out"
    metres = {"x_m": point[0], "y_m": point[1], "x_sd_m": sd[0], "y_sd_m": sd[1], "margin_m": margins.min()}
    return {column: round(float(value), 3) for column, value in metres.items()} | {"call": call}
