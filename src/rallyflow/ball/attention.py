"""Which frames the detector looks at: all of them in play, and a few in dead time."""

import math
from collections import deque

import numpy as np

from rallyflow.ball.candidates import Candidate
from rallyflow.geometry.vectors import length

ALERT_S = 2.0
"""After a flight, and at the start, for which every frame is looked at. In a rally a ball is seldom lost for longer."""
GLANCE_RATE = 8
"""Frames a second that are looked at otherwise. A rally loses no more than the start of its toss."""
LIKELY_LOGIT = 0.0
"""A score of 0.5. After such a candidate the next frame is looked at too, to see whether it flies."""
FLIGHT_S = 0.08
MIN_SPEED = 40.0
"""Working pixels a second that a flight keeps up for FLIGHT_S. A ball in a hand is mostly slower, and a shoe jerks."""
MAX_JERK = 4.0
"""Working pixels by which one of its steps may differ from the last, beyond half its length."""


class Attention:
    """Ask it of every frame in order, and tell it what those that it wants show."""

    def __init__(self, start: float, fps: float) -> None:
        self._alert_until = start + ALERT_S
        self._last_look = start
        self._likely: deque[tuple[float, np.ndarray]] = deque(maxlen=max(round(FLIGHT_S * fps), 2) + 1)
        """The time and the place of the best candidate, in the latest frames in a row that had a likely one."""

    def wants(self, time: float) -> bool:
        is_glance = time * GLANCE_RATE // 1 != self._last_look * GLANCE_RATE // 1
        return time <= self._alert_until or bool(self._likely) or is_glance

    def tell(self, time: float, found: list[Candidate]) -> None:
        """`found` has the best first."""
        self._last_look = time
        if not found or found[0].logit < LIKELY_LOGIT:
            self._likely.clear()
            return
        self._likely.append((time, found[0].position))
        if len(self._likely) == self._likely.maxlen and self._is_flight():
            self._alert_until = time + ALERT_S

    def _is_flight(self) -> bool:
        times, places = zip(*self._likely, strict=True)
        steps = np.diff(places, axis=0)
        is_steady = length(np.diff(steps, axis=0)) < MAX_JERK + length(steps[1:]) / 2
        return bool(is_steady.all() and math.dist(places[0], places[-1]) > MIN_SPEED * (times[-1] - times[0]))
