"""A decoded tennis match, and its files: points.csv, and match.json for all that the later stages need."""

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
    """One tennis point, as a row of points.csv. What cannot be told is None."""

    point: int
    """The point's number in the clip, from 1."""
    start: float
    """The time in seconds of the point's first serve."""
    end: float
    """The time in seconds at which the point was decided."""
    set: int | None = None
    before: Score | None = None
    """The games and points of the set before a tennis point; None where the clip has no score."""
    server: str | None = None
    """The server's name. With no names given, A begins at the near end against B, and C and D are their partners."""
    server_end: End | None = None
    """The server's end of the court: `near` or `far`."""
    serves: int | None = None
    """The number of serves in the point, 1 or 2. A let does not count."""
    shots: int
    """The number of strokes in the point, from its last serve on."""
    ending: Ending
    """How the point ended: `ace`, `winner`, `net`, `out`, `double fault`, or `unfinished` where that is not seen."""
    winner: str | None = None
    """The player or pair who won the point."""
    winner_end: End | None = None
    """The winner's end of the court: `near` or `far`."""
    confidence: float
    """The probability that the point is real and has the right winner."""
    source: str
    """The detector that found the point's hits, or `annotations` if you have corrected it."""
    is_swapped: bool = False
    """Whether the players who began at the near end are at the far one during a tennis point."""

    @property
    def game(self) -> int | None:
        return sum(self.before.games) + 1 if self.before else None

    @property
    def score(self) -> str | None:
        """The set, game and score before the point, the server's first: `30-15`, `AD-40`, or `5-3` in a tie-break.
        Empty in highlights, and under about five points."""
        return self.before.call if self.before else None


@dataclass(frozen=True)
class Match:
    """A clip's decoded tennis: its points, its shots and its players."""

    points: tuple[Point, ...] = ()
    shots: tuple[ShotRow, ...] = ()
    has_court: bool = True
    scoring: Scoring = "none"
    lines: Lines = "singles"
    teams: Teams | None = None
    """The players' names, by the end at which they began; None where the players cannot be told apart."""
    is_named: bool = False
    """Whether the players' names were given by the user."""
    swaps: tuple[tuple[float, bool], ...] = ()
    """A match's changes of ends: the seconds of each, and whether those who began near are then far."""
    warnings: tuple[str, ...] = ()

    def team_at(self, time: float, side: int) -> tuple[str, ...]:
        """The names of the players at the far end (1) or the near end (-1), at a time in seconds."""
        if self.teams is None:
            return tuple(ENDS[side] + suffix for suffix in ("", "2")[: 1 + (self.lines == "doubles")])
        index = bisect_right(self.swaps, time, key=lambda swap: swap[0])
        return self.teams[(side > 0) ^ (index > 0 and self.swaps[index - 1][1])]

    def name(self, time: float, side: int, partner: int | None = None) -> str:
        """The name of the player at one end of the court; that of the pair, where it is not known which partner."""
        team = self.team_at(time, side)
        if partner is not None or self.teams is None:
            return team[min(partner or 0, len(team) - 1)]
        return team_name(team)

    def rows(self) -> Iterator[dict[str, Any]]:
        """A match's tennis points as the rows of points.csv."""
        return ({column: getattr(point, column) for column in COLUMNS} for point in self.points)

    def save(self, path: Path) -> None:
        """Write a decoded tennis match as JSON, without the shots, which shots.csv holds."""
        path.write_bytes(TypeAdapter(Match).dump_json(replace(self, shots=()), indent=1))

    @classmethod
    def load(cls, path: Path, shots: tuple[ShotRow, ...] = ()) -> Self:
        return replace(TypeAdapter(cls).validate_json(path.read_bytes()), shots=shots)


def team_name(team: tuple[str, ...]) -> str:
    return " & ".join(team)
