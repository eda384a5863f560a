"""Shots in real videos: serve speeds, strokes, and the bounces under a camera that sags."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.cells import share
from benchmarks.footage import Footage, footage
from benchmarks.registry import Folders, Rows, table
from rallyflow.court.settings import CourtSettings
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.files import read_json
from rallyflow.shots.files import ShotRow
from rallyflow.video.writer import write_video

SAG_PIXELS = 40
"""Pixels by which the picture sinks from a video's start to its end."""
SAGGING = ("tracknet/video/game9_Clip2/video.mp4", "footage/court_amateur_clay.mp4")
"""The videos that are made to sag."""
SAME_EVENT_S = 0.15
"""Seconds within which two hits, or two bounces, are the same one."""


@table(cpu_minutes=3)
def real(folders: Folders) -> Rows:
    """Serves against the radar, strokes against labels, and a camera that sags."""
    yield "real videos", ""
    errors = np.array(list(_serve_errors(folders.data)))
    sizes = np.abs(errors)
    yield (
        f"{len(errors)} serves against the radar",
        f"median error {np.median(sizes):.1%}, worst {sizes.max():.0%}; {np.sum(errors > 0)} too fast",
    )
    yield "strokes at court level, model-labelled", f"{share(_are_strokes_right(folders.data))} found and named"
    moves = [move for name in SAGGING for move in _moves(footage(folders.data / name), folders.work / "sagging.mp4")]
    yield (
        f"{len(moves)} bounces, when the camera sags by {SAG_PIXELS} px",
        f"move by a median of {np.median(moves):.2f} m, at most {max(moves):.2f}",
    )


def _shots_at(time: float, shots: Iterable[ShotRow]) -> list[ShotRow]:
    return [shot for shot in shots if abs(shot.time - time) < SAME_EVENT_S]


def _serve_errors(data: Path) -> Iterator[float]:
    """The share by which each serve is faster than the radar says. One with no speed is infinitely slow."""
    for radar in pd.read_csv(data / "flight/serve_speeds.tsv", sep="\t").itertuples():
        shots = _shots_at(radar.time, footage(data / radar.video).match.shots)
        yield next((shot.speed_kmh / radar.speed_kmh - 1 for shot in shots if shot.speed_kmh), -np.inf)


def _are_strokes_right(data: Path) -> Iterator[bool]:
    """For each labelled stroke in play and in the picture, whether its hit is found and named rightly."""
    for path in sorted(data.glob("court_level/*.json")):
        clip = footage(data / "footage" / f"{path.stem}.mp4")
        for label in (label for label in read_json(path)["events"] if label["stroke"] and not label["tag"]):
            shots = _shots_at(clip.timeline.time[label["frame"]], clip.match.shots)
            yield bool(shots) and label["stroke"] in (shots[0].stroke, shots[0].wing)


def _moves(steady: Footage, path: Path) -> np.ndarray:
    """Metres by which each bounce moves when the picture sinks and tilts through a video, and all is found anew."""
    lens, frames = steady.cameras.at(0).matrix, steady.video.frames()
    turn_per_s = np.array([1, 0, 0.1]) * SAG_PIXELS / lens[1, 1] / steady.timeline.time[-1]

    def sagged() -> Iterator[tuple[float, np.ndarray]]:
        for frame in frames:
            warp = lens @ cv2.Rodrigues(turn_per_s * frame.time)[0] @ np.linalg.inv(lens)
            yield frame.time, cv2.warpPerspective(frame.rgb(), warp, frame.size, borderMode=cv2.BORDER_REPLICATE)

    write_video(path, sagged(), steady.video.fps, quality=16)
    before, after = _bounces(steady), _bounces(Footage(path))
    earlier, later = np.nonzero(np.abs(before[:, :1] - after[:, 0]) < SAME_EVENT_S)
    return np.linalg.norm(before[earlier, 1:] - after[later, 1:], axis=1)


def _bounces(clip: Footage) -> np.ndarray:
    """(bounces, 3) the time in seconds, and the place on the court in metres, of each fitted landing."""
    flights = fit_flights(clip.events, clip.track, clip.cameras, None, CourtSettings()).by_frame.values()
    return np.array([(flight.landing.time, *flight.landing.place) for flight in flights if flight.landing])
