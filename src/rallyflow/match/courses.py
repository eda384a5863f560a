"""Weigh the hypotheses for one run of consecutive tennis strokes: which were in play, and how the rally ended.

A hypothesis is called a course. Its weight is its log likelihood ratio against no stroke having been made. The shares
below are those of Hawk-Eye's matches where it records them, and otherwise round guesses.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from math import exp, log
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from rallyflow.match.evidence import Stroke
from rallyflow.shots.calls import BOXES, margins
from rallyflow.shots.files import ShotRow
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

RETURNED = 0.88
"""The share of the shots landing in the court that the opponent's racket reaches."""
UNREACHED = (0.5, 4.4, -0.43, -2.1, 1.1)
"""The coefficients of a logistic regression, fitted to Hawk-Eye's data, for a shot that lands in being a winner.

They are the intercept, and the factors of the squared share of the half width at which the ball lands, of the metres
from the net to the hit, of the logarithm of the flight's seconds, and of how far into the court's last metre it lands.
"""
ACED = (0.5, -5.4)
"""The log-odds that a good serve is an ace: an intercept, and the factor of its metres inside the box's sides."""
UNREACHED_SHARES = (0.025, 0.6)
"""The bounds on the probability that a shot landing in is a winner, since not all run as professionals do."""
PLAYED_ON = {"out": 0.45, "let": 0.6, "net": 0.02, "winner": 0.01}
"""The odds that the opponent still strikes the ball after a rally has ended, for each way in which it can end."""
PLAYED_LATE = 0.3
"""The odds that a ball is struck after its second bounce."""
STRAY = 0.05
"""The odds of a stroke that is no part of any play, as when a spare ball is knocked back."""
STRAY_SERVE = 0.003
"""The odds that a serve in a match is no part of any point."""
STRAY_ANSWER = 0.015
"""The odds of a stroke that is no part of any play and follows right after another stroke."""
STRAY_IN_PLAY = 0.002
"""The odds of a stroke that is no part of the play but falls in the middle of a rally."""
LETS = 0.01
"""The share of all serves landing in the service box that are lets."""
LETS_AT_THE_CORD = 0.7
"""The share of lets among the serves that were seen to touch the net and land in the service box."""
UNSERVED = 0.002
"""The share of tennis points in which neither the serve nor the return is detected."""
CUT_IN_PLAY = 0.15
"""The odds that a cut in the video, or an end of the clip, falls within a tennis point."""
LOST_RALLY = 0.015
"""The share of the returned shots after which nothing more of the rally is detected."""
UNEXPLAINED = 1e-5
"""The share of tennis points whose ending is not detected at all: a floor on the likelihood of any rally."""
REPLAYED = 0.002
"""The share of the served rallies that do not count for the score, as when a point is played again."""
PRACTISED = 0.6
"""The likelihood ratio of a stroke in a practice rally, where no line counts, against one in a tennis point."""
QUICKEST_S = 0.25
"""The fewest seconds from a stroke to the opponent's reply, as in an exchange of volleys."""
SLOWEST_S = 4.5
"""The most seconds from a stroke to the opponent's reply, as after the bounce of the highest lob."""
USUAL_REPLY_S = 1.25
"""The typical seconds from a stroke to the opponent's reply."""
SLOWEST_RETURN_S = 2.0
"""The most seconds from a serve to its return."""
REBOUND_S = 0.35
"""The mean seconds from the ball's bounce to the stroke that returns it."""
NEVER = 1e-30
"""The probability that the match decoder uses in place of zero, so that its logarithm is finite."""
RULED_OUT = -1e6
"""The log likelihood of a reading of a rally that contradicts the user. No rally is long enough to outweigh it."""

Ending = Literal["winner", "net", "out", "let", "unfinished"]
Result = Literal["fault", "let", "server", "receiver", "unfinished"]
RESULTS: tuple[Result, ...] = ("fault", "let", "server", "receiver", "unfinished")
SIDES = (-1, 1)


class Course(NamedTuple):
    """One hypothesis for a run of consecutive strokes: which were in play, and how the rally ended."""

    weight: float
    strokes: tuple[int, ...]
    """The indices, within a run of consecutive strokes, of those that are in play."""
    side: int
    """The end from which a rally's first stroke is hit: 1 for the far end, -1 for the near one."""
    ending: Ending
    is_served: bool = False

    @property
    def last_side(self) -> int:
        return self.side if len(self.strokes) % 2 else -self.side

    @property
    def is_fault(self) -> bool:
        return self.is_served and len(self.strokes) == 1 and self.ending in ("net", "out")

    @property
    def winner(self) -> int:
        """The end of the court that wins a rally: 1 for far, -1 for near, and 0 for neither."""
        return {"winner": 1, "net": -1, "out": -1}.get(self.ending, 0) * self.last_side


