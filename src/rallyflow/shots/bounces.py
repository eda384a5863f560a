"""Where on the court each bounce fell, and whether it was in."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.flights import Flights, Landing
from rallyflow.events.flight.hitters import locate
from rallyflow.events.flight.observations import REFERENCE_SIDE
from rallyflow.events.reading import fill_positions
from rallyflow.shots.calls import call_landing

COLUMNS = ("frame", "time", "x_m", "y_m", "x_sd_m", "y_sd_m", "margin_m", "call")
SAME_BOUNCE_S = 0.12
"""Seconds from a flight's landing within which a bounce event is that landing: three frames at 25 fps."""
TIMING_SD_FRAMES = 12**-0.5
"""The standard deviation, in frames, of a contact that falls anywhere within its frame."""
LONGEST_GAP = 30
"""Frames that are searched on each side of a bounce for a detection."""


def map_bounces(
    events: Events, track: BallTrack | None, cameras: CourtCameras, flights: Flights, settings: CourtSettings
) -> Iterator[dict[str, Any]]:
    """A row of `COLUMNS` for each bounce, in metres from the middle of the net: x to the right, y to the far end.

    A bounce that ends one of the flights takes its place from there, and any other from its own pixel. A clip in
    which no court is seen has no rows.
    """
    if not cameras.seen.any():
        return
    landed = [flight for flight in flights.by_frame.values() if flight.landing]
    times = np.array([flight.end[0] for flight in landed])
    for event in (fill_positions(events, track) if track else events).events:
        if event.label == "B":
            gaps = np.abs(times - event.time)
            flight = landed[gaps.argmin()] if gaps.min(initial=np.inf) <= SAME_BOUNCE_S else None
            landing = flight.landing if flight else _from_pixel(event, track, cameras, settings.pixel_error)
            row = {"frame": event.frame, "time": event.time, "call": "unknown"}
            if landing:
                serve_from = flight.hit if flight and flight.is_serve else None
                margin, row["call"] = call_landing(landing, settings.lines, serve_from)
                metres = zip(COLUMNS[2:-1], (*landing.place, *landing.sd, margin), strict=True)
                row |= {column: round(float(value), 3) for column, value in metres}
            yield row


def _from_pixel(event: Event, track: BallTrack | None, cameras: CourtCameras, pixel_error: float) -> Landing | None:
    """The ground at the ball's pixel. The longer the ball had gone undetected there, the larger the error."""
    camera = cameras.at(event.frame)
    if camera is None or event.x is None or event.y is None:
        return None
    step, unseen = np.zeros(2), 0
    if track:
        row = event.frame - track.first_frame
        step, unseen = _largest_step(track, row), _frames_to_detection(track, row)
    pixel_variance = (pixel_error * min(cameras.width, cameras.height) / REFERENCE_SIDE) ** 2
    covariance = (pixel_variance + unseen**2 * step @ step / 4) * np.eye(2) + TIMING_SD_FRAMES**2 * np.outer(step, step)
    ground = locate(camera, np.array([event.x, event.y]), covariance)
    return Landing(event.time, ground[0], np.sqrt(ground[1].diagonal())) if ground else None


def _largest_step(track: BallTrack, row: int) -> np.ndarray:
    """(2,) pixels that the ball moves into this row or out of it, whichever is more."""
    steps = np.nan_to_num(np.diff(track.xy[max(row - 1, 0) : max(row + 2, 0)], axis=0))
    return max(steps, key=lambda step: step @ step, default=np.zeros(2))


def _frames_to_detection(track: BallTrack, row: int) -> int:
    first = max(row - LONGEST_GAP, 0)
    detected = first + np.flatnonzero(track.detected[first : max(row + LONGEST_GAP, 0)])
    return int(np.abs(detected - row).min(initial=LONGEST_GAP))
