"""Markov chains for the order of tennis points: in a match under each scoring system, in highlights and in practice.

A state is the server's end, as in SIDES, and a score. Arrays over states are (2, scores).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from rallyflow.match.score import Score, Scoring, Step, first_scores, steps

FROM_THE_START = 0.7
"""The share of the videos of a tennis match that include its first point."""
LATER_GAME = 0.7
"""The factor by which a match's video is less likely to begin in each later game. It only breaks ties."""
LATER_STATED_GAME = 0.98
"""The factor by which a match's video is less likely to begin in each later game, once the user has stated a score."""
WRONG_COURT = 0.005
"""The share of tennis points that are served from the wrong side of the centre mark."""
FORGOTTEN_ENDS = 0.002
"""The share of tennis points before which the players change ends, or fail to, against the rules."""
MATCH_ODDS: dict[Scoring, float] = {"ad": 0.008, "no-ad": 0.001, "tiebreak": 0.001}
"""The prior odds that a clip is a match under each scoring system, against highlights or practice."""


@dataclass(frozen=True)
class Order:
    """A Markov chain for the order of tennis points. A state is the server's end and the score."""

    scoring: Scoring
    scores: dict[Score, int]
    """The index of each tennis score among the Markov chain's states. Scores that repeat, such as deuce, have one."""
    transitions: csr_array
    """(winner x states, states) the transition matrix between tennis scores, for a point won by server or receiver."""
    boxes: np.ndarray
    """(BOXES, scores) the probability of a serve to each service box, at each score."""
    first: np.ndarray
    """(2, scores) the probability of each server's end and score at a video's first point."""
    anywhere: np.ndarray
    """(2, scores) the probability of each server's end and score after a break in a match's video."""
    changed_ends: np.ndarray
    """(scores,) whether the players are due to change ends before the point, at each score."""
    other_end: float
    """The probability that the server is at the opposite end from the one that the rules give."""
    fed: float
    """The prior odds that a run of strokes is a rally that is fed by hand."""
    served: float = 1.0
    """The prior odds that a run of strokes is a served tennis point."""

    def steps(self, score: Score, server_wins: bool) -> list[Step]:
        return [Step(score, False, "point")] if self.scoring == "none" else steps(score, server_wins, self.scoring)


def next_side(side: int, step: Step) -> int:
    """The end from which the next tennis point is served, as an index in SIDES."""
    return side ^ step.changes_server ^ step.score.changed_ends


@cache
def match_order(scoring: Scoring, later_game: float = LATER_GAME) -> Order:
    """The Markov chain of a tennis match under a scoring system, over every score that can be reached.

    `later_game` is the factor by which its video is less likely to begin in each later game.
    """
    scores = {score: index for index, score in enumerate(first_scores(scoring))}
    queue, links = list(scores), []
    for score in queue:
        for winner in (0, 1):
            for step in steps(score, not winner, scoring):
                if (reduced := step.score.reduced()) not in scores:
                    scores[reduced] = len(queue)
                    queue.append(reduced)
                links += [
                    (winner, side, scores[score], next_side(side, step), scores[reduced], step.probability)
                    for side in (0, 1)
                ]
    count, table = len(scores), np.array(links)
    winner, side, source, new_side, target = table[:, :5].astype(int).T
    transitions = csr_array(
        (table[:, 5], ((2 * winner + side) * count + source, new_side * count + target)), (4 * count, 2 * count)
    )
    deuce = np.array([_deuce_share(score, scoring) for score in scores])
    anywhere = np.array([LATER_GAME ** sum(score.games) * _rarity(score, scoring) for score in scores])
    anywhere = np.tile(anywhere / anywhere.sum() / 2, (2, 1))
    first = (1 - FROM_THE_START) * anywhere * [(later_game / LATER_GAME) ** sum(score.games) for score in scores]
    for score, share in first_scores(scoring).items():
        first[:, scores[score]] += FROM_THE_START * share / 2
    changed_ends = np.array([score.changed_ends for score in scores])
    return Order(
        scoring,
        scores,
        transitions,
        np.array([deuce, 1 - deuce]),
        first,
        anywhere,
        changed_ends,
        FORGOTTEN_ENDS,
        fed=0.002,
    )


def _deuce_share(score: Score, scoring: Scoring) -> float:
    if scoring == "no-ad" and score.points == (3, 3) and not score.target:
        return 0.5  # The receiver chooses.
    return 1 - WRONG_COURT if score.is_deuce_court else WRONG_COURT


def _rarity(score: Score, scoring: Scoring) -> float:
    return 0.02 if score.target and scoring != "tiebreak" else 1.0


def _unscored(fed: float, served: float) -> Order:
    half = np.full((2, 1), 0.5)
    return Order(
        "none",
        {Score(): 0},
        csr_array(np.tile(np.eye(2), (2, 1))),
        half,
        half,
        half,
        np.zeros(1, bool),
        0.5,
        fed,
        served,
    )


HIGHLIGHTS = _unscored(fed=0.003, served=1.0)
PRACTICE = _unscored(fed=0.1, served=0.1)


def orders(scoring: Scoring | None, has_score: bool) -> list[tuple[Order, float]]:
    """The Markov chains that a clip's points may follow, with prior odds: highlights, practice and each kind of match.

    The odds of a match are low, so that it takes about five points in order before a score is given.
    """
    odds = {scoring: sum(MATCH_ODDS.values())} if scoring else MATCH_ODDS
    later_game = LATER_STATED_GAME if has_score else LATER_GAME
    matches = [(match_order(each, later_game), odds[each]) for each in odds if each != "none"]
    return [(HIGHLIGHTS, 0.7), (PRACTICE, 0.3), *matches]
