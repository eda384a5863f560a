"""Where on the tennis court each bounce of the ball fell, and its line call."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event
from rallyflow.events.flight.flights import Landing
from rallyflow.events.flight.hitters import ball_pixel, locate
from rallyflow.events.flight.observations import REFERENCE_SIDE
from rallyflow.shots.calls import call_landing, margins
from rallyflow.shots.files import ShotRow
from rallyflow.tennis import BALL_RADIUS

COLUMNS = ("frame", "time", "x_m", "y_m", "x_sd_m", "y_sd_m", "margin_m", "call")
SAME_BOUNCE_S = 0.15
"""Seconds from a shot's fitted landing within which a detected bounce is that landing."""
TIMING_SD_FRAMES = 12**-0.5
"""The standard deviation, in frames, of the time of a bounce that falls anywhere within its frame."""
LONGEST_GAP = 30
"""The number of frames that are searched on each side of a bounce for a detection of the ball."""


def bounces_of(shots: Sequence[ShotRow], events: Sequence[Event] | None = None) -> Iterator[dict[str, Any]]:
    """A row of bounces.csv for each shot's landing, with that shot's place and call.

    Given a detector's events, only the landings that it found have rows, at its own frames.
    """
    found = [event for event in events or () if event.label == "B"]
    times = [event.time for event in found]
    for shot in shots:
        if shot.bounce_time is None:
            continue
        cells = shot.bounce_x_m, shot.bounce_y_m, shot.bounce_x_sd_m, shot.bounce_y_sd_m, shot.margin_m, shot.outcome
        row = dict(zip(COLUMNS, (shot.bounce_frame, shot.bounce_time, *cells), strict=True))
        index = bisect_left(times, shot.bounce_time - SAME_BOUNCE_S)
        if events is None:
            yield row
        elif index < len(times) and times[index] <= shot.bounce_time + SAME_BOUNCE_S:
            yield row | {"frame": found[index].frame, "time": found[index].time}


def lone_bounce(event: Event, landing: Landing | None, lines: str) -> dict[str, Any]:
    """The row of bounces.csv for a bounce that belongs to no shot, called in or out by its place alone."""
    if landing is None:
        return {"frame": event.frame, "time": event.time, "call": "unknown"}
    (x, y), (x_sd, y_sd) = landing.place.tolist(), landing.sd.tolist()
    side = -1 if y > 0 else 1
    metres = (round(value, 3) for value in (x, y, x_sd, y_sd, min(margins(x, y, side, lines))))
    cells = event.frame, event.time, *metres, call_landing(x, y, (x_sd, y_sd), side, lines)
    return dict(zip(COLUMNS, cells, strict=True))


def locate_bounce(event: Event, track: BallTrack | None, cameras: CourtCameras, pixel_error: float) -> Landing | None:
    """Where on the court a bounce fell, with its standard errors: the ground under the ball's pixel.

    The longer the ball had gone undetected, the larger the error.
    """
    camera, pixel = cameras.at(event.frame), ball_pixel(event, track)
    if camera is None or np.isnan(pixel).any():
        return None
    step, unseen = np.zeros(2), 0
    if track:
        row = event.frame - track.first_frame
        nearest = _nearest_detection(track, row)
        step, unseen = _largest_step(track, nearest), abs(nearest - row)
    pixel_variance = (pixel_error * min(cameras.width, cameras.height) / REFERENCE_SIDE) ** 2
    covariance = (pixel_variance + unseen**2 * step @ step / 4) * np.eye(2) + TIMING_SD_FRAMES**2 * np.outer(step, step)
    ground = locate(camera, pixel, covariance, BALL_RADIUS)
    return Landing(event.time, ground[0], np.sqrt(ground[1].diagonal())) if ground else None


def _largest_step(track: BallTrack, row: int) -> np.ndarray:
    """(2,) the ball's motion in pixels into one row of its track or out of it, whichever is larger."""
    steps = np.nan_to_num(np.diff(track.xy[max(row - 1, 0) : max(row + 2, 0)], axis=0))
    return max(steps, key=lambda step: step @ step, default=np.zeros(2))


def _nearest_detection(track: BallTrack, row: int) -> int:
    first = max(row - LONGEST_GAP, 0)
    detected = first + np.flatnonzero(track.detected[first : max(row + LONGEST_GAP, 0)])
    return min(detected.tolist(), key=lambda each: abs(each - row), default=row + LONGEST_GAP)
