"""Find a clip's tennis points under one Markov chain of scores, by the forward-backward algorithm.

Before each point the chain may jump to any score, pass an undetected point, or find the server at the other end. All
three are rare, and keep one mistake from spoiling what follows.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rallyflow.match.courses import NEVER, SIDES
from rallyflow.match.lattice import PRACTICE_SERVE
from rallyflow.match.order import PRACTICE, Order, next_side
from rallyflow.match.pauses import Pauses
from rallyflow.match.score import Score

JUMP = 1e-5
"""The odds that a match's score jumps before a point, as after a break in the video."""
STATED_JUMP = 1e-3
"""The odds that a match's score jumps before a point whose score the user has stated."""
WARM_UP = 0.2
"""The odds that a match's video has practice before its first point, and likewise after its last."""


@dataclass
class Candidates:
    """The candidate tennis points of a clip, and their alternatives. Each array has a row for each run of strokes."""

    points: np.ndarray
    """(first run of strokes, further runs, server's end, box, winner) the likelihood of each candidate tennis point."""
    stray: np.ndarray
    practice: np.ndarray
    lone_serve: np.ndarray
    pauses: Pauses
    scores: dict[int, tuple[str | None, tuple[int, int] | None]] = field(default_factory=dict)
    """The points and games that the user has stated, by the index of the run of strokes that begins their point."""


class Choice(NamedTuple):
    """One tennis point of the likeliest course of a match."""

    first: int
    """The index of a tennis point's first run of strokes."""
    last: int
    """The index of the run of strokes that decides a tennis point."""
    side: int
    """The server's end of the court: 1 for far, and -1 for near."""
    box: int
    server_wins: bool
    confidence: float
    set: int
    score: Score
    is_swapped: bool
    """Whether the players who began at the near end are at the far one, by the changes of ends so far."""
    follows_gap: bool
    """Whether the score before a tennis point counts points that were not detected."""


class _Entry(NamedTuple):
    """The backward pass's (2, scores) likelihoods at each stage of entering a tennis point, the last stage first."""

    served: np.ndarray
    placed: np.ndarray
    """The backward pass's likelihood of each score and server's end, before the end that serves is observed."""
    reached: np.ndarray
    """The backward pass's likelihood of each score and server's end, before a point that may have gone undetected."""
    jumped: float


