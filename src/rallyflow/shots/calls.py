"""Whether a ball landed in, as far as its standard errors can tell."""

import numpy as np

from rallyflow.events.flight.flights import Flight, Landing
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH, SERVICE_LINE

SURE_SDS = 2.0
"""Standard errors of margin from which a ball is called in or out: right about 39 times in 40."""
CENTRE_LINE = 0.025
"""Half the centre service line's width, in metres. The line belongs to both service boxes."""
CENTRE_MARK = 0.15
"""Metres from the middle within which a serve's contact does not tell which box is its own."""


def call_landing(landing: Landing, lines: str, serve_from: np.ndarray | None = None) -> tuple[float, str]:
    """Metres inside the nearest line, and `in`, `out` or `too close`. A serve's lines are those of the box across."""
    low, high = _court(lines) if serve_from is None else _service_box(serve_from)
    margins = np.minimum(landing.place - low, high - landing.place)
    margin_sds = (margins / landing.sd).min()
    call = "too close" if abs(margin_sds) < SURE_SDS else "in" if margin_sds > 0 else "out"
    return float(margins.min()), call


def outcome(flight: Flight, lines: str) -> str | None:
    """`in`, `out`, `too close`, `net` or `volleyed`; None where the ball was lost in the air."""
    if flight.ending == "hit":
        return "volleyed"
    if flight.landing is None:
        return "net" if flight.ending == "net" or flight.net_clearance < 0 else None
    if flight.landing.place[1] * flight.hit[1] > 0:
        return "net"
    return call_landing(flight.landing, lines, flight.hit if flight.is_serve else None)[1]


def _court(lines: str) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest x and y within the singles or the doubles lines, in metres."""
    corner = np.array([HALF_WIDTH[lines], HALF_LENGTH])
    return -corner, corner


def _service_box(server: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y = -np.sign(server[:2])
    inner = CENTRE_LINE if abs(server[0]) > CENTRE_MARK else HALF_WIDTH["singles"]
    corners = np.array([(-inner, 0), (HALF_WIDTH["singles"], SERVICE_LINE)]) * (x or 1, y)
    return corners.min(axis=0), corners.max(axis=0)
