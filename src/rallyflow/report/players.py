"""What the page shows of each player of a clip. On their maps, a player's own end is always at the bottom."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rallyflow.shots.files import ShotRow
from rallyflow.shots.statistics import Tally, by_stroke, first_serves, tally
from rallyflow.tables import read_written_table

LAST_FLIGHT_S = 1.0
"""After a rally's last hit, in which the players still play."""


@dataclass(frozen=True)
class PlayerView:
    name: str | None
    """None for the shots whose hitter cannot be told."""
    first_end: str | None
    """`near` or `far`: where their first shot with a flight was made, so that a reader can tell who they are."""
    strokes: dict[str | None, Tally]
    total: Tally
    first_serves: Tally
    landings: list[tuple[ShotRow, float, float]]
    """Each shot that was seen to land, with its x and y in metres."""
    occupancy: dict[tuple[int, int], float]
    """By a square metre's least x and y, the share of the rallies' time that the player stood there."""


def view_players(shots: Sequence[ShotRow], positions: str | None) -> list[PlayerView]:
    """Everyone who made a shot, in order of name."""
    firsts = first_serves(shots)
    squares = _squares(shots, Path(positions)) if positions else {}
    views = []
    for name in sorted({shot.player for shot in shots}, key=lambda name: (name is None, name)):
        own = [shot for shot in shots if shot.player == name]
        stood = squares.get(name or "", Counter())
        views.append(
            PlayerView(
                name=name,
                first_end=next(("far" if shot.hit_y_m > 0 else "near" for shot in own if shot.hit_y_m), None),
                strokes=by_stroke(own),
                total=tally(own),
                first_serves=tally([serve for serve in firsts if serve.player == name]),
                landings=[
                    (shot, *_from_own_end(shot.bounce_x_m, shot.bounce_y_m, shot.hit_y_m))
                    for shot in own
                    if shot.bounce_x_m is not None and shot.bounce_y_m is not None and shot.hit_y_m is not None
                ],
                occupancy={square: count / stood.total() for square, count in sorted(stood.items())},
            )
        )
    return views


def _from_own_end(x: float, y: float, player_y: float) -> tuple[float, float]:
    return (-x, -y) if player_y > 0 else (x, y)


def _squares(shots: Sequence[ShotRow], positions: Path) -> dict[str, Counter[tuple[int, int]]]:
    """By player, how many of their positions during rallies lie in each square metre."""
    rallies = [[shot.time for shot in rally] for _, rally in groupby(shots, key=lambda shot: shot.rally)]
    starts = [times[0] for times in rallies]
    squares: dict[str, Counter[tuple[int, int]]] = {}
    for row in read_written_table(positions):
        time, x, y = (float(row[column]) for column in ("time", "x_m", "y_m"))
        if (started := bisect_right(starts, time)) and time <= rallies[started - 1][-1] + LAST_FLIGHT_S:
            x, y = _from_own_end(x, y, y)
            squares.setdefault(row["player"], Counter())[math.floor(x), math.floor(y)] += 1
    return squares
