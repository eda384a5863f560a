"""The rows of shots.csv and positions.csv, and how those files are written and read."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

from rallyflow.events.flight.flights import Flight, Landing
from rallyflow.tables import read_written_table, write_table

KMH = 3.6
"""Kilometres an hour in one metre a second."""


@dataclass(frozen=True, kw_only=True)
class ShotRow:
    """One tennis stroke in play, as a row of shots.csv, in court coordinates. What cannot be told is None."""

    point: int | None = None
    rally: int = 0
    shot: int = 0
    """The numbers, from 1, of the point, the rally and the shot in it. Each serve starts a rally."""
    frame: int
    time: float
    """The frame number and the time in seconds of the hit."""
    player: str | None = None
    """The hitter's name, as in `points.csv`; `near`, `far`, `near2` or `far2` where players cannot be told apart."""
    end: str | None = None
    """The hitter's end: `near` or `far`."""
    role: str | None = None
    """The shot's role: `first serve`, `second serve`, `return`, `serve +1`, `return +1` or `rally`."""
    stroke: str | None = None
    """The type of stroke: `serve`, `forehand`, `backhand`, `volley` or `smash`."""
    wing: str | None = None
    """The side of a groundstroke or volley: `forehand` or `backhand`."""
    spin: str | None = None
    """The ball's spin, where its flight shows it: `topspin` or `slice`."""
    direction: str | None = None
    """The shot's direction: `cross-court`, `down the line` or `middle`. A serve's is `T`, `body` or `wide`, by thirds
    of the box."""
    depth: str | None = None
    """The shot's depth: `short` inside the service line, `deep` nearer the baseline than that line, or `mid`."""
    speed_kmh: float | None = None
    speed_sd_kmh: float | None = None
    """The ball's speed as it leaves the racket, and its standard error."""
    hit_x_m: float | None = None
    hit_y_m: float | None = None
    hit_z_m: float | None = None
    """Where the racket met the ball, in court coordinates."""
    net_clearance_m: float | None = None
    """The height of the ball's underside over the net's top; negative for a ball in the net."""
    bounce_frame: int | None = None
    bounce_time: float | None = None
    bounce_x_m: float | None = None
    bounce_y_m: float | None = None
    bounce_x_sd_m: float | None = None
    bounce_y_sd_m: float | None = None
    """The time and place of the ball's landing, even if hidden, and the place's standard errors."""
    margin_m: float | None = None
    """Metres from the ball's landing to the nearest line that counts; negative if out. Touching the line is in."""
    outcome: str | None = None
    """The shot's call: `in`, `out`, `net`, `let`, `volleyed` or `too close`."""
    error: str | None = None
    """The kind of error, for a shot other than a serve that loses a point: `forced` or `unforced`."""
    source: str
    """What found the hit: `annotations`, the first detector, or `inferred` from the ball or the order of play."""

    @property
    def least_speed_kmh(self) -> float | None:
        """The ball's speed less two standard errors. It ranks serves, since the largest estimate is often the worst."""
        return self.speed_kmh and round(self.speed_kmh - 2 * (self.speed_sd_kmh or 0), 1)


COLUMNS = tuple(field.name for field in fields(ShotRow))
BOUNCE_COLUMNS = tuple(column for column in COLUMNS if column.startswith("bounce_"))
_PARSERS: dict[str, Any] = {field.name: (*get_args(field.type), field.type)[0] for field in fields(ShotRow)}


def flight_cells(flight: Flight | None) -> dict[str, Any]:
    """The cells of shots.csv that a fitted ball flight gives: speed, contact point and net clearance."""
    if flight is None:
        return {}
    metres = dict(zip(("hit_x_m", "hit_y_m", "hit_z_m"), flight.hit.tolist(), strict=True))
    if not math.isnan(flight.net_clearance):
        metres["net_clearance_m"] = flight.net_clearance
    cells = {"speed_kmh": round(KMH * flight.speed, 1), "speed_sd_kmh": round(KMH * flight.speed_sd, 1)}
    return cells | {column: round(value, 3) for column, value in metres.items()}


def landing_cells(landing: Landing | None, frame: int | None) -> dict[str, Any]:
    """The cells of shots.csv that tell where and when the ball bounced; all None for no landing."""
    values = (
        [round(float(value), 3) for value in (landing.time, *landing.place, *landing.sd)] if landing else [None] * 5
    )
    return dict(zip(BOUNCE_COLUMNS, [frame, *values], strict=True))


def write_shots(shots: Iterable[ShotRow], path: Path) -> None:
    write_table(path, COLUMNS, map(vars, shots))


def read_shots(path: Path) -> list[ShotRow]:
    """Read a clip's shots from the shots.csv that the workflow wrote."""
    return [ShotRow(**_parse(row)) for row in read_written_table(path)]


def _parse(row: dict[str, str]) -> dict[str, Any]:
    return {column: _PARSERS[column](row[column]) for column in COLUMNS if row[column]}


class Position(NamedTuple):
    """A player's place on the court at one time, as a row of positions.csv."""

    time: float
    player: str
    x: float
    y: float


def read_positions(path: Path) -> list[Position]:
    rows = read_written_table(path)
    return [Position(float(row["time"]), row["player"], float(row["x_m"]), float(row["y_m"])) for row in rows]
