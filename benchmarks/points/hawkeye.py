"""Hawk-Eye's matches as points with their recorded score, and each serve's contacts in our court coordinates."""

import csv
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.tennis import BALL_RADIUS, SERVICE_LINE, net_height

AT_THE_NET = 1.0
"""Metres from the net within which a low hit is the net cord's, which Hawk-Eye lists as a stroke."""
ARENA = (12, 22, 20)
"""Metres in x, y and z beyond which a place is a fault of the file."""


class Contact(NamedTuple):
    """A place where the ball touches a racket, the ground or the net."""

    kind: str
    """The kind of contact: `hit`, `bounce` or `net`."""
    place: np.ndarray
    over: float | None = None
    """Metres above the ground at which the ball crossed the net on its way to this contact."""
    apex: float | None = None
    """Metres to which the ball rose on its way to this contact."""


@dataclass(frozen=True)
class RecordedPoint:
    """A point as Hawk-Eye recorded it, with the contacts of each serve and of its rally."""

    set: int
    game: int
    score: tuple[int, int]
    """The points won in the game before this one, the server's first."""
    server: str
    winner: str
    server_side: int
    """The server's side: 1 at the far end and -1 at the near one."""
    is_deuce_court: bool
    serves: list[list[Contact]]

    @property
    def winner_end(self) -> str:
        return "far" if (self.server_side > 0) == (self.winner == self.server) else "near"


def match_names(data: Path) -> list[str]:
    """The names of the recorded matches, sorted."""
    return sorted(path.name.removesuffix("_pbp.csv") for path in (data / "points" / "hawkeye").glob("*_pbp.csv"))


def read_match(data: Path, name: str) -> list[RecordedPoint]:
    """A match's points in order. One whose serve was not tracked has no `serves`, and a `server_side` of 0."""
    rows, tracked = (_rows(data / "points" / "hawkeye" / f"{name}_{kind}.csv") for kind in ("pbp", "ball_trajectory"))
    contacts = {key: _contacts(list(group)) for key, group in groupby(tracked, lambda row: row["point_ID"])}
    points = []
    for _, group in groupby(rows, lambda row: row["point_ID"].rpartition("_")[0]):
        *_, last = served = list(group)
        serves = [contacts[row["point_ID"]] for row in served if contacts.get(row["point_ID"])]
        points.append(
            RecordedPoint(
                set=int(last["set_num"]),
                game=int(last["game_num"]),
                score=(int(last["server_score"]), int(last["returner_score"])),
                server=last["server_id"],
                winner=last["point_winner_id"],
                server_side=int(np.sign(serves[-1][0].place[1])) if serves else 0,
                is_deuce_court=last["court_side"] == "DeuceCourt",
                serves=serves,
            )
        )
    return points


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _contacts(rows: list[dict[str, str]]) -> list[Contact]:
    """One serve and its rally, less the strokes that are listed twice."""
    strikes = []
    for _, group in groupby(rows, lambda row: row["strike_index"]):
        marks = [(row["position"], np.array([-float(row["y"]), float(row["x"]), float(row["z"])])) for row in group]
        marks = [(kind, place) for kind, place in marks if (np.abs(place) < ARENA).all() and place[2] > -0.5]
        if not marks or marks[0][0] != "hit" or (len(marks) == 1 and marks[0][1][2] < 0.1):
            continue
        is_cord = bool(strikes) and abs(marks[0][1][1]) < AT_THE_NET and marks[0][1][2] < 1.15
        if is_cord:
            strikes[-1] = [strikes[-1][0], ("cord", marks[0][1] * (1, 0, 1)), *marks[1:]]
        elif strikes and strikes[-1][0][1][1] * marks[0][1][1] > 0:
            strikes[-1] = marks
        else:
            strikes.append(marks)
    contacts: list[Contact] = []
    over = apex = None
    for marks, following in zip(strikes, [*strikes[1:], None], strict=False):
        contacts.append(Contact("hit", np.maximum(marks[0][1], (-np.inf, -np.inf, 0.15)), over, apex))
        after, over, apex = _after_hit(marks, following[0][1] if following else None)
        contacts += after
    return contacts


def _after_hit(
    marks: list[tuple[str, np.ndarray]], reply: np.ndarray | None
) -> tuple[list[Contact], float | None, float | None]:
    """A stroke's contacts before the reply, and the `over` and `apex` of the ball's way to that."""
    first = dict(reversed(marks))
    hit, last, net = first["hit"], first.get("last"), first.get("cord", first.get("net"))
    side, landing = np.sign(hit[1]), first.get("bounce")
    if landing is None and last is not None and last[1] * side < -2:
        landing = last
    elif landing is None and reply is not None and abs(reply[1]) > 11 and reply[2] < 2:
        landing = hit + 0.8 * (reply - hit)
    if landing is None and reply is not None:
        return [], None if net is None else net[2], None
    if landing is not None:
        landing = np.append(landing[:2], BALL_RADIUS)
        if landing[1] * side > 2.5 and (net is None or net[2] < 0.3):
            return [Contact("bounce", landing, None, first.get("peak", hit)[2])], None, None
    if net is None:
        beside = next((place for place in (landing, last) if place is not None and abs(place[1]) < 2.5), -hit / 3)
        is_over = landing is not None and landing[1] * side < -2.5
        net = np.array([beside[0], 0, 1.5 if is_over else 0.6])
    flies_on = landing is not None and landing[1] * side < -SERVICE_LINE / 2
    is_clear = flies_on or (net[2] > net_height(net[0]) + BALL_RADIUS and "cord" not in first)
    if landing is None:
        landing = np.array([net[0], -side * 8 if is_clear else side * 0.5, BALL_RADIUS])
    kinds = [kind for kind, _ in marks]
    peaks = [place[2] for kind, place in marks[kinds.index("bounce") :] if kind == "peak"] if "bounce" in kinds else []
    if is_clear and landing[1] * side < 0:
        return [Contact("bounce", landing, max(net[2], net_height(net[0])))], None, next(iter(peaks), None)
    return [Contact("net", np.array([net[0], 0, np.clip(net[2], 0.1, 1.1)])), Contact("bounce", landing)], None, None
