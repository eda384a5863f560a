"""A tennis match's score as a scoreboard shows it. Each pair has first the team that began at the near end."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from rallyflow.match.points import Match, Point
from rallyflow.match.score import Score, Scoring, steps

T = TypeVar("T")


class Board(NamedTuple):
    """A tennis scoreboard at one moment: the earlier sets, the games, the points and who serves."""

    sets: tuple[tuple[int, int], ...]
    """The games of each finished set on a scoreboard; the points, for a set that is a single tie-break."""
    games: tuple[int, int] | None
    """The games of the current set on a scoreboard; None from the end of a set until the next one's first point."""
    points: tuple[str, str] | None
    server: int | None

    @property
    def columns(self) -> list[tuple[int, int] | tuple[str, str]]:
        return [*self.sets, *(column for column in (self.games, self.points) if column)]

    @property
    def games_line(self) -> str:
        """A match's games in each set as text, such as `6-4 3-2`."""
        return " ".join(f"{one}\N{EN DASH}{other}" for one, other in (*self.sets, *filter(None, [self.games])))


class Standing(NamedTuple):
    """The scoreboard before and after one tennis point, and what is at stake in it."""

    before: Board
    after: Board
    otherwise: Board
    """The scoreboard as it would be after a tennis point, had the other team won it."""
    stakes: tuple[str, ...]
    """What is at stake in a tennis point: `break point`, `set point`, both or neither."""
    follows_gap: bool
    """Whether a tennis point's score differs from the one that the point before it led to."""


def team_at(point: Point, end: str | None) -> int | None:
    """The team at one end during a tennis point: 0 for the team that began at the near end, and 1 for the other."""
    return None if end is None else int((end == "far") != point.is_swapped)


def standings(match: Match) -> Iterator[Standing | None]:
    """The scoreboard before and after each point of a tennis match; None for a point with no score."""
    last: Board | None = None
    last_set = None
    for point in match.points:
        if point.before is None or (server := team_at(point, point.server_end)) is None:
            yield None
            continue
        sets = last.sets if last else ()
        if last and last.games and point.set != last_set:
            sets = (*sets, last.games)
        before = after = otherwise = _board(sets, point.before, server)
        if point.winner_end:
            holds = point.winner_end == point.server_end
            after, otherwise = (_after(before, point.before, server, won, match.scoring) for won in (holds, not holds))
        is_gap = last is not None and (last.games or (0, 0), last.points or ("0", "0")) != (before.games, before.points)
        yield Standing(before, after, otherwise, _stakes(point.before, match.scoring), is_gap)
        last, last_set = after, point.set


@cache
def _board(sets: tuple[tuple[int, int], ...], score: Score, server: int) -> Board:
    own, other = score.call.split("-")
    return Board(sets, _by_team(score.games, server), _by_team((own, other), server), server)


@cache
def _after(before: Board, score: Score, server: int, server_wins: bool, scoring: Scoring) -> Board:
    step = steps(score, server_wins, scoring)[0]
    if step.ends != "set":
        return _board(before.sets, step.score, server ^ step.changes_server)
    own, other = score.games if any(score.games) else score.points
    return Board((*before.sets, _by_team((own + server_wins, other + (not server_wins)), server)), None, None, None)


@cache
def _stakes(score: Score, scoring: Scoring) -> tuple[str, ...]:
    held, broken = (steps(score, server_wins, scoring)[0].ends for server_wins in (True, False))
    stakes = {"set point": "set" in (held, broken), "break point": broken != "point" and not score.target}
    return tuple(stake for stake, is_at_stake in stakes.items() if is_at_stake)


def _by_team(servers_first: tuple[T, T], server: int) -> tuple[T, T]:
    return servers_first[server], servers_first[1 - server]
