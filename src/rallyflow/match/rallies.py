"""The rallies that were played, and their rows of shots.csv."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.match.courses import USUAL_REPLY_S, Course, Ending, Run
from rallyflow.match.evidence import INFERRED, Stroke
from rallyflow.match.points import ENDS, Match
from rallyflow.shots import words
from rallyflow.shots.calls import BOXES, call_landing, margins
from rallyflow.shots.files import ShotRow, landing_cells
from rallyflow.shots.strokes import name_kinds
from rallyflow.tennis import SERVICE_LINE

ROLES = {1: "return", 2: "serve +1", 3: "return +1"}
"""A shot's role in a rally, by the number of strokes since the serve."""
OUTCOMES: dict[Ending, str] = {"winner": "in", "net": "net", "out": "out", "let": "let"}
LIKELY = 0.15
"""The odds from which a detected hit counts in a practice rally: a detector's confidence of about a half."""
VOLLEY_DEPTH = 10.0
"""Metres from the net beyond which an apparent volley is taken for a groundstroke whose bounce was missed."""


@dataclass(frozen=True)
class Rally:
    """The consecutive strokes of one tennis rally."""

    strokes: Sequence[Stroke]
    """A rally's strokes, each with the end of the court that the order of play gives it."""
    point: int | None = None
    ending: Ending | None = None
    """How a rally ended: a winner, net, out, a let or unfinished. None where no line counts, as in practice."""
    serve: str | None = None
    """`first serve` or `second serve`, for a rally that begins with a serve."""
    box: str | None = None

    @classmethod
    def of(cls, run: Run, course: Course, point: int, serve: str, box: int) -> "Rally":
        strokes = [run.strokes[index] for index in course.strokes]
        sides = (course.side * (-1) ** index for index in range(len(strokes)))
        strokes = [each if each.side else replace(each, side=side) for each, side in zip(strokes, sides, strict=True)]
        return cls(strokes, point, course.ending, *((serve, BOXES[box]) if course.is_served else ()))


def practised(run: Run) -> Rally:
    """The rally in a run of practice strokes, without the stroke that feeds the ball."""
    strokes = [stroke for stroke in run.strokes if stroke.odds > LIKELY]
    if strokes and strokes[0].row.source != ANNOTATIONS and strokes[0].time - strokes[0].view[0] > USUAL_REPLY_S:
        strokes = strokes[1:]
    return Rally(strokes if any(stroke.row.source != INFERRED for stroke in strokes) else [])


def shot_rows(rallies: Sequence[Rally], match: Match) -> list[ShotRow]:
    """A row of shots.csv for each stroke of these rallies. `match` gives the names and the lines."""
    shots = [(number, rally, index) for number, rally in enumerate(rallies, 1) for index in range(len(rally.strokes))]
    strokes = [rally.strokes[index] for _, rally, index in shots]
    players = [
        each.row.player or (match.name(each.time, each.side, each.partner) if each.side else None) for each in strokes
    ]
    kinds = _kinds(
        strokes,
        players,
        [(index == 0 and rally.ending is None) or (index == 0 and bool(rally.serve)) for _, rally, index in shots],
    )
    rows = []
    for (number, rally, index), stroke, player, kind in zip(shots, strokes, players, kinds, strict=True):
        name = _stroke(rally, index, kind)
        wing = stroke.row.wing or (kind if kind != "overhead" and name not in ("serve", "smash") else None)
        cells: dict[str, Any] = {
            "point": rally.point,
            "rally": number,
            "shot": index + 1,
            "player": player,
            "end": ENDS.get(stroke.side),
        }
        cells |= {
            "stroke": name,
            "wing": wing,
            "role": (ROLES.get(index, "rally") if index else rally.serve) if rally.serve else None,
        }
        if stroke.lift and name != "serve":
            cells["spin"] = words.spin(*stroke.lift)
        if index and index == len(rally.strokes) - 1 and rally.ending in ("net", "out"):
            cells["error"] = "forced" if _is_forced(rally) else "unforced"
        rows.append(ShotRow(**vars(stroke.row) | cells | _landing(rally, index, name == "serve", match.lines)))
    return rows


