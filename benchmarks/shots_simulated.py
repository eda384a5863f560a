"""Fitted flights against the truth: simulated shots at 1080p and 30 fps with 1.5 px of noise, given four corners."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from rallyflow.court.calibration import CORNERS, camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.geometry.camera import Camera
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.synthetic.shots import TrueShot, observe, play_shots

SIZE = (1920, 1080)
FPS = 30
NOISE = 1.5
CAMERAS = {
    "11 m": Camera.looking_at((0, -32, 11), (0, -2, 0), 1.25, *SIZE),
    "3 m": Camera.looking_at((0.4, -19, 3), (0, -3, 0.5), 0.55, *SIZE),
    "1.6 m": Camera.looking_at((-0.3, -18.3, 1.6), (0, -3, 0.9), 0.52, *SIZE),
}
CASES = {
    "rallies": "the events and the corners are exact",
    "decoded": "the events are those of rallyarb_plus",
    "mistyped": "each corner is off by 1.5 px",
    "hidden": "the ball is unseen for 0.2 s on either side of each bounce",
    "lone": "single strokes, with no shot before or after",
}
SEEDS = range(1000, 1030)
"""One rally and four lone shots each. The fit was developed on the seeds under 100."""
RALLY_SHOTS = 6
HIDDEN_S = 0.2
SAME_HIT_FRAMES = 4


def measure(shots: list[TrueShot], endings: list[str], camera: Camera, case: str, seed: int) -> list[dict]:
    rng = np.random.default_rng(seed)
    track, events = observe(shots, camera, FPS, NOISE, rng)
    if case == "hidden":
        bounces = np.array([shot.bounce_time for shot in shots if shot.bounce_time])
        is_seen = track.detected & (np.abs(track.time[:, None] - bounces) > HIDDEN_S).all(axis=1)
        track = replace(track, xy=np.where(is_seen[:, None], track.xy, np.nan), detected=is_seen)
    if case == "decoded":
        events = SYSTEMS["rallyarb_plus"]().detect(Clip(track=track, poses=None, cameras=None, onsets=None, threads=1))
    corners = camera.project(CORNERS) + rng.normal(0, NOISE * (case == "mistyped"), (4, 2))
    cameras = CourtCameras.fixed(camera_from_corners(corners, *SIZE), len(track), *SIZE)
    started = time.process_time()
    fitted = fit_flights(events, track, cameras, None, CourtSettings())
    cost = (time.process_time() - started) / len(shots)
    evidence = gather_evidence(choose_events("", events), track, cameras, None, fitted, CourtSettings())
    flights, outcomes = fitted.by_frame, {row.frame: row.outcome for row in decode_match(evidence).shots}
    rows = []
    for shot, ending in zip(shots, endings, strict=True):
        row = {"cpu_ms": 1000 * cost, "fitted": False}
        if frames := [frame for frame in flights if abs(frame - shot.time * FPS) <= SAME_HIT_FRAMES]:
            flight = flights[frames[0]]
            error = flight.speed - shot.speed
            said = outcomes.get(frames[0])
            row |= {"fitted": True, "speed": 100 * abs(error) / shot.speed, "bias": 100 * error / shot.speed}
            row |= {"speed_2sd": abs(error) < 2 * flight.speed_sd, "miscalled": said not in (ending, "too close", None)}
            row |= {
                "contact": np.linalg.norm(flight.hit - shot.hit),
                "net": abs(flight.net_clearance - shot.net_clearance),
            }
            if flight.landing and shot.landing is not None:
                errors = flight.landing.place - shot.landing
                row |= {"landing": np.hypot(*errors), "landing_2sd": np.mean(np.abs(errors) < 2 * flight.landing.sd)}
        rows.append(row)
    return rows


def main(seeds: range = SEEDS) -> None:
    rows = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        endings = ["in"] * (RALLY_SHOTS - 1) + [("in", "out", "net")[seed % 3]]
        endings[3] = "volleyed" if seed % 4 == 0 else "in"
        rally = play_shots(rng, endings, side=(-1) ** seed)
        lone = [play_shots(rng, ["in"], 0.5 + 8 * n, serve=False, side=(-1) ** n)[0] for n in range(4)]
        for case in CASES:
            played = (lone, ["in"] * len(lone)) if case == "lone" else (rally, endings)
            for name, camera in CAMERAS.items():
                rows += [{"case": case, "camera": name} | row for row in measure(*played, camera, case, seed)]
    table = pd.DataFrame(rows).set_index(["case", "camera"]).astype(float).groupby(["case", "camera"], sort=False)
    shares = table[["fitted", "speed_2sd", "landing_2sd", "miscalled", "cpu_ms"]].mean()
    medians = table[["speed", "bias", "landing", "contact", "net"]].median()
    print("Medians of the errors in % of the speed and in metres, then shares and means.")
    print(pd.concat([table.size().rename("shots"), medians, shares], axis=1).round(3).to_string())
    print(*(f"{case}: {CASES[case]}" for case in CASES), sep="\n")
