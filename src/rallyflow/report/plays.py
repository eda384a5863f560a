"""A tennis match as the web pages and cut videos show it: a list of plays, each a point or a practice rally."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from rallyflow.match.points import Match, Point, team_name
from rallyflow.report.scoreboard import Standing, standings, team_at
from rallyflow.shots.files import ShotRow

BEFORE_S = 1.5
"""Seconds of video that are shown before a rally's first hit: a serve's toss takes about one."""
AFTER_S = 2.0
"""Seconds of video that are shown after a rally's last hit, for the ball's flight and its bounce."""
ADDED_S = 8.0
"""Seconds of video that are shown of a tennis point that the user added by marking its end. Most are shorter."""
DECIDED_S = 1.0
"""The least seconds of video that are shown after a tennis point was decided."""
SWING_S = 0.3
"""Seconds of video before a rally's first hit that are always shown with it, however soon it follows another."""
SURE = 0.9
"""The confidence from which a decoded tennis point is not offered to the user for checking."""
LAST_SHOTS = {"winner": "{} winner", "net": "{} into the net", "out": "{} out"}


@dataclass(frozen=True)
class Play:
    """A tennis point, or a rally that is no point, with its shots, its score and the video that shows it."""

    point: Point | None
    shots: Sequence[ShotRow]
    standing: Standing | None
    stretches: list[list[float]]
    """The (start, end) in seconds of the video to show of each rally of a point. No two in a clip overlap."""

    @property
    def start(self) -> float:
        return self.point.start if self.point else self.shots[0].time

    @property
    def end(self) -> float:
        return self.point.end if self.point else self.shots[-1].time

    @property
    def name(self) -> str:
        return f"Point {self.point.point}" if self.point else f"Rally {self.shots[0].rally}"

    @property
    def is_doubtful(self) -> bool:
        return self.point is not None and self.point.confidence < SURE

    @property
    def summary(self) -> str:
        """How a tennis point or rally ended, in words, such as `Ana: backhand into the net`."""
        if self.point is None:
            return f"{len(self.shots)} shot{'s' * (len(self.shots) > 1)}"
        if self.point.ending in ("ace", "double fault"):
            return f"{self.point.server}: {self.point.ending}"
        if self.point.ending in LAST_SHOTS and self.shots:
            last = self.shots[-1]
            return f"{last.player}: {LAST_SHOTS[self.point.ending].format(last.stroke or '').strip()}"
        return f"Won by {self.point.winner}" if self.point.winner else "Unfinished"

    @property
    def tags(self) -> dict[str, list[str]]:
        """For each of the report's filters, the values that select a point. A practice rally goes by all its shots."""
        point, shots = self.point, self.shots[-1:] if self.point else self.shots
        tags: dict[str, list[Any]] = {"player": [s.player for s in shots], "stroke": [s.stroke for s in shots]}
        if point:
            errors = (
                ["error", *(s.error and f"{s.error} error" for s in shots)] if point.ending in ("net", "out") else []
            )
            tags |= {"set": [point.set and str(point.set)], "ending": [point.ending, *errors]}
            tags |= {"winner": (point.winner or "").split(" & "), "server": [point.server]}
            tags["stake"] = list(self.standing.stakes) if self.standing else []
        return {name: list(dict.fromkeys(filter(None, values))) for name, values in tags.items()}


def list_plays(match: Match) -> list[Play]:
    """A match's points, and its rallies that are no points, in order of time."""
    rallies: dict[int | None, list[list[ShotRow]]] = defaultdict(list)
    for _, shots in groupby(match.shots, lambda shot: shot.rally):
        rally = list(shots)
        rallies[rally[0].point].append(rally)
    plays = [Play(None, rally, None, _stretches([rally])) for rally in rallies[None]]
    for point, standing in zip(match.points, standings(match), strict=True):
        stretches = _stretches(rallies[point.point]) or [[point.start - BEFORE_S, point.end + AFTER_S]]
        stretches[-1][1] = max(stretches[-1][1], point.end + DECIDED_S)
        plays.append(Play(point, [shot for rally in rallies[point.point] for shot in rally], standing, stretches))
    plays.sort(key=lambda play: play.start)
    for earlier, later in pairwise(stretch for play in plays for stretch in play.stretches):
        if earlier[1] > later[0]:
            earlier[1] = later[0] = max(min(earlier[1], later[0] + BEFORE_S - SWING_S), earlier[0])
    for before, play in zip([None, *plays], plays, strict=False):
        if not play.shots:
            play.stretches[0][0] = max(play.start - ADDED_S, before.stretches[-1][1] if before else -math.inf)
    return plays


def _stretches(rallies: Iterable[Sequence[ShotRow]]) -> list[list[float]]:
    return [[rally[0].time - BEFORE_S, rally[-1].time + AFTER_S] for rally in rallies]


def choose_plays(plays: Iterable[Play], wanted: Mapping[str, str]) -> list[Play]:
    """The tennis points and rallies that match all of the wanted filter values."""
    return [play for play in plays if all(value in play.tags.get(name, ()) for name, value in wanted.items())]


def teams_of(match: Match) -> list[str]:
    """The names of a match's two players or pairs, as the scoreboard shows them."""
    return [team_name(team) for team in match.teams] if match.teams else ["near", "far"]


def view_match(match: Match, plays: Sequence[Play]) -> dict[str, Any]:
    """A tennis match and its points and rallies as data for the pages' scripts. A team is its index in `teams`."""
    people = {"teams": teams_of(match), "people": match.teams, "swaps": match.swaps, "isNamed": match.is_named}
    return people | {"isDoubles": match.lines == "doubles", "plays": [_view_play(match, play) for play in plays]}


def _view_play(match: Match, play: Play) -> dict[str, Any]:
    near = int(bool(match.teams and match.team_at(play.start, 1) == match.teams[0]))
    deciding = [shot for shot in play.shots if shot.rally == play.shots[-1].rally]
    view: dict[str, Any] = {"name": play.name, "summary": play.summary, "start": play.start, "end": play.end}
    view |= {"stretches": [[round(edge, 3) for edge in stretch] for stretch in play.stretches], "near": near}
    view |= {"moment": deciding[0].time if deciding else play.start, "length": len(deciding)}
    view["shots"] = [_view_shot(shot, near) for shot in play.shots]
    if point := play.point:
        view |= {"point": point.point, "set": point.set, "game": point.game, "confidence": point.confidence}
        view["isDoubtful"] = play.is_doubtful
        view |= {"server": team_at(point, point.server_end), "winner": team_at(point, point.winner_end)}
    if standing := play.standing:
        view |= {name: getattr(standing, name)._asdict() for name in ("before", "after", "otherwise")}
        view |= {"stakes": standing.stakes, "followsGap": standing.follows_gap}
    return _given(view)


def _view_shot(shot: ShotRow, near: int) -> dict[str, Any]:
    view = {"frame": shot.frame, "time": shot.time, "rally": shot.rally, "player": shot.player, "role": shot.role}
    view |= {"team": shot.end and near ^ (shot.end == "far"), "stroke": shot.stroke, "outcome": shot.outcome}
    return _given(view | {"kmh": shot.speed_kmh, "leastKmh": shot.least_speed_kmh})


def _given(view: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in view.items() if value is not None}