@dataclass(frozen=True)
class Run:
    """A run of consecutive strokes with no pause, cut or new serve in it, and the likelihoods of what it may be."""

    strokes: Sequence[Stroke]
    courses: dict[tuple[int, int, Result], Course]
    """The likeliest hypothesis for a run of strokes, for each server's end, service box and result of the rally."""
    stray: float
    """The log likelihood ratio that a run of strokes is no play, such as a spare ball that is knocked back."""
    practice: float
    """The log likelihood ratio that a run of strokes is a practice rally that is fed by hand."""
    lone_serve: float
    """The log likelihood ratio that a run of strokes is a practice serve that nobody returns."""

    @property
    def start(self) -> float:
        return self.strokes[0].time

    @property
    def end(self) -> float:
        return max((stroke.decided for stroke in self.strokes if stroke.odds > 1), default=self.start)

    @property
    def is_called(self) -> bool:
        """Whether the user has called one of a rally's strokes in, out, net or let."""
        return any(stroke.row.outcome for stroke in self.strokes)

    @property
    def is_swapped(self) -> bool | None:
        """Whether, by their clothes, the players of a rally are at the opposite ends from those at which they began."""
        votes = [stroke.is_swapped for stroke in self.strokes if stroke.is_swapped is not None]
        return None if 2 * sum(votes) == len(votes) else 2 * sum(votes) > len(votes)


def split_runs(strokes: Sequence[Stroke]) -> list[list[Stroke]]:
    runs: list[list[Stroke]] = []
    for stroke in strokes:
        if not runs or stroke.follows_pause or (stroke.serve > 0.5 and stroke.odds > 1):
            runs.append([])
        runs[-1].append(stroke)
    return runs


def weigh_run(strokes: Sequence[Stroke], lines: str) -> Run:
    """Find the likeliest hypothesis of each kind for a run of tennis strokes, by backward dynamic programming."""
    search = _Search(_without_late_calls(strokes), lines)
    courses: dict[tuple[int, int, Result], Course] = {}
    for key, course in search.openings():
        if key not in courses or course.weight > courses[key].weight:
            courses[key] = course
    replayed = max(course.weight for course in courses.values())
    is_called = any(stroke.row.outcome for stroke in strokes)
    stray = np.logaddexp(search.strays[-1], replayed + _log(REPLAYED * (not is_called)))
    practice = _log(1 - RETURNED) + sum(_log(1 + PRACTISED * each.odds * (1 - each.serve)) for each in strokes)
    if is_called and any(each.serve > 0.5 and each.odds > 1 for each in strokes):
        practice = -np.inf  # However long they played on, the user's call has ended a point.
    served = (
        _log(each.odds * each.serve * (not is_called)) + search.strays[index] + search.after(index, each.side, "out")
        for index, each in enumerate(strokes)
    )
    return Run(strokes, courses, float(stray), practice, max(served))


def _without_late_calls(strokes: Sequence[Stroke]) -> Sequence[Stroke]:
    """A rally's strokes, without the user's calls after the first one that ends it, when the ball is dead."""
    for live, stroke in enumerate(strokes, 1):
        if stroke.row.outcome in ("net", "out", "let"):
            return [*strokes[:live], *(replace(each, row=replace(each.row, outcome=None)) for each in strokes[live:])]
    return strokes


