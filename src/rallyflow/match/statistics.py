"""The rows of statistics.csv: each tennis player's counts and speeds by set, and over the study for named players."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np

from rallyflow.match.points import Match, Point, team_name
from rallyflow.match.score import steps
from rallyflow.shots.files import Position, ShotRow

SERVES = ("first", "second")
STROKES = ("forehand", "backhand", "volley", "smash")
ENDINGS = ("winners", "forced_errors", "unforced_errors")
COUNTS = (
    *("points", "points_won", "games_won", "aces", "double_faults"),
    *(f"{serve}_{count}" for serve in SERVES for count in ("serves", "serves_in", "serves_won")),
    *(f"{serve}_{count}" for serve in SERVES for count in ("returns", "returns_in", "returns_won")),
    *(f"{kind}_points{count}" for kind in ("break", "set") for count in ("", "_won", "_faced", "_saved")),
    *("shots", *ENDINGS),
    *(f"{stroke}_{count}" for stroke in STROKES for count in ("shots", *ENDINGS)),
)
SPEEDS = ("first_serve", "second_serve", "forehand", "backhand")
COLUMNS = ("clip", "set", "player", *COUNTS, *(f"{kind}_kmh" for kind in SPEEDS), "top_serve_kmh", "distance_m")
SMOOTHED = 3
"""The window of the moving average over a player's positions, in samples. A far player's position is very noisy."""
FASTEST = 9.0
"""The speed in metres a second beyond which a step between a player's positions is taken for a tracking error."""
LAST_FLIGHT_S = 1.0
"""Seconds after a rally's last stroke that still count towards the distance that the players run."""


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    speeds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    serves: list[ShotRow] = field(default_factory=list)
    distances: list[float] = field(default_factory=list)

    def add(self, other: "_Tally") -> None:
        self.counts.update(other.counts)
        self.serves += other.serves
        self.distances += other.distances
        for kind, speeds in other.speeds.items():
            self.speeds[kind] += speeds

    def cells(self) -> dict[str, Any]:
        cells: dict[str, Any] = {column: int(self.counts[column]) for column in COUNTS}
        cells |= {f"{kind}_kmh": round(fmean(self.speeds[kind]), 1) for kind in SPEEDS if self.speeds[kind]}
        fastest = max(self.serves, key=lambda serve: serve.least_speed_kmh or 0, default=None)
        cells["top_serve_kmh"] = fastest and fastest.speed_kmh
        return cells | {"distance_m": round(sum(self.distances)) if self.distances else None}


Tallies = dict[tuple[int | None, str], _Tally]
"""The counts of a match's statistics, for each set and player."""


def statistics_rows(clips: Iterable[tuple[str, Match, Sequence[Position]]]) -> Iterator[dict[str, Any]]:
    """The rows of statistics.csv: one for each clip, set and player, and one with no clip for each named player."""
    totals: dict[str, _Tally] = defaultdict(_Tally)
    for clip, match, positions in clips:
        for (number, player), tally in sorted(
            _tallies(match, positions).items(), key=lambda item: (item[0][0] or 0, item[0][1])
        ):
            yield {"clip": clip, "set": number, "player": player} | tally.cells()
            if match.is_named:
                totals[player].add(tally)
    yield from ({"player": player} | tally.cells() for player, tally in sorted(totals.items()))


def _tallies(match: Match, positions: Sequence[Position]) -> Tallies:
    tallies: Tallies = defaultdict(_Tally)
    by_number = {point.point: point for point in match.points}
    rallies = [list(shots) for _, shots in groupby(match.shots, lambda shot: shot.rally)]
    sets = [by_number[rally[0].point].set if rally[0].point else None for rally in rallies]
    for number, rally in zip(sets, rallies, strict=True):
        for shot in rally:
            if shot.player:
                _count_shot(
                    tallies[number, shot.player], shot, by_number.get(shot.point or 0) if shot is rally[-1] else None
                )
    players = {shot.player for shot in match.shots} | {name for team in match.teams or () for name in team}
    by_point: dict[int | None, list[list[ShotRow]]] = defaultdict(list)
    for rally in rallies:
        by_point[rally[0].point].append(rally)
    for point in match.points:
        for player, counts in _point_counts(match, point, by_point[point.point], players):
            tallies[point.set, player].counts.update(counts)
    for index, player, metres in _distances(rallies, positions):
        if player in players:
            tallies[sets[index], player].distances.append(metres)
    return tallies


