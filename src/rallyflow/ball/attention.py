"""Decide which frames are searched for the ball: most of those in play, and only a few a second between rallies."""

import math
from bisect import bisect_left
from collections import deque

import numpy as np

from rallyflow.ball.candidates import Candidate
from rallyflow.geometry.vectors import length
from rallyflow.video.onsets import Onsets
from rallyflow.video.timeline import TIME_ROUNDING

ALERT_S = 2.0
"""Seconds that count as play after the ball flew, and at a clip's start. In a rally it is seldom lost for longer."""
GLANCE_RATE = 8
"""Searches for the ball each second between rallies. A rally loses no more than the start of its toss."""
RIVAL_RATE = 4
"""Whole-frame searches each second while a ball is followed in flight, in case that is not the ball in play."""
SEARCH_RATE = 32
"""The most whole-frame searches each second for a ball in play that has been lost for LOST_S."""
LOST_S = 0.1
"""Seconds after the ball was last seen in which every frame is searched for it."""
MIN_SKIPPING_FPS = 45
"""The frame rate from which some frames between rallies are not decoded. The rest still follow a ball."""
LIKELY_LOGIT = 0.0
"""The logit (a score of 0.5) from which a ball candidate is followed into the next frame, to see whether it flies."""
FLIGHT_S = 0.08
"""Seconds for which a ball candidate must move steadily to count as a ball in flight."""
MIN_SPEED = 40.0
"""The least speed of a ball in flight over FLIGHT_S, in 720p pixels a second. A ball in a hand is mostly slower."""
MAX_JERK = 4.0
"""Pixels at 720p by which a flying ball's step between frames may differ from the last, beyond half its length."""
QUIET_S = 3.0
"""Seconds before the sound of a rally's first hit in which there is no sound nearly as loud."""
LOUDER_DB = 3.0
"""Decibels by which a sound must exceed all in the QUIET_S before it, to be taken for a rally's first hit."""
ABOVE_USUAL_DB = 6.0
"""Decibels by which a rally's first hit must be stronger than the video's median onset."""
TOSS_S = 1.1
"""Seconds that count as play before the sound of a rally's first hit, to cover the server's toss."""
SERVE_S = 0.6
"""Seconds that count as play after the sound of a rally's first hit: a serve's flight to the bounce."""


class Attention:
    """Decides which frames are searched for the ball. Ask about the frames in order, and tell it what each showed."""

    def __init__(self, start: float, fps: float, onsets: Onsets | None = None) -> None:
        self._alert_until, self._fps = start + ALERT_S, fps
        self._first_hits = first_hits(onsets).tolist() if onsets else []
        self._last_search = self._last_seen = -math.inf
        self._likely: deque[tuple[float, np.ndarray]] = deque(maxlen=max(round(FLIGHT_S * fps), 2) + 1)
        """The time and position of the best ball candidate, in the latest consecutive frames that had a likely one."""

    def is_play(self, time: float) -> bool:
        heard = bisect_left(self._first_hits, time - SERVE_S) < bisect_left(self._first_hits, time + TOSS_S)
        return time <= self._alert_until or heard

    def wants_decoded(self, time: float) -> bool:
        return self._fps < MIN_SKIPPING_FPS or self.is_play(time)

    def wants_look(self, time: float) -> bool:
        """Whether the frame at this time is examined for the ball at all, if only at its extrapolated position."""
        return bool(self._likely) or self.is_play(time) or self._is_due(time, GLANCE_RATE)

    def wants_search(self, time: float, is_followed: bool) -> bool:
        """Whether the whole frame at this time is searched for the ball. `is_followed`: extrapolation has found one."""
        if is_followed:
            is_flying = self._alert_until > time + ALERT_S - 2 * LOST_S
            return self._is_due(time, RIVAL_RATE if is_flying else GLANCE_RATE)
        is_just_lost = time - self._last_seen <= LOST_S
        return is_just_lost or self._is_due(time, SEARCH_RATE if self.is_play(time) else GLANCE_RATE)

    def tell(self, time: float, found: list[Candidate], was_searched: bool) -> None:
        """Note the ball candidates of a frame that was looked at. `found` has the best first."""
        if was_searched:
            self._last_search = time
        if not found or found[0].logit < LIKELY_LOGIT:
            self._likely.clear()
            return
        self._last_seen = time
        self._likely.append((time, found[0].position))
        if (
            len(self._likely) == self._likely.maxlen
            and self._alert_until < time + ALERT_S - LOST_S
            and self._is_flight()
        ):
            self._alert_until = time + ALERT_S

    def _is_due(self, time: float, rate: float) -> bool:
        return (time + TIME_ROUNDING) * rate // 1 != (self._last_search + TIME_ROUNDING) * rate // 1

    def _is_flight(self) -> bool:
        times, places = map(np.array, zip(*self._likely, strict=True))
        steps = np.diff(places, axis=0) / np.diff(times)[:, None] / self._fps
        is_steady = length(np.diff(steps, axis=0)) < MAX_JERK + length(steps[1:]) / 2
        return bool(is_steady.all() and math.dist(places[0], places[-1]) > MIN_SPEED * (times[-1] - times[0]))


def first_hits(onsets: Onsets) -> np.ndarray:
    """The times in seconds of the sounds that may open a rally: loud ones, after some seconds with none so loud."""
    loud = np.flatnonzero(onsets.strength >= np.median(onsets.strength) + ABOVE_USUAL_DB)
    since = onsets.time.searchsorted(onsets.time[loud] - QUIET_S)
    before = [onsets.strength[first:row].max(initial=-np.inf) for first, row in zip(since, loud, strict=True)]
    return onsets.time[loud[onsets.strength[loud] >= np.add(before, LOUDER_DB)]]