class Search:
    def __init__(self, candidates: Candidates, order: Order) -> None:
        self.candidates, self.order, self.is_scored = candidates, order, order.scoring != "none"
        self.count, self.shape = len(candidates.points), order.first.shape
        self.idle = (candidates.stray + order.fed * candidates.practice).clip(NEVER)
        self.spans = [np.flatnonzero(row).tolist() for row in candidates.points.max(axis=(2, 3, 4), initial=0)]
        self.points = order.served * candidates.points.transpose(0, 1, 4, 2, 3)
        """(first run of strokes, further runs, winner, server's end, box) the likelihood of each tennis point."""
        practice = self.idle + PRACTICE.fed * candidates.practice + PRACTICE_SERVE * candidates.lone_serve
        self.practised = np.append(0, np.cumsum(np.log(practice)))
        self.edge = np.log(WARM_UP if self.is_scored else NEVER)
        masks = {run: _mask(order, *stated) for run, stated in candidates.scores.items() if self.is_scored}
        self.masks = {run: mask for run, mask in masks.items() if mask.any()}
        self.unmet = sorted(masks.keys() - self.masks.keys())
        """The indices of the runs of strokes at which the user has stated a score that the rules do not allow."""
        self.ahead = np.ones((self.count + 1, *self.shape))
        """The backward pass: the scaled likelihood of the rest of a match, from each run of strokes and score."""
        self.scales = np.zeros(self.count + 1)
        self._look_back()

    @cached_property
    def _openings(self) -> np.ndarray:
        """(runs + 1,) the log likelihood that a match begins at each run of strokes, with a warm-up before it."""
        warm_up = np.append(0, self.edge + self.practised[1:])
        return (
            warm_up + self.scales + np.log(self.ahead.reshape(self.count + 1, -1) @ self.order.first.ravel() + 1e-300)
        )

    @property
    def likelihood(self) -> float:
        """The log likelihood of a whole clip's strokes under one Markov chain of tennis scores."""
        return float(np.logaddexp.reduce(self._openings))

    def _look_back(self) -> None:
        outcomes: dict[int, np.ndarray] = {}
        for run in reversed(range(self.count)):
            scale = self.scales[run + 1]
            ahead = self.idle[run] * self.ahead[run + 1] + self._cool_down(run, scale)
            if self.spans[run]:
                entry = self._entry(run, scale, outcomes)
                ahead += entry.reached + entry.jumped
            top = ahead.max()
            self.ahead[run], self.scales[run] = ahead / top, scale + np.log(top)
            outcomes.pop(run + self.points.shape[1], None)

    def _cool_down(self, run: int, scale: float) -> float:
        return float(np.exp(min(self.edge + self.practised[-1] - self.practised[run] - scale, 600)))

    def _outcomes(self, ahead: np.ndarray) -> np.ndarray:
        """(winner, 2, scores) the likelihood of the rest of a match, by a point's winner and its score."""
        return (self.order.transitions @ ahead.ravel()).reshape(2, *self.shape)

    def _entry(self, run: int, scale: float, outcomes: dict[int, np.ndarray]) -> _Entry:
        served = np.zeros(self.shape)
        for further in self.spans[run]:
            if (stop := run + further + 1) not in outcomes:
                outcomes[stop] = self._outcomes(self.ahead[stop])
            both = (self.points[run, further] * np.exp(self.scales[stop] - scale)) @ self.order.boxes * outcomes[stop]
            served += both[0] + both[1]
        if run in self.masks:
            served *= self.masks[run]
        due, other = self._ends(run)
        placed = due * served + other * served[::-1]
        if not self.is_scored:
            return _Entry(served, placed, placed, 0.0)
        unseen = self._outcomes(placed)
        reached = placed + self.candidates.pauses.unseen[run] / 2 * (unseen[0] + unseen[1])
        return _Entry(served, placed, reached, float(np.vdot(self._jump(run), placed)))

    def _ends(self, run: int) -> tuple[np.ndarray, np.ndarray]:
        """(scores,) the probability weights of a server at the end that the rules give, and at the opposite end."""
        order, change = self.order, self.candidates.pauses.change[run] if self.is_scored else 1.0
        changed, kept = (1.0, 1 / change) if change > 100 else (change, 1.0)
        due = np.where(order.changed_ends, changed, kept)
        return (1 - order.other_end) * due, order.other_end * (changed + kept - due)

    def _jump(self, run: int) -> np.ndarray:
        if run not in self.masks:
            return JUMP * self.order.anywhere
        stated = self.order.anywhere * self.masks[run]
        return STATED_JUMP * stated / stated.sum()

    def _posteriors(self) -> np.ndarray:
        """(runs, 2) the posterior probability that each run of strokes decides a tennis point for each end."""
        order, total = self.order, self.likelihood
        posteriors, onward = np.zeros((self.count, 2)), order.transitions.T.tocsr()
        # Each is scaled so that its product with `ahead` is a probability.
        behind = np.zeros(self.shape)
        ended: dict[int, np.ndarray] = {}
        for run in range(self.count):
            behind = behind + order.first * np.exp(
                (self.edge + self.practised[run] if run else 0) + self.scales[run] - total
            )
            if self.spans[run]:
                placed = behind
                if self.is_scored:
                    unseen = (onward @ np.tile(behind.ravel(), 2)).reshape(self.shape)
                    placed = behind + self.candidates.pauses.unseen[run] / 2 * unseen + behind.sum() * self._jump(run)
                due, other = self._ends(run)
                served = (due * placed + (other * placed)[::-1]) * self.masks.get(run, 1)
                for further in self.spans[run]:
                    stop = run + further + 1
                    points = self.points[run, further] * np.exp(self.scales[stop] - self.scales[run])
                    ended[stop] = ended.get(stop, 0) + points @ order.boxes * served
            behind = behind * (self.idle[run] * np.exp(self.scales[run + 1] - self.scales[run]))
            if (decided := ended.pop(run + 1, None)) is not None:
                by_server, by_receiver = np.vecdot(decided, self._outcomes(self.ahead[run + 1]))
                posteriors[run] = by_server + by_receiver[::-1]
                behind += (onward @ decided.ravel()).reshape(self.shape)
        return posteriors

    @cached_property
    def choices(self) -> list[Choice]:
        """The tennis points of a clip's likeliest course of play, in order.

        Each step is the likeliest, given the steps before it and all that is to come.
        """
        order, scores, posteriors = self.order, list(self.order.scores), self._posteriors()
        run = int(self._openings.argmax())
        side, index = np.unravel_index((order.first * self.ahead[run]).argmax(), self.shape)
        walk, choices = _Walk(int(side), scores[index]), list[Choice]()
        while run < self.count:
            scale, state = self.scales[run + 1], (walk.side, order.scores[walk.score.reduced()])
            idle, over = self.idle[run] * self.ahead[run + 1][state], self._cool_down(run, scale)
            point = self.ahead[run][state] * np.exp(self.scales[run] - scale) - idle - over
            if over > max(idle, point):
                break
            if idle >= point or not self.spans[run]:
                run += 1
                continue
            options = self._options(run, walk)
            if max(options)[0] < point / 2:
                self._enter(run, walk, scores)
                options = self._options(run, walk)
            _, further, server_wins = max(options)
            state = walk.side, order.scores[walk.score.reduced()]
            box = int((self.points[run, further, int(not server_wins), walk.side] * order.boxes[:, state[1]]).argmax())
            if run in self.masks:
                found, walk.score = walk.score, walk.score.as_stated(*self.candidates.scores[run])
                choices = _counted_back(choices, found, walk.score) if run == min(self.masks) else choices
            walk.is_swapped = bool(choices) and walk.is_swapped ^ walk.score.changed_ends
            confidence = float(posteriors[run + further, walk.side ^ (not server_wins)])
            facts = (
                SIDES[walk.side],
                box,
                server_wins,
                confidence,
                walk.set,
                walk.score,
                walk.is_swapped,
                walk.has_gap and bool(choices),
            )
            choices.append(Choice(run, run + further, *facts))
            run, walk.has_gap = run + further + 1, False
            walk.play(order, [server_wins], self.ahead[run])
        return choices

    def _options(self, run: int, walk: "_Walk") -> list[tuple[float, int, bool]]:
        """Each tennis point that can begin at a run of strokes: its likelihood, its length and its winner."""
        order, index = self.order, self.order.scores[walk.score.reduced()]
        weight = self._ends(run)[0][index] * (self.masks[run][index] if run in self.masks else 1)
        options = []
        for further in self.spans[run]:
            stop = run + further + 1
            shares = self.points[run, further, :, walk.side] @ order.boxes[:, index]
            shares *= weight * np.exp(self.scales[stop] - self.scales[run + 1])
            for server_wins, share in zip((True, False), shares.tolist(), strict=True):
                options.append(
                    (share * sum(walk.likelihoods(order, server_wins, self.ahead[stop])), further, server_wins)
                )
        return options

    def _enter(self, run: int, walk: "_Walk", scores: list[Score]) -> None:
        """Reach a tennis point by the likeliest rare transition: a score's jump, a missed point or changed ends."""
        order, entry = self.order, self._entry(run, self.scales[run + 1], {})
        state = walk.side, order.scores[walk.score.reduced()]
        unseen = entry.reached[state] - entry.placed[state]
        if entry.jumped > max(entry.placed[state], unseen):
            side, index = np.unravel_index((self._jump(run) * entry.placed).argmax(), self.shape)
            walk.set += sum(scores[index].games) < sum(walk.score.games) - 3
            walk.side, walk.score, walk.has_gap = int(side), scores[index], True
        elif unseen > entry.placed[state]:
            walk.is_swapped ^= walk.score.changed_ends
            walk.play(order, [True, False], entry.placed)
            walk.has_gap = True
        index, (due, other) = order.scores[walk.score.reduced()], self._ends(run)
        if other[index] * entry.served[1 - walk.side, index] > due[index] * entry.served[walk.side, index]:
            walk.side, walk.is_swapped = 1 - walk.side, not walk.is_swapped


