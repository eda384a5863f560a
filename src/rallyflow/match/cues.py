"""Probabilities from the video for one detected hit: that it is real, that it is a serve, and from which court."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rallyflow.events.event import Event
from rallyflow.events.flight.contacts import PLACES
from rallyflow.events.flight.flights import Flight, Landing
from rallyflow.events.flight.tosses import over_baseline
from rallyflow.geometry.camera import Camera
from rallyflow.match.courses import RETURNED, SLOWEST_S
from rallyflow.match.evidence import Stroke
from rallyflow.shots.calls import is_positive
from rallyflow.shots.files import ShotRow

SURE = 1e4
"""The odds that a hit is real, where the user has annotated it."""
CONFIDENCES = (0.05, 0.995)
"""The range to which a detector's confidence in a hit is clipped."""
UNSTATED = 0.97
"""The confidence that is assumed for a hit or bounce whose detector gives none."""
UNMARKED = 0.5
"""The confidence that is assumed for a hit that no detector found, and that only a fitted ball flight shows."""
TOSS_ALONE = 0.7
"""The confidence that is assumed for a serve of which only the ball toss is seen."""
FLIES = (0.7, 5.0, 15.0)
"""The factor on the odds that a hit is real, with neither, one or both of a fitted flight and a bounce over the net."""
ACROSS = 1.5
"""Metres beyond the net from which a bounce shows that the ball flew over it."""
OPENING = 20.0
"""The factor on the odds that a hit is real, for the first one after a pause. All the ways to open a rally share it."""
REACH = 1.3
"""The distance from the ball to a player's nearest wrist, in bounding-box heights, beyond which a hit is unlikely."""
UNREACHED = 0.02
"""The factor on the odds that a hit is real, where no player is within reach of the ball."""
TOSSED = {True: 15.0, False: 0.4}
"""The factor on the odds that a hit is a serve, with and without a detected ball toss."""
SERVE_ODDS = (0.005, 30.0)
"""The odds that a hit is a serve: for one that is low or inside the court, and for one overhead at the baseline."""
SERVE_HEIGHT = 2.0
"""The least height in metres at which a serve is struck."""
SERVE_DEPTHS = (9.5, 13.5)
"""The least and the greatest distance from the net, in metres, at which a serve is struck."""
LATE_SERVE_S = 0.2
"""Seconds by which a serve's fitted flight may begin late, where the ball is hidden as it leaves the racket."""
ANSWER_S = 2.6
"""Seconds after the opponent's shot within which a hit is taken to be the reply to it."""
OFF_LINE = 2.0
"""Metres from the line of a shot's flight beyond which the next hit must be of another ball."""
ANSWERING = 1e-3
"""The factor on the odds that a hit is a serve, where it replies to the opponent's shot."""
SECOND_BOUNCE_SD = 0.05
"""Standard deviation in seconds of a ball's second bounce from the time that its flight predicts."""
AT_THE_NET = 3.0
"""Metres from the net, on the hitter's own side, within which a netted ball drops."""


def odds(hit: Event, flies: int, is_unreached: bool) -> float:
    """The odds that a detected hit is real: that a racket met the ball."""
    confidence = min(max(UNSTATED if hit.confidence is None else hit.confidence, CONFIDENCES[0]), CONFIDENCES[1])
    return confidence / (1 - confidence) * FLIES[flies] * (UNREACHED if is_unreached else 1)


def serve(is_tossed: bool, flight: Flight | None, camera: Camera | None, pixel: np.ndarray, side: int) -> float:
    """The probability that a hit is a serve, given the ball toss and where the ball was struck."""
    low, high = SERVE_ODDS
    if flight and not (is_tossed and flight.ending == "net"):
        (_, y, z), (_, y_sd, z_sd) = _as_served(flight).tolist(), np.hypot(flight.start_sd[1:4], 0.15).tolist()
        is_back = is_positive((abs(y) - SERVE_DEPTHS[0]) / y_sd) * is_positive((SERVE_DEPTHS[1] - abs(y)) / y_sd)
        ratio = low * (high / low) ** (is_back * is_positive((z - SERVE_HEIGHT) / z_sd))
    elif (place := _over_baseline(camera, pixel, side)) is not None:
        ratio = math.sqrt(low * (high / low) ** is_positive((0.8 - abs(place[2] - PLACES["serve"][0][2])) / 0.3))
    else:
        ratio = math.sqrt(low * high)
    ratio *= TOSSED[is_tossed]
    return ratio / (1 + ratio)