def _is_forced(rally: Rally) -> bool:
    """Whether the error that ends a rally was forced, by the time that the player had and the distance to run."""
    *earlier, shot, error = rally.strokes
    if rally.serve and not earlier:
        return rally.serve == "first serve" or words.is_forced(error.time - shot.time, 0.0)
    stood, hit = earlier[-1].row.hit_x_m if earlier else None, error.row.hit_x_m
    return words.is_forced(error.time - shot.time, 0.0 if stood is None or hit is None else abs(hit - stood))


def _kinds(strokes: Sequence[Stroke], players: Sequence[str | None], opens: Sequence[bool]) -> list[str | None]:
    """Each stroke's kind from the hitter's poses: forehand, backhand or overhead. All their swings tell their hand."""
    kinds: list[str | None] = [None] * len(strokes)
    for player in dict.fromkeys(players):
        if own := [index for index, stroke in enumerate(strokes) if players[index] == player and stroke.swing]:
            swings, wings = zip(*((strokes[index].swing, strokes[index].row.wing) for index in own), strict=True)
            named = name_kinds(np.array(swings), [opens[index] for index in own], wings)
            for index, kind in zip(own, named, strict=True):
                kinds[index] = kind
    return kinds


def _stroke(rally: Rally, index: int, kind: str | None) -> str | None:
    stroke = rally.strokes[index]
    depth = abs(stroke.row.hit_y_m) if stroke.row.hit_y_m is not None else None
    if stroke.row.stroke:
        return stroke.row.stroke
    if index == 0 and (rally.serve or (rally.ending is None and stroke.serve > 0.5)):
        return "serve"
    if kind == "overhead":
        return "serve" if index == 0 and rally.ending is None and (depth is None or depth > SERVICE_LINE) else "smash"
    if (
        index
        and rally.strokes[index - 1].fate.is_volleyed
        and (depth or 0) < VOLLEY_DEPTH
        and not (rally.serve and index == 1)
    ):
        return "smash" if kind is None and (stroke.row.hit_z_m or 0) > 2.4 else "volley"
    return kind


def _landing(rally: Rally, index: int, is_serve: bool, lines: str) -> dict[str, Any]:
    """The cells of shots.csv that depend on where a shot lands: its call, margin, direction and depth."""
    stroke = rally.strokes[index]
    row, fate, is_last = stroke.row, stroke.fate, index == len(rally.strokes) - 1
    x, y = row.bounce_x_m, row.bounce_y_m
    box = rally.box or BOXES[stroke.from_right < 0.5]
    target = box if is_serve else lines
    outcome = row.outcome or (None if not rally.ending else OUTCOMES.get(rally.ending) if is_last else "in")
    if not row.outcome and not is_last and fate.is_volleyed and not is_serve:
        outcome = "volleyed"
    elif outcome is None and fate.is_known and fate.net > 0.5:
        outcome = "net"
    if outcome == "net" or x is None or y is None or not stroke.side or y * stroke.side > 0:
        return {"outcome": outcome} | landing_cells(None, None)
    outcome = outcome or call_landing(x, y, (row.bounce_x_sd_m or 0, row.bounce_y_sd_m or 0), stroke.side, target)
    cells = {"outcome": outcome, "margin_m": round(min(margins(x, y, stroke.side, target)), 3)}
    if is_serve:
        return cells | {"direction": words.serve_direction(x, box, stroke.side)}
    return cells | {
        "depth": words.depth(y),
        "direction": None if row.hit_x_m is None else words.direction(row.hit_x_m, x),
    }


def unordered(strokes: Sequence[Stroke]) -> Iterator[Rally]:
    """The rallies of a clip with no court, split only at pauses and serves."""
    firsts = [
        index
        for index, stroke in enumerate(strokes)
        if not index or stroke.follows_pause or stroke.row.stroke == "serve"
    ]
    return (Rally(strokes[first:stop]) for first, stop in zip(firsts, [*firsts[1:], None], strict=False))
