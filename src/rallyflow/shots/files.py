"""A row of shots.csv, and how that file is written and read."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rallyflow.tables import read_written_table, write_table


@dataclass(frozen=True, kw_only=True)
class ShotRow:
    """One hit. What cannot be told is None. Places are in the court coordinates of `rallyflow.tennis`."""

    rally: int
    """From 1."""
    shot: int
    """From 1 in each rally."""
    frame: int
    time: float
    player: str | None = None
    stroke: str | None = None
    """`serve`, `forehand`, `backhand` or `smash`."""
    speed_kmh: float | None = None
    """As the ball leaves the racket."""
    speed_sd_kmh: float | None = None
    hit_x_m: float | None = None
    hit_y_m: float | None = None
    hit_z_m: float | None = None
    net_clearance_m: float | None = None
    """From the net's top up to the ball's underside; negative for a ball in the net."""
    bounce_x_m: float | None = None
    bounce_y_m: float | None = None
    outcome: str | None = None
    """`in`, `out`, `net`, `volleyed` or `too close`."""
    source: str
    """`annotations`, or the name of the system that found the hit."""


COLUMNS = tuple(field.name for field in fields(ShotRow))
_PARSERS = {"rally": int, "shot": int, "frame": int, "player": str, "stroke": str, "outcome": str, "source": str}
"""For the columns that hold no real number."""


def write_shots(shots: Iterable[ShotRow], path: Path) -> None:
    write_table(path, COLUMNS, map(vars, shots))


def read_shots(path: Path) -> list[ShotRow]:
    """The rows of a file that `write_shots` wrote."""
    return [ShotRow(**_parse(row)) for row in read_written_table(path)]


def _parse(row: dict[str, str]) -> dict[str, Any]:
    return {column: _PARSERS.get(column, float)(row[column]) for column in COLUMNS if row[column]}