@dataclass
class _Walk:
    """The state of a match during decoding: the server's end, the unreduced score, the set, and who is at which end."""

    side: int
    """The server's end of the court, as an index in SIDES."""
    score: Score
    set: int = 1
    is_swapped: bool = False
    has_gap: bool = False

    def likelihoods(self, order: Order, server_wins: bool, ahead: np.ndarray) -> list[float]:
        """The likelihood of each score that can follow a tennis point, from the backward pass's `ahead`."""
        steps = order.steps(self.score, server_wins)
        return [
            step.probability * ahead[next_side(self.side, step), order.scores[step.score.reduced()]] for step in steps
        ]

    def play(self, order: Order, winners: list[bool], ahead: np.ndarray) -> None:
        """Advance a match to the likeliest next score, after a point that the server wins, or loses, or either."""
        steps = [step for server_wins in winners for step in order.steps(self.score, server_wins)]
        likelihoods = [each for server_wins in winners for each in self.likelihoods(order, server_wins, ahead)]
        step = steps[likelihoods.index(max(likelihoods))]
        self.side, self.score, self.set = next_side(self.side, step), step.score, self.set + (step.ends == "set")


def _mask(order: Order, call: str | None, games: tuple[int, int] | None) -> np.ndarray:
    """(scores,) a weight of 1 for each tennis score that fits the one that the user has stated, and else 0."""

    def fits(score: Score) -> bool:
        stated = score.as_stated(call, games)
        is_late_tiebreak = score.target and stated.games != score.games
        return stated.reduced() == score and call in (None, stated.call) and not is_late_tiebreak

    return np.array([fits(score) for score in order.scores], float)


def _counted_back(choices: list[Choice], found: Score, stated: Score) -> list[Choice]:
    """The tennis points before the first stated score, raised by as many games or tie-break points as that score was.

    A long set or tie-break repeats itself, so the play alone does not tell 8-7 from 6-5. The points stay as they are
    where the raised scores could not have occurred.
    """
    games, points = stated.games[0] - found.games[0], stated.points[0] - found.points[0]
    raised = []
    for choice in choices:
        score = choice.score
        one, other = score.points if points else score.games
        if choice.set > 1 or abs(one - other) > 1 or score.target != stated.target or max(games, points) <= 0:
            return choices
        counts = one + games + points, other + games + points
        raised.append(choice._replace(score=score._replace(points=counts) if points else score._replace(games=counts)))
    return raised
