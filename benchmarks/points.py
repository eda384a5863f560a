"""Every figure on points and the score. About 8 CPU-minutes."""

import argparse
import tempfile
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from points_hawkeye import RecordedPoint, match_names, read_match
from points_replay import CAMERAS, SIZE, Style, replay
from points_scoring import compare, summarise

from rallyflow import api
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.flight.fitting import fit_play
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence

TUNED_ON = (0, 2, 3, 5, 8)
"""Indices of the matches on which the decoder's constants were chosen."""
CONFIDENCES = (0, 0.6, 0.8, 0.9, 0.97, 1)


def sets(data: Path) -> None:
    """The first two sets of the other matches, each from every camera."""
    tables = []
    others = [name for index, name in enumerate(match_names(data)) if index not in TUNED_ON]
    for seed, (number, name, view) in enumerate(product((1, 2), others, CAMERAS), 1000):
        table = _replayed([point for point in read_match(data, name) if point.set == number], view, seed)
        tables.append(table.assign(view=view))
        print(name, number, view, summarise(table).to_dict(), flush=True)
    table = pd.concat(tables)
    print(table.groupby("view").apply(summarise).to_string())
    found = table[table["found"]]
    print(found.groupby(pd.cut(found["confidence"], CONFIDENCES))[["confidence", "winner"]].agg(["size", "mean"]))


def _replayed(points: list[RecordedPoint], view: str, seed: int) -> pd.DataFrame:
    played = replay(points, view, seed)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(played.track.xy, columns=["x", "y"]).to_csv(path := Path(folder, "ball.csv"), index_label="frame")
        found = api.find_points(
            path, court=played.corners, fps=played.track.fps, width=SIZE[0], height=SIZE[1], threads=1
        )
    return compare(played.points, list(found.points.itertuples()))


def videos(data: Path) -> None:
    """Each real point beside its label, and its serve beside the radar."""
    rows = []
    for label in pd.read_csv(data / "points/video/labels.tsv", sep="\t").itertuples():
        points, shots = api.find_points(data / "points/video" / label.file, threads=1)
        found = points[["shots", "ending", "winner_end"]].to_numpy().tolist()
        speed = next(iter(shots.loc[shots["stroke"] == "serve", "speed_kmh"]), np.nan)
        is_right = found == [[label.shots, label.ending, label.winner_end]]
        rows.append((label.server_end, is_right, 100 * (speed / label.radar_kmh - 1)))
        print(label.file, label.shots, label.ending, label.winner_end, found, label.radar_kmh, speed, flush=True)
    table = pd.DataFrame(rows, columns=["server_end", "right", "error"])
    print(
        f"{table['right'].sum()} of {len(table)} right. Median error of a serve: {table['error'].abs().median():.1f}%"
    )
    print(table.groupby("server_end")["error"].agg(["count", "mean"]).round(1))


def speed(data: Path) -> None:
    """The CPU time of the longest match, with a broadcast's pauses."""
    points = max((read_match(data, name) for name in match_names(data)), key=len)
    style = replace(Style.draw(np.random.default_rng(0)), fps=30, pause_s=26, second_serve_s=12, changeover_s=70)
    played, settings = replay(points, "3 m", 0, style), CourtSettings()
    track, clock = played.track, [time.process_time()]
    cameras = CourtCameras.fixed(camera_from_corners(played.corners, *SIZE), len(track), *SIZE)

    def lap(name: str) -> None:
        clock.append(time.process_time())
        print(f"{name}: {clock[-1] - clock[-2]:.2f} CPU-s", flush=True)

    print(f"{track.time[-1] / 3600:.1f} hours, {len(played.points)} points")
    events = SYSTEMS["rallyarb_plus"]().detect(Clip(track=track, poses=None, cameras=cameras, onsets=None, threads=1))
    lap("events")
    flights = fit_play(play := choose_events("system", events), track, cameras, None, settings)
    lap("flights")
    match = decode_match(evidence := gather_evidence(play, track, cameras, None, flights, settings))
    lap("the match")
    corrected = api.Events(track.fps, (), (), (api.PointNote(match.points[100].end, "far"),))
    decode_match(evidence, corrected, lines=match.lines, scoring=match.scoring)
    lap("after a correction")
    print(summarise(compare(played.points, match.points)).to_dict())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sets, videos, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", api.RallyflowWarning)
    for name in options.only:
        print(f"\n{name}", flush=True)
        parts[name](options.data)