def from_right(flight: Flight | None, camera: Camera | None, pixel: np.ndarray, side: int) -> float:
    """The probability that the hitter is to their right of the centre mark."""
    if flight and flight.ending == "net" and flight.hit[2] < SERVE_HEIGHT:
        return is_positive(side * float(flight.end[1]))  # Often only its drop is seen. A serve is aimed across.
    place = _as_served(flight) if flight else _over_baseline(camera, pixel, side)
    return 0.5 if place is None else 0.005 + 0.99 * is_positive(-side * float(place[0]) / (0.2 if flight else 0.4))


def second_bounce(flight: Flight | None) -> float | None:
    return None if flight is None or math.isnan(flight.second_bounce) else round(flight.second_bounce, 3)


def can_land(time: float, side: int, landing: Landing) -> bool:
    """Whether a bounce can be the landing of a given hit. One well back on the hitter's own side is the reply's."""
    return side * landing.place[1] < AT_THE_NET + 2 * landing.sd[1] or landing.time - time < 1.0


def doubt_answers(strokes: Sequence[Stroke]) -> list[Stroke]:
    """A clip's strokes, with each reply to a shot made less likely a serve, and checked against a second bounce.

    A detector's confidence in a hit during play already holds that most balls are returned. The decoder counts that
    itself, so it is taken out, except where the hit is borne out: by an answer, or by a ball that lands in the court.
    """
    doubted: list[Stroke] = []
    for shot, stroke, answer in zip([None, *strokes], strokes, [*strokes[1:], None], strict=False):
        if shot is None or not _follows(shot, stroke):
            doubted.append(replace(stroke, odds=stroke.odds * OPENING))
            continue
        if not (answer and _follows(stroke, answer) and stroke.side * answer.side <= 0):
            good = (1 - stroke.fate.net) * stroke.fate.inside["doubles"] * (stroke.row.bounce_time is not None)
            stroke = replace(stroke, odds=stroke.odds * (good + (1 - good) * (1 - RETURNED) / RETURNED))
        is_opponents = shot.side * stroke.side <= 0 and shot.odds > 1
        if (
            is_opponents
            and _is_in_line(shot.row, stroke.row)
            and stroke.time - shot.decided < (1.5 if shot.fate.is_known else ANSWER_S) + 2 * shot.fate.is_volleyed
        ):
            ratio = ANSWERING * stroke.serve / (1 - stroke.serve)
            stroke = replace(stroke, serve=ratio / (1 + ratio))
        if is_opponents and shot.second_bounce is not None:
            stroke = replace(stroke, late=0.98 * is_positive((stroke.time - shot.second_bounce) / SECOND_BOUNCE_SD))
        doubted.append(stroke)
    return doubted


def _is_in_line(shot: ShotRow, hit: ShotRow) -> bool:
    """Whether a hit lies on the line of the previous shot's flight. After a jump cut, the next serve does not."""
    (x0, y0), (x1, y1) = (shot.hit_x_m, shot.hit_y_m), (shot.bounce_x_m, shot.bounce_y_m)
    if x0 is None or y0 is None or x1 is None or y1 is None or hit.hit_x_m is None or hit.hit_y_m is None:
        return True
    return abs((hit.hit_x_m - x1) * (y1 - y0) - (hit.hit_y_m - y1) * (x1 - x0)) < OFF_LINE * math.hypot(
        x1 - x0, y1 - y0
    )


def _follows(shot: Stroke, stroke: Stroke) -> bool:
    return stroke.time - shot.time <= SLOWEST_S and shot.view == stroke.view


def _as_served(flight: Flight) -> np.ndarray:
    """(3,) where a possible serve was struck, in metres: moved back to the baseline if the ball was just there."""
    way = flight.hit - flight.end[1:]
    back = way / abs(way[1]) * (PLACES["serve"][0][1] - abs(flight.hit[1]))
    return flight.hit + back * (back @ way > 0 and np.linalg.norm(back) < LATE_SERVE_S * flight.speed)


def _over_baseline(camera: Camera | None, pixel: np.ndarray, side: int) -> np.ndarray | None:
    """(3,) the court position in metres of the ball at a pixel, if it is as far from the net as a serve is struck."""
    if camera is None or not side or np.isnan(pixel).any():
        return None
    place = over_baseline(camera, pixel, side)
    return place if np.isfinite(place).all() else None