class _Search:
    def __init__(self, strokes: Sequence[Stroke], lines: str) -> None:
        self.strokes = strokes
        rates = map(_stray_rate, [None, *strokes], strokes)
        self.strays = list(accumulate(map(_out_of_play, strokes, rates), initial=0.0))
        self.skips = list(accumulate((_out_of_play(stroke, STRAY_IN_PLAY) for stroke in strokes), initial=0.0))
        self.rallies: dict[tuple[int, int], dict[int, Course]] = {}
        """The likeliest rest of a rally from each stroke that is no serve, by its index and end, and by the winner."""
        for index, stroke in reversed(list(enumerate(strokes))):
            for side in _sides(stroke):
                courses = self._from(index, side, lines, _log(stroke.odds * (1 - stroke.serve)))
                self.rallies[index, side] = {course.winner: course for course in sorted(courses)}

    def openings(self) -> Iterator[tuple[tuple[int, int, Result], Course]]:
        for index, stroke in enumerate(self.strokes):
            for side in _sides(stroke):
                if stroke.serve > UNSERVED / 10:
                    yield from self._served(index, side)
                if index < 3 or stroke.row.outcome:
                    yield from self._joined(index, side)

    def _served(self, index: int, side: int) -> Iterator[tuple[tuple[int, int, Result], Course]]:
        stroke = self.strokes[index]
        for box, share in enumerate((stroke.from_right, 1 - stroke.from_right)):
            weight = self.strays[index] + _log(stroke.odds * stroke.serve * share)
            for course in self._from(index, side, BOXES[box], weight, is_serve=True):
                yield (side, box, "fault" if course.is_fault else _result(course, side)), course

    def _joined(self, index: int, side: int) -> Iterator[tuple[tuple[int, int, Result], Course]]:
        """The hypotheses for a rally that begins after its serve, because of a cut or because the serve was missed."""
        stroke = self.strokes[index]
        share = UNSERVED + CUT_IN_PLAY * _lasts(stroke.time - stroke.view[0], USUAL_REPLY_S)
        for course in self.rallies[index, side].values():
            course = Course(course.weight + self.strays[index] + log(share), *course[1:])
            for server in SIDES:
                result = _result(course, server)
                yield from (((server, box, result), course) for box in range(len(BOXES)))

    def _from(self, index: int, side: int, target: str, weight: float, is_serve: bool = False) -> Iterator[Course]:
        """The hypotheses for the rest of a rally, from a stroke that has to land in a given service box or court."""
        stroke, fate = self.strokes[index], self.strokes[index].fate
        inside, unreached = fate.inside[target], _unreached(stroke.row, side, target)
        good = (1 - fate.net) * inside
        let = good * (LETS + LETS_AT_THE_CORD * fate.cord) * is_serve
        if stroke.row.outcome:
            let = float(stroke.row.outcome == "let")
        good -= let
        left_s = stroke.view[1] - stroke.decided
        unseen = 0.0 if fate.is_known else _lasts(left_s, 0.8 * USUAL_REPLY_S)
        unanswered = good * (1 - unreached) * _lasts(left_s, REBOUND_S) if fate.is_known else unseen
        unexplained = UNEXPLAINED**3 if stroke.row.outcome else UNEXPLAINED
        endings: dict[Ending, float] = {
            "winner": (1 - unseen) * good * unreached,
            "net": (1 - unseen) * fate.net,
            "out": (1 - unseen) * (1 - fate.net) * (1 - inside),
            "let": (1 - unseen) * let,
            "unfinished": CUT_IN_PLAY * unanswered + LOST_RALLY * good * (1 - unreached) + unexplained,
        }
        for ending, share in endings.items():
            if share > 0:
                after = self.after(index, side, ending, unreached)
                yield Course(weight + log(share) + after, (index,), side, ending, is_serve)
        reached = (1 - unreached) * (1 if fate.is_volleyed and not is_serve else good)
        for later in range(index + 1, len(self.strokes)):
            reply = self.strokes[later]
            if (seconds := reply.time - stroke.time) > (SLOWEST_RETURN_S if is_serve else SLOWEST_S):
                break
            if reached and seconds >= QUICKEST_S and (later, -side) in self.rallies:
                link = weight + _log(reached * (1 - reply.late)) + self.skips[later] - self.skips[index + 1]
                for rest in self.rallies[later, -side].values():
                    yield Course(link + rest.weight, (index, *rest.strokes), side, rest.ending, is_serve)

    def after(self, index: int, side: int, ending: Ending, unreached: float = 1.0) -> float:
        """The log likelihood ratio of the strokes that follow a rally's last stroke in play."""
        if index + 1 == len(self.strokes):
            return 0.0
        reply = self.strokes[index + 1]
        rate = STRAY_IN_PLAY if ending == "unfinished" else STRAY
        if ending in PLAYED_ON and reply.side != side and reply.time - self.strokes[index].time < 2 * USUAL_REPLY_S:
            rate = PLAYED_ON[ending] + (ending == "winner") * reply.late * PLAYED_LATE / unreached
        return _out_of_play(reply, rate) + self.strays[-1] - self.strays[index + 2]


def _unreached(row: ShotRow, side: int, target: str) -> float:
    """The probability that the opponent does not reach a shot that lands in, given where it lands."""
    if row.bounce_x_m is None or row.bounce_y_m is None:
        return 1 - RETURNED
    across, along = margins(row.bounce_x_m, row.bounce_y_m, side, target)
    if target in BOXES:
        log_odds = ACED[0] + ACED[1] * max(across, 0)
    else:
        width, seconds = min(1 - across / HALF_WIDTH[target], 1), max((row.bounce_time or 0) - row.time, QUICKEST_S)
        behind, deep = min(abs(row.hit_y_m or HALF_LENGTH), HALF_LENGTH + 2), min(max(1 - along, 0), 1)
        log_odds = sum(map(mul, UNREACHED, (1, width**2, behind, log(seconds), deep)))
    return min(max(1 / (1 + exp(-log_odds)), UNREACHED_SHARES[0]), UNREACHED_SHARES[1])


def _result(course: Course, server: int) -> Result:
    if course.ending in ("let", "unfinished"):
        return course.ending
    return "server" if course.winner == server else "receiver"


def _sides(stroke: Stroke) -> tuple[int, ...]:
    return (stroke.side,) if stroke.side else SIDES


def _stray_rate(before: Stroke | None, stroke: Stroke) -> float:
    is_answer = before is not None and before.odds > 1 and stroke.time - before.time < 2 * USUAL_REPLY_S
    return STRAY_SERVE * stroke.serve + (STRAY_ANSWER if is_answer else STRAY) * (1 - stroke.serve)


def _out_of_play(stroke: Stroke, rate: float) -> float:
    """The log likelihood ratio that a hit is a false detection, or a stroke out of play. One with a call is neither."""
    return RULED_OUT if stroke.row.outcome else log(1 + rate * stroke.odds)


def _lasts(seconds: float, usual: float) -> float:
    """The probability that a Rayleigh-distributed duration with the mean `usual` exceeds `seconds`."""
    return exp(-((max(seconds, 0) / usual) ** 2) * np.pi / 4)


def _log(probability: float) -> float:
    return log(max(probability, NEVER))
