"""The courses that one run of strokes can have taken: which were in play, and how the play ended.

A weight is the logarithm of a course's likelihood, over that of the same evidence if no stroke had been made. The
shares below are those of Hawk-Eye's matches where it records them, and otherwise round guesses.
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
"""The share of the good balls that the opponent's racket reaches."""
UNREACHED = (0.5, 4.4, -0.43, -2.1, 1.1)
"""The log-odds that a good stroke is not reached, as fitted to Hawk-Eye's: a constant, and the factors of the squared
share of the half width at which it lands, of the metres from the net to the hit, of the logarithm of its seconds, and
of how far into the last metre of the court it lands."""
ACED = (0.5, -5.4)
"""The log-odds that a good serve is not reached: a constant, and the factor of its metres inside the box's sides."""
UNREACHED_SHARES = (0.025, 0.6)
"""The least and the greatest probability that a good ball is not reached, since not all run as professionals do."""
PLAYED_ON = {"out": 0.45, "let": 0.6, "net": 0.02, "winner": 0.01}
"""By a point's ending, the odds that the opponent strikes the ball even so."""
PLAYED_LATE = 0.3
"""The odds that a ball is struck after its second bounce."""
STRAY = 0.05
"""The odds of a stroke that is no part of any play, as when a spare ball is knocked back."""
STRAY_SERVE = 0.003
STRAY_ANSWER = 0.015
STRAY_IN_PLAY = 0.002
"""The odds of a stray stroke that is a serve in a match, comes on the heels of another, or falls amid a rally."""
LETS = 0.01
LETS_AT_THE_CORD = 0.7
"""The share of the serves in the box that are lets: of any, and of those that were seen to touch the net."""
UNSERVED = 0.002
"""The share of the points of which neither the serve nor the return is seen."""
CUT_IN_PLAY = 0.15
"""The odds that a cut, or an end of the clip, falls within a point."""
LOST_RALLY = 0.015
"""The share of the returned balls after which nothing more of the rally is seen."""
UNEXPLAINED = 1e-5
"""The share of the points whose end leaves no trace, whatever was seen."""
REPLAYED = 0.002
"""The share of the served rallies that do not count, as when a point is played again."""
PRACTISED = 0.6
"""The likelihood of each stroke of a rally in which no line counts, against one of a point."""
QUICKEST_S, SLOWEST_S = 0.25, 4.5
"""Seconds from a stroke to its reply: in an exchange of volleys, and after the highest lob's bounce."""
USUAL_REPLY_S = 1.25
SLOWEST_RETURN_S = 2.0
REBOUND_S = 0.35
"""The mean seconds from a bounce to the stroke that returns it."""
NEVER = 1e-30
RULED_OUT = -1e6
"""The log likelihood of a course that the user has ruled out. No rally is long enough to outweigh it."""

Ending = Literal["winner", "net", "out", "let", "unfinished"]
Result = Literal["fault", "let", "server", "receiver", "unfinished"]
RESULTS: tuple[Result, ...] = ("fault", "let", "server", "receiver", "unfinished")
SIDES = (-1, 1)


class Course(NamedTuple):
    weight: float
    strokes: tuple[int, ...]
    """The indices in the run of the strokes that are in play."""
    side: int
    """The side of the net from which the first stroke in play is hit."""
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
        """The side that wins the rally; 0 for neither."""
        return {"winner": 1, "net": -1, "out": -1}.get(self.ending, 0) * self.last_side


@dataclass(frozen=True)
class Run:
    """Strokes with no pause, cut or serve between them, and the weights of what they may be."""

    strokes: Sequence[Stroke]
    courses: dict[tuple[int, int, Result], Course]
    """The run's likeliest course for each server's side, index in BOXES and result."""
    stray: float
    """The log likelihood ratio of the run being no play."""
    practice: float
    """The log likelihood ratio of the run being a practice rally that is fed by hand."""
    lone_serve: float
    """The log likelihood ratio of the run being a serve that nobody plays, wherever it lands."""

    @property
    def start(self) -> float:
        return self.strokes[0].time

    @property
    def end(self) -> float:
        return max((stroke.decided for stroke in self.strokes if stroke.odds > 1), default=self.start)

    @property
    def is_called(self) -> bool:
        """Whether the user has given the outcome of one of the run's strokes."""
        return any(stroke.row.outcome for stroke in self.strokes)

    @property
    def is_swapped(self) -> bool | None:
        """Whether most of the run's hitters look as if they were at the end at which they did not begin."""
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
    """The best course of each kind through the strokes, by dynamic programming from the last to the first."""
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
    """A run's strokes, with none of the user's calls after the first one that ends the rally: the ball is dead."""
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
        """By a stroke's index and side, and then by the winner: the best course from that stroke on, as no serve."""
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
        """Courses that begin after the serve, because the view does or the serve was missed."""
        stroke = self.strokes[index]
        share = UNSERVED + CUT_IN_PLAY * _lasts(stroke.time - stroke.view[0], USUAL_REPLY_S)
        for course in self.rallies[index, side].values():
            course = Course(course.weight + self.strays[index] + log(share), *course[1:])
            for server in SIDES:
                result = _result(course, server)
                yield from (((server, box, result), course) for box in range(len(BOXES)))

    def _from(self, index: int, side: int, target: str, weight: float, is_serve: bool = False) -> Iterator[Course]:
        """The courses from a stroke in play that has to land in one of TARGETS."""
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
        """The weight of the strokes that follow the last one in play."""
        if index + 1 == len(self.strokes):
            return 0.0
        reply = self.strokes[index + 1]
        rate = STRAY_IN_PLAY if ending == "unfinished" else STRAY
        if ending in PLAYED_ON and reply.side != side and reply.time - self.strokes[index].time < 2 * USUAL_REPLY_S:
            rate = PLAYED_ON[ending] + (ending == "winner") * reply.late * PLAYED_LATE / unreached
        return _out_of_play(reply, rate) + self.strays[-1] - self.strays[index + 2]


def _unreached(row: ShotRow, side: int, target: str) -> float:
    """The probability that the opponent's racket does not reach a good ball, by where it lands."""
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
    """The weight of a stroke that is false, or is real and no part of the play. One that the user called is neither."""
    return RULED_OUT if stroke.row.outcome else log(1 + rate * stroke.odds)


def _lasts(seconds: float, usual: float) -> float:
    """The probability that what usually takes `usual` seconds takes longer than `seconds`."""
    return exp(-((max(seconds, 0) / usual) ** 2) * np.pi / 4)


def _log(probability: float) -> float:
    return log(max(probability, NEVER))
