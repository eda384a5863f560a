"""What the report shows of a clip's tennis match, with the counts of statistics.csv by point, for filters to sum."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rallyflow.match.points import Match, team_name
from rallyflow.match.statistics import COUNTS, LAST_FLIGHT_S, statistics_rows
from rallyflow.report.plays import Play, list_plays, teams_of, view_match
from rallyflow.report.scoreboard import Board, team_at
from rallyflow.shots.files import Position, ShotRow

OF_THE_TEAM = ("points", "games_won", "break_", "set_")
"""The prefixes of the columns of statistics.csv that count for both doubles partners."""


@dataclass(frozen=True)
class MatchView:
    match: Match
    positions: Sequence[Position]

    @cached_property
    def plays(self) -> list[Play]:
        return list_plays(self.match)

    @property
    def teams(self) -> list[str]:
        return teams_of(self.match)

    @property
    def result(self) -> Board | None:
        """A match's scoreboard after its last point; None if it has no score."""
        return next((play.standing.after for play in reversed(self.plays) if play.standing), None)

    @property
    def points_won(self) -> list[int]:
        winners = [team_at(point, point.winner_end) for point in self.match.points]
        return [winners.count(team) for team in (0, 1)]

    @property
    def doubtful(self) -> int:
        """The number of a match's points whose confidence is low enough that the user should check them."""
        return sum(play.is_doubtful for play in self.plays)

    @property
    def for_script(self) -> dict[str, Any]:
        """A match's data for match_card.js: its points and rallies with their counts, and where the players ran."""
        view = view_match(self.match, self.plays)
        for play, shown in zip(self.plays, view["plays"], strict=True):
            shown |= {"tags": play.tags, "counts": self._counts(play), "how": _how(play)}
            for shot, shown_shot in zip(play.shots, shown["shots"], strict=True):
                shown_shot |= _landing(shot)
        return view | {"distances": self._distances(), "squares": self._squares()}

    @cached_property
    def _team_of(self) -> dict[str, int]:
        """The index of each team, 0 or 1, by the name of a player or of a doubles pair."""
        teams = self.match.teams or [self.match.team_at(0, side) for side in (-1, 1)]
        return {name: index for index, team in enumerate(teams) for name in (*team, team_name(team))}

    def _by_team(self, rows: Iterable[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
        rows = [row for row in rows if row.get("clip")]
        return [[row for row in rows if self._team_of.get(row["player"]) == team] for team in (0, 1)]

    def _counts(self, play: Play) -> list[dict[str, int]]:
        alone = replace(self.match, points=(play.point,) if play.point else (), shots=tuple(play.shots))
        teams = []
        for rows in self._by_team(statistics_rows([("play", alone, [])])):
            counts = ((name, [row[name] for row in rows if row[name]]) for name in COUNTS)
            teams.append({name: int(max(n) if name.startswith(OF_THE_TEAM) else sum(n)) for name, n in counts if n})
        return teams

    def _distances(self) -> list[list[tuple[int | None, int]]]:
        """For each team, pairs of a set's number and the metres that one of its players ran in that set."""
        teams = self._by_team(statistics_rows([("clip", self.match, self.positions)]))
        return [[(row["set"], row["distance_m"]) for row in rows if row["distance_m"]] for rows in teams]

    def _squares(self) -> list[list[tuple[int, int, float]]]:
        """Each team's heat map of positions, seen from its own end: a square metre's least x and y, and its share."""
        starts = [play.start for play in self.plays]
        teams: list[Counter[tuple[int, int]]] = [Counter(), Counter()]
        for time, player, x, y in self.positions:
            begun = bisect_right(starts, time)
            if begun and time <= self.plays[begun - 1].end + LAST_FLIGHT_S and player in self._team_of:
                teams[self._team_of[player]][math.floor(-x if y > 0 else x), math.floor(-abs(y))] += 1
        return [[(x, y, round(n / team.total(), 4)) for (x, y), n in sorted(team.items())] for team in teams]


def _landing(shot: ShotRow) -> dict[str, Any]:
    """Where on the court a shot landed, in metres, as seen from its hitter's end."""
    if shot.bounce_x_m is None or shot.bounce_y_m is None or not shot.end:
        return {}
    turn = -1 if shot.end == "far" else 1
    return {"place": [round(turn * metres, 2) for metres in (shot.bounce_x_m, shot.bounce_y_m)], "aim": shot.direction}


def _how(play: Play) -> str | None:
    """The label under which the report counts how a tennis point was won, such as `Backhand winners`."""
    if not (play.point and play.point.winner_end):
        return None
    ending, stroke = play.point.ending, play.shots[-1].stroke if play.shots else None
    rows = {"ace": "aces", "double fault": "opponent's double faults", "unfinished": "end not seen"}
    rows["winner"] = f"{stroke or 'other'} winners"
    return rows.get(ending, f"opponent's {stroke or 'other'} errors").capitalize()
