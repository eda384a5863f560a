"""The rules of scoring: games, tie-breaks, sets, who serves from which court, and changes of ends."""

from typing import Literal, NamedTuple

Scoring = Literal["ad", "no-ad", "tiebreak", "none"]
"""A scoring system: games with advantage, games with a deciding point at deuce, tie-breaks alone, or no score."""
CALLS = ("0", "15", "30", "40")
SET_GAMES = 6
TIEBREAK = 7
MATCH_TIEBREAK = 10
TIEBREAK_ENDS = 6
"""Points of a tie-break after which ends are changed."""
AT_SIX_ALL = {TIEBREAK: 0.9, MATCH_TIEBREAK: 0.05, 0: 0.05}
AT_A_NEW_SET = {0: 0.95, MATCH_TIEBREAK: 0.05}
IN_TIEBREAKS = {TIEBREAK: 0.5, MATCH_TIEBREAK: 0.5}
"""The probability of each length of tie-break, as `Score.target`. Competitions differ, mostly in their last set."""


class Score(NamedTuple):
    """The state of a set before a point. Each pair has the server's count first."""

    games: tuple[int, int] = (0, 0)
    points: tuple[int, int] = (0, 0)
    target: int = 0
    """The points that win this tie-break; 0 in an ordinary game."""
    changed_ends: bool = False
    """Whether the players change ends just before this point."""

    @property
    def is_deuce_court(self) -> bool:
        """Whether the serve is from the right of the centre mark."""
        return sum(self.points) % 2 == 0

    @property
    def call(self) -> str:
        """The points as an umpire calls them: 30-15, 40-40 or AD-40, and 5-3 in a tie-break."""
        server, receiver = self.points
        if self.target:
            return f"{server}-{receiver}"
        if min(server, receiver) >= 3:
            return "40-40" if server == receiver else "AD-40" if server > receiver else "40-AD"
        return f"{CALLS[server]}-{CALLS[receiver]}"

    def reduced(self) -> "Score":
        """The lowest score from which play goes on in the same way, so that there are finitely many."""
        games, points = self.games, self.points
        while min(games) > SET_GAMES:
            games = games[0] - 1, games[1] - 1
        period = TIEBREAK_ENDS if self.target else 1
        while min(points) - period >= (self.target or 4) - 1:
            points = points[0] - period, points[1] - period
        return self._replace(games=games, points=points)

    def as_stated(self, call: str | None, games: tuple[int, int] | None) -> "Score":
        """A score with the games, and in a tie-break the points, that the user has stated in place of its own."""
        counts = [int(count) for count in (call or "").split("-") if count.isdecimal()]
        points = (counts[0], counts[1]) if self.target and len(counts) == 2 else self.points
        return self._replace(games=games or self.games, points=points)


class Step(NamedTuple):
    """One way in which a match goes on after a point."""

    score: Score
    changes_server: bool
    ends: Literal["point", "game", "set"]
    probability: float = 1.0


def first_scores(scoring: Scoring) -> dict[Score, float]:
    """The scores at which a match begins, with their probabilities."""
    return {Score(target=target): p for target, p in IN_TIEBREAKS.items()} if scoring == "tiebreak" else {Score(): 1.0}


def steps(score: Score, server_wins: bool, scoring: Scoring) -> list[Step]:
    """What can follow a point. There are several only where competitions' rules differ."""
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
