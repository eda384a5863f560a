"""Decoded points against replayed matches and a real broadcast, and what a long match costs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.cells import share
from benchmarks.points.hawkeye import match_names, read_match
from benchmarks.points.replay import PlayedPoint, replay
from benchmarks.points.style import Style
from benchmarks.registry import Folders, Rows, table
from benchmarks.timing import timed
from benchmarks.viewpoints import CAMERAS, SIZE
from rallyflow import api
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.flight.fitting import fit_play
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus, decoder
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.match.score import Score

TUNED_ON = (0, 2, 3, 5, 8)
"""The indices of the matches on which the decoder's constants were chosen."""
CONFIDENCE_EDGES = (0, 0.6, 0.8, 0.9, 0.97, 1)
"""The edges of the bins of a point's confidence."""
RIGHT = {"winner": "with the right winner", "game": "in the right game", "score": "with the right score before them"}
"""The page's words for each thing that can be right about a point."""


@table(cpu_minutes=5)
def replayed(folders: Folders) -> Rows:
    """Winners, games and scores of Hawk-Eye's sets, from three heights."""
    views = dict(list(_outcomes(folders).groupby("view", sort=False)))
    recorded = [points[points.is_recorded] for points in views.values()]
    yield f"% of {len(recorded[0])} points, from a height of", *views
    for column, words in RIGHT.items():
        yield words, *(f"{100 * points[column].mean():.1f}" for points in recorded)
    yield "invented", *(f"{100 * (~each.is_recorded).sum() / each.is_recorded.sum():.1f}" for each in views.values())
    found = [points.dropna(subset="confidence") for points in recorded]
    flagged = ((each.confidence.rank(method="first") <= len(each) / 10)[~each.winner].mean() for each in found)
    yield "of wrong winners, among the least sure tenth", *(f"{100 * each:.0f}" for each in flagged)


@table(cpu_minutes=5)
def confidence(folders: Folders) -> Rows:
    """How often the winner is right, by the point's confidence. It shares the work of points.replayed."""
    points = _outcomes(folders)
    bins = points.groupby(pd.cut(points.confidence, CONFIDENCE_EDGES))
    yield "mean `confidence`", *(f"{mean:.3f}" for mean in bins.confidence.mean())
    yield "right winner", *(f"{mean:.3f}" for mean in bins.winner.mean())


@table(cpu_minutes=2)
def broadcast(folders: Folders) -> Rows:
    """Real points against their labels, and their serves against the radar."""
    rows = []
    for label in pd.read_csv(folders.data / "points/video/labels.tsv", sep="\t").itertuples():
        points, shots = api.find_points(folders.data / "points/video" / label.file, threads=1)
        found = points[["shots", "ending", "winner_end"]].to_numpy().tolist()
        speed = next(iter(shots.loc[shots.stroke == "serve", "speed_kmh"]), np.nan)
        rows.append(
            (label.server_end, found == [[label.shots, label.ending, label.winner_end]], speed / label.radar_kmh - 1)
        )
    points = pd.DataFrame(rows, columns=["end", "is_right", "error"])
    yield (
        "right shots, ending and winner",
        "serves with a speed",
        "median error against the radar",
        "mean, from the near end",
    )
    near = points.error[points.end == "near"].mean()
    yield share(points.is_right), share(points.error.notna()), f"{points.error.abs().median():.1%}", f"{near:+.1%}"


@table(cpu_minutes=1.5)
def cost(folders: Folders) -> Rows:
    """The CPU time of the longest match, with a broadcast's pauses."""
    points = max((read_match(folders.data, name) for name in match_names(folders.data)), key=len)
    style = replace(Style.draw(np.random.default_rng(0)), fps=30, pause_s=26, second_serve_s=12, changeover_s=70)
    played, settings = replay(points, "3 m", 0, style), CourtSettings()
    track = played.track
    cameras = CourtCameras.fixed(camera_from_corners(played.corners, *SIZE), len(track), *SIZE)
    events = decoder.decode(track, None, RallyArbPlus(), cameras=cameras)
    seen = choose_events(RallyArbPlus.name, events), track, cameras, None
    flights, fitting = timed(fit_play, *seen, settings)
    evidence, gathering = timed(gather_evidence, *seen, flights, settings)
    match, decoding = timed(decode_match, evidence)
    corrected = api.Events(track.fps, (), (), (api.PointNote(match.points[100].end, "far"),))
    _, again = timed(decode_match, evidence, corrected, lines=match.lines, scoring=match.scoring)
    yield "CPU-s", "flights", "points", "after a correction"
    yield (
        f"a match of {track.time[-1] / 3600:.1f} hours",
        f"{fitting:.0f}",
        f"{gathering + decoding:.1f}",
        f"{again:.1f}",
    )


@cache
def _outcomes(folders: Folders) -> pd.DataFrame:
    """A row for each point of the first two sets of the matches that were not tuned on, from each camera."""
    rows, path = [], folders.work / "replay.csv"
    others = [name for index, name in enumerate(match_names(folders.data)) if index not in TUNED_ON]
    for seed, (number, name, view) in enumerate(product((1, 2), others, CAMERAS), 1000):
        played = replay([point for point in read_match(folders.data, name) if point.set == number], view, seed)
        pd.DataFrame(played.track.xy, columns=["x", "y"]).to_csv(path, index_label="frame")
        found = api.find_points(
            path, court=played.corners, fps=played.track.fps, width=SIZE[0], height=SIZE[1], threads=1
        )
        rows += [{"view": view} | row for row in _compare(played.points, list(found.points.itertuples()))]
    return pd.DataFrame(rows)


def _compare(truth: Sequence[PlayedPoint], found: Sequence[Any]) -> list[dict[str, Any]]:
    """A row for each recorded point and for each invented one. A found point is the recorded one in which it ends."""
    rows, unused, wrong = [], list(found), dict.fromkeys(RIGHT, False)
    for played in truth:
        recorded, row = played.recorded, {"is_recorded": True} | wrong
        if point := next((point for point in unused if played.hits[0] - 1 <= point.end <= played.end + 3), None):
            unused.remove(point)
            row |= {
                "confidence": point.confidence,
                "winner": point.winner_end == recorded.winner_end,
                "game": (point.set, point.game) == (1, recorded.game),
                "score": point.score == Score(points=recorded.score, target=7 * (recorded.game == 13)).call,
            }
        rows.append(row)
    return rows + [{"is_recorded": False, "confidence": point.confidence} | wrong for point in unused]
