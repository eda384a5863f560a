"""Fitted flights against the truth, for simulated shots and four typed corners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.cells import each_of
from benchmarks.events.clips import only_in
from benchmarks.registry import Folders, Rows, table
from benchmarks.viewpoints import CAMERAS, SIZE
from rallyflow.court.calibration import CORNERS, camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus, decoder
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.shots import TrueShot, observe, play_shots

FPS = 30
NOISE_PX = 1.5
"""The standard deviation of the ball's detections, in pixels on each axis."""
SEEDS = range(1000, 1030)
"""The seeds, each of one rally and four lone shots. The fit was developed on those under 100."""
SAME_HIT_FRAMES = 4
"""Frames from a true hit within which a flight must start to be that shot's."""


class Case(NamedTuple):
    """What makes simulated shots harder than a rally with true events and exact corners."""

    detects_events: bool = False
    corner_noise_px: float = 0.0
    hidden_s: float = 0.0
    """Seconds on each side of a bounce for which the ball is not seen."""
    is_lone: bool = False
    """Whether each shot has none before it and none after it."""


CASES = {
    "rallies, true events": Case(),
    "events by `rallyarb_plus`": Case(detects_events=True),
    "corners off by 1.5 px": Case(corner_noise_px=1.5),
    "ball hidden for 0.4 s at each bounce": Case(hidden_s=0.2),
    "lone strokes": Case(is_lone=True),
}


@table(cpu_minutes=1)
def simulated(folders: Folders) -> Rows:
    """Speeds and landings of simulated shots, from three heights."""
    yield (
        "case",
        "median speed error, %",
        "median landing error, m",
        "speeds, landings within two standard errors, %",
        "shots with a flight, %",
    )
    played = {seed: shots_of(seed) for seed in SEEDS}
    for name, case in CASES.items():
        rows = [
            {"view": view} | errors
            for seed, (rally, lone) in played.items()
            for view, camera in CAMERAS.items()
            for errors in fit_errors(lone if case.is_lone else rally, camera, case, seed)
        ]
        views = pd.DataFrame(rows).groupby("view", sort=False)
        medians, shares = views.median(), 100 * views.mean()
        covered = f"{shares.speed_covered.min():.0f}, {shares.landing_covered.min():.0f}"
        yield (
            name,
            each_of(100 * medians.speed, ".1f"),
            each_of(medians.landing, ".2f"),
            covered,
            f"{shares.fitted.min():.0f}",
        )


def shots_of(seed: int) -> tuple[list[TrueShot], list[TrueShot]]:
    """A rally of six shots, and four lone shots."""
    rng = np.random.default_rng(seed)
    endings = ["in", "in", "in", "volleyed" if seed % 4 == 0 else "in", "in", ("in", "out", "net")[seed % 3]]
    rally = play_shots(rng, endings, side=(-1) ** seed)
    return rally, [play_shots(rng, ["in"], 0.5 + 8 * n, serve=False, side=(-1) ** n)[0] for n in range(4)]


def fit_errors(shots: list[TrueShot], camera: Camera, case: Case, seed: int) -> Iterator[dict[str, float]]:
    """Each shot's relative error of speed, its landing's in metres, and whether two standard errors cover them."""
    rng = np.random.default_rng(seed)
    track, events = observe(shots, camera, FPS, NOISE_PX, rng)
    if case.hidden_s:
        bounces = np.array([shot.bounce_time for shot in shots if shot.bounce_time])
        track = only_in(track, (np.abs(track.time[:, None] - bounces) > case.hidden_s).all(axis=1))
    if case.detects_events:
        events = decoder.decode(track, None, RallyArbPlus())
    corners = camera.project(CORNERS) + rng.normal(0, case.corner_noise_px, (4, 2))
    cameras = CourtCameras.fixed(camera_from_corners(corners, *SIZE), len(track), *SIZE)
    flights = fit_flights(events, track, cameras, None, CourtSettings()).by_frame
    for shot in shots:
        flight = next((flights[frame] for frame in flights if abs(frame - shot.time * FPS) <= SAME_HIT_FRAMES), None)
        errors = {"fitted": float(flight is not None)}
        if flight:
            miss = abs(flight.speed - shot.speed)
            errors |= {"speed": miss / shot.speed, "speed_covered": float(miss < 2 * flight.speed_sd)}
        if flight and flight.landing and shot.landing is not None:
            misses = np.abs(flight.landing.place - shot.landing)
            errors |= {"landing": np.hypot(*misses), "landing_covered": np.mean(misses < 2 * flight.landing.sd)}
        yield errors
