"""The rules of tennis scoring: games, tie-breaks, sets, who serves from which court, and changes of ends."""

from typing import Literal, NamedTuple

Scoring = Literal["ad", "no-ad", "tiebreak", "none"]
"""A scoring system: games with advantage, games with a deciding point at deuce, tie-breaks alone, or no score."""
CALLS = ("0", "15", "30", "40")
SET_GAMES = 6
TIEBREAK = 7
MATCH_TIEBREAK = 10
TIEBREAK_ENDS = 6
"""The number of points in a tie-break after which the players change ends."""
AT_SIX_ALL = {TIEBREAK: 0.9, MATCH_TIEBREAK: 0.05, 0: 0.05}
"""The probability of a tie-break to 7, one to 10, and an advantage set (0), at six games all."""
AT_A_NEW_SET = {0: 0.95, MATCH_TIEBREAK: 0.05}
"""The probability that a new set is an ordinary one (0), and that it is a match tie-break to 10."""
IN_TIEBREAKS = {TIEBREAK: 0.5, MATCH_TIEBREAK: 0.5}
"""The probability of a tie-break to 7 and of one to 10, in a match that is made of tie-breaks alone."""


class Score(NamedTuple):
    """The score of a tennis set before a point. Each pair has the server's count first."""

    games: tuple[int, int] = (0, 0)
    points: tuple[int, int] = (0, 0)
    target: int = 0
    """The number of points that win the current tie-break; 0 in an ordinary game."""
    changed_ends: bool = False
    """Whether the players change ends just before the point at this score."""

    @property
    def is_deuce_court(self) -> bool:
        """Whether the serve is from the right of the centre mark."""
        return sum(self.points) % 2 == 0

    @property
    def call(self) -> str:
        """A game's score as an umpire calls it: 30-15, 40-40 or AD-40, and 5-3 in a tie-break."""
        server, receiver = self.points
        if self.target:
            return f"{server}-{receiver}"
        if min(server, receiver) >= 3:
            return "40-40" if server == receiver else "AD-40" if server > receiver else "40-AD"
        return f"{CALLS[server]}-{CALLS[receiver]}"

    def reduced(self) -> "Score":
        """The lowest tennis score from which play goes on in the same way, such as 6-7 for 8-9 in games."""
        games, points = self.games, self.points
        while min(games) > SET_GAMES:
            games = games[0] - 1, games[1] - 1
        period = TIEBREAK_ENDS if self.target else 1
        while min(points) - period >= (self.target or 4) - 1:
            points = points[0] - period, points[1] - period
        return self._replace(games=games, points=points)

    def as_stated(self, call: str | None, games: tuple[int, int] | None) -> "Score":
        """A tennis score with the games, and in a tie-break the points, replaced by those that the user has stated."""
        counts = [int(count) for count in (call or "").split("-") if count.isdecimal()]
        points = (counts[0], counts[1]) if self.target and len(counts) == 2 else self.points
        return self._replace(games=games or self.games, points=points)


class Step(NamedTuple):
    """One transition of a tennis match after a point: the next score, and whether the server changes."""

    score: Score
    changes_server: bool
    ends: Literal["point", "game", "set"]
    probability: float = 1.0


def first_scores(scoring: Scoring) -> dict[Score, float]:
    """The scores at which a tennis match can begin, with their probabilities."""
    return {Score(target=target): p for target, p in IN_TIEBREAKS.items()} if scoring == "tiebreak" else {Score(): 1.0}


def steps(score: Score, server_wins: bool, scoring: Scoring) -> list[Step]:
    """The scores that can follow a tennis point, given its winner. There are several only where competitions differ."""
    points, played = _won(score.points, server_wins), sum(score.points) + 1
    lead = 1 if scoring == "no-ad" and not score.target else 2
    if max(points) < (score.target or 4) or max(points) - min(points) < lead:
        turn = bool(score.target) and played % 2 == 1
        changes_ends = bool(score.target) and played % TIEBREAK_ENDS == 0
        return [Step(Score(_seen(score.games, turn), _seen(points, turn), score.target, changes_ends), turn, "point")]
    games = _won(score.games, server_wins)
    changes_ends = sum(games) % 2 == 1
    if score.target or (max(games) >= SET_GAMES and max(games) - min(games) >= 2):
        turn = not score.target or played % 4 in (0, 1)  # Whoever received first in a tie-break serves next.
        targets = IN_TIEBREAKS if scoring == "tiebreak" else AT_A_NEW_SET
        return [Step(Score(target=to, changed_ends=changes_ends), turn, "set", p) for to, p in targets.items()]
    targets = AT_SIX_ALL if games == (SET_GAMES, SET_GAMES) else {0: 1.0}
    return [Step(Score(_seen(games, True), (0, 0), to, changes_ends), True, "game", p) for to, p in targets.items()]


def _won(counts: tuple[int, int], by_server: bool) -> tuple[int, int]:
    return counts[0] + by_server, counts[1] + (not by_server)


def _seen(counts: tuple[int, int], by_receiver: bool) -> tuple[int, int]:
    return (counts[1], counts[0]) if by_receiver else counts
