"""Decoded points against the recorded ones."""

from collections.abc import Sequence

import pandas as pd
from points_replay import PlayedPoint

from rallyflow.match.points import Point
from rallyflow.match.score import Score


def compare(truth: Sequence[PlayedPoint], found: Sequence[Point]) -> pd.DataFrame:
    """A row for each recorded point and for each invented one. A found point is the recorded one in which it ends."""
    rows, unused = [], list(found)
    for played in truth:
        recorded = played.recorded
        point = next((point for point in unused if played.hits[0] - 1 <= point.end <= played.end + 3), None)
        row = {"time": played.hits[0], "recorded": True, "found": point is not None}
        if point:
            unused.remove(point)
            row |= {
                "confidence": point.confidence,
                "winner": point.winner_end == recorded.winner_end,
                "game": (point.set, point.game) == (1 + recorded.set - truth[0].recorded.set, recorded.game),
                "score": point.score == Score(points=recorded.score, target=7 * (recorded.game == 13)).call,
                "shots": point.shots == len(played.hits),
                "serves": point.serves == len(recorded.serves),
            }
        rows.append(row)
    rows += [
        {"time": point.start, "recorded": False, "found": True, "confidence": point.confidence} for point in unused
    ]
    columns = ["winner", "game", "score", "shots", "serves"]
    table = pd.DataFrame(rows).reindex(columns=["time", "recorded", "found", "confidence", *columns])
    return table.assign(**{column: table[column].eq(True) for column in columns})


def summarise(table: pd.DataFrame) -> pd.Series:
    """Percentages of the recorded points, and of the wrong winners those among the least sure tenth."""
    recorded, found = table[table["recorded"]], table[table["recorded"] & table["found"]]
    is_unsure = found["confidence"].rank(method="first") <= len(found) / 10
    shares = {column: recorded[column].mean() for column in ("found", "winner", "game", "score", "shots", "serves")}
    shares |= {"invented": (~table["recorded"]).sum() / len(recorded), "flagged": is_unsure[~found["winner"]].mean()}
    return pd.Series({"points": len(recorded)} | {name: round(100 * share, 1) for name, share in shares.items()})
