"""A decoded match, and its files: points.csv, and match.json for all that the later stages need."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from rallyflow.events.event import End
from rallyflow.match.score import Score, Scoring
from rallyflow.match.teams import Teams
from rallyflow.shots.files import ShotRow
from rallyflow.tennis import Lines

Ending = Literal["ace", "winner", "net", "out", "double fault", "unfinished"]
COLUMNS = (
    *("point", "start", "end", "set", "game", "score", "server", "server_end", "serves", "shots"),
    *("ending", "winner", "winner_end", "confidence", "source"),
)
ENDS: dict[int, End] = {-1: "near", 1: "far"}


@dataclass(frozen=True, kw_only=True)
class Point:
    """A row of points.csv. What cannot be told is None."""

    point: int
    """The point's number, from 1."""
    start: float
    end: float
    """The seconds of the point's first serve, and at which it was decided."""
    set: int | None = None
    before: Score | None = None
    """The whole score of the set before the point; None where the points follow no match's order."""
    server: str | None = None
    server_end: End | None = None
    """The server and their end, `near` or `far`. With no names, A begins at the near end against B; C and D are their
    partners."""
    serves: int | None = None
    """The number of serves, 1 or 2. A let does not count."""
    shots: int
    """The number of strokes from the last serve on."""
    ending: Ending
    """How the point ended: `ace`, `winner`, `net`, `out`, `double fault`, or `unfinished` where that is not seen."""
    winner: str | None = None
    winner_end: End | None = None
    """The point's winner, or winning pair, and their end."""
    confidence: float
    """The probability that a point is decided here, and is won by the end that `winner_end` names."""
    source: str
    """`annotations` if you have said anything of the point, and otherwise the system that found its hits."""
    is_swapped: bool = False
    """Whether those who began at the near end are at the far one."""

    @property
    def game(self) -> int | None:
        return sum(self.before.games) + 1 if self.before else None

    @property
    def score(self) -> str | None:
        """The set, the game and the score before the point, the server's first: `30-15`, `AD-40`, or `5-3` in a
        tie-break. Empty where the points follow no match's order, as in highlights or under about five points."""
        return self.before.call if self.before else None


@dataclass(frozen=True)
class Match:
    """A clip's decoded play: its points, its shots and its players."""

    points: tuple[Point, ...] = ()
    shots: tuple[ShotRow, ...] = ()
    has_court: bool = True
    scoring: Scoring = "none"
    lines: Lines = "singles"
    teams: Teams | None = None
    """The players' names by the end at which they began; None where they are not told apart, and named after ends."""
    is_named: bool = False
    """Whether the teams' names are the user's."""
    swaps: tuple[tuple[float, bool], ...] = ()
    """The changes of ends: each one's time in seconds, and whether the teams are then swapped from how they began."""
    warnings: tuple[str, ...] = ()

    def team_at(self, time: float, side: int) -> tuple[str, ...]:
        """The names of those who are at the far end (1) or the near one (-1)."""
        if self.teams is None:
            return tuple(ENDS[side] + suffix for suffix in ("", "2")[: 1 + (self.lines == "doubles")])
        index = bisect_right(self.swaps, time, key=lambda swap: swap[0])
        return self.teams[(side > 0) ^ (index > 0 and self.swaps[index - 1][1])]

    def name(self, time: float, side: int, partner: int | None = None) -> str:
        """The name of a player at an end; that of the team, where it is not known which of two."""
        team = self.team_at(time, side)
        if partner is not None or self.teams is None:
            return team[min(partner or 0, len(team) - 1)]
        return team_name(team)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of points.csv."""
        return ({column: getattr(point, column) for column in COLUMNS} for point in self.points)

    def save(self, path: Path) -> None:
        """Write the match as JSON, without the shots, which shots.csv holds."""
        path.write_bytes(TypeAdapter(Match).dump_json(replace(self, shots=()), indent=1))

    @classmethod
    def load(cls, path: Path, shots: tuple[ShotRow, ...] = ()) -> Self:
        return replace(TypeAdapter(cls).validate_json(path.read_bytes()), shots=shots)


def team_name(team: tuple[str, ...]) -> str:
    return " & ".join(team)