def _count_shot(tally: _Tally, shot: ShotRow, ended: Point | None) -> None:
    """Add a shot to its player's statistics. `ended` is the tennis point, for the last shot of one of its rallies."""
    counts = ["shots"]
    if ended and shot.stroke != "serve":
        counts += (
            ["winners"]
            if ended.ending == "winner" and shot.outcome == "in"
            else [f"{shot.error}_errors"] * bool(shot.error)
        )
    tally.counts.update(counts + [f"{shot.stroke}_{count}" for count in counts])
    if shot.speed_kmh and shot.outcome != "let":
        tally.speeds[
            (shot.role or "first serve").replace(" ", "_") if shot.stroke == "serve" else shot.stroke or ""
        ].append(shot.speed_kmh)
        tally.serves += [shot] * (shot.stroke == "serve")


def _point_counts(
    match: Match, point: Point, rallies: Sequence[Sequence[ShotRow]], players: set[str | None]
) -> Iterator[tuple[str, Mapping[str, int]]]:
    """The counts that one tennis point adds to each player's statistics. A pair's points count for both partners."""
    for side, end in ((-1, "near"), (1, "far")):
        team, wins = match.team_at(point.start, side), point.winner_end == end
        counts = {"points": point.winner_end is not None, "points_won": wins} | _stakes(
            match, point, point.server_end == end, wins
        )
        names = [name for name in dict.fromkeys([*team, team_name(team)]) if name in players] or [
            match.name(point.start, side)
        ]
        yield from ((name, counts) for name in names)
    if not (point.server and point.serves):
        return
    last, serve = rallies[-1] if rallies else [], SERVES[point.serves - 1]
    is_in = bool(last) and last[0].outcome == "in"
    server_wins = point.winner_end == point.server_end
    counts = {"first_serves": True, "second_serves": point.serves == 2, f"{serve}_serves_in": is_in}
    counts |= {f"{serve}_serves_won": is_in and server_wins, "aces": point.ending == "ace"}
    yield point.server, counts | {"double_faults": point.ending == "double fault"}
    if is_in:
        receiver = last[1].player if len(last) > 1 else None
        counts = {
            f"{serve}_returns": True,
            f"{serve}_returns_in": len(last) > 1 and last[1].outcome in ("in", "volleyed"),
        }
        counts[f"{serve}_returns_won"] = point.winner_end is not None and not server_wins
        side = 1 if point.server_end == "near" else -1
        if (receiver := receiver or match.name(point.start, side)) in players or len(
            match.team_at(point.start, side)
        ) == 1:
            yield receiver, counts


def _stakes(match: Match, point: Point, is_serving: bool, wins: bool) -> dict[str, bool]:
    """The games won, break points and set points that one tennis point adds for the players at one end."""
    if point.before is None:
        return {}
    ours, theirs = (
        steps(point.before, server_wins, match.scoring)[0].ends for server_wins in (is_serving, not is_serving)
    )
    is_game = not point.before.target
    chances = {"break": is_game and not is_serving and ours != "point", "set": ours == "set"}
    dangers = {"break": is_game and is_serving and theirs != "point", "set": theirs == "set"}
    counts = {"games_won": wins and ours != "point"}
    for kind in chances:
        counts |= {f"{kind}_points": chances[kind], f"{kind}_points_won": chances[kind] and wins}
        counts |= {f"{kind}_points_faced": dangers[kind], f"{kind}_points_saved": dangers[kind] and wins}
    return counts


def _distances(rallies: Sequence[Sequence[ShotRow]], positions: Sequence[Position]) -> Iterator[tuple[int, str, float]]:
    """For each rally and player: the rally's index, the player, and the metres that they ran in it."""
    starts, paths = [rally[0].time for rally in rallies], defaultdict(list)
    for time, player, x, y in positions:
        if (index := bisect_right(starts, time) - 1) >= 0 and time <= rallies[index][-1].time + LAST_FLIGHT_S:
            paths[index, player].append((time, x, y))
    for (index, player), path in paths.items():
        padded = np.pad(path, ((SMOOTHED // 2,) * 2, (0, 0)), mode="edge")
        seconds, *moves = np.diff(
            np.lib.stride_tricks.sliding_window_view(padded, SMOOTHED, axis=0).mean(axis=2), axis=0
        ).T
        metres = np.hypot(*moves)
        yield index, player, float(metres[metres < FASTEST * seconds].sum())
