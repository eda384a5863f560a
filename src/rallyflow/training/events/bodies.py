"""The players as a simulated pose estimator reports them, with its misses, its jitter and its wrong people."""

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.rally import PLAYERS
from rallyflow.training.events.detections import project
from rallyflow.training.events.noise import smooth_noise
from rallyflow.training.events.play import Play

WRONG_PERSON_SHARE = 0.06
"""Of the players, in whose place a bystander is followed."""
FEINT_RATE = 0.25
"""Quick movements of a wrist each second that are no stroke."""


def heads_and_feet(rng: np.random.Generator, play: Play, camera: Camera, times: np.ndarray) -> np.ndarray:
    """(frames, 2 players, 2, 2) picture widths: the top and the bottom of each box. NaN where it is missed."""
    boxes = []
    for player in range(len(PLAYERS)):
        place = play.players[:, player]
        if rng.random() < WRONG_PERSON_SHARE:
            place = rng.uniform((-8, -14), (8, 17)) + np.outer(smooth_noise(rng, times, 3), rng.normal(size=2))
        height = rng.uniform(1.4, 2.1) * np.exp(rng.uniform(0.03, 0.12) * smooth_noise(rng, times, 0.35))
        ends = np.stack([np.column_stack([place, z]) for z in (height, 0.06 * smooth_noise(rng, times, 0.3))], axis=1)
        ends += rng.uniform(0, 0.06) * rng.normal(size=ends.shape)
        is_missed = smooth_noise(rng, times, rng.uniform(0.2, 3)) > rng.uniform(-0.8, 6)
        boxes.append(np.where(is_missed[:, None, None], np.nan, project(camera, ends)))
    return np.stack(boxes, axis=1)


def swings(rng: np.random.Generator, play: Play, times: np.ndarray) -> np.ndarray:
    """(frames, 2) box heights a second. A stroke's peak is often early, late, or no higher than the jitter."""
    speeds = []
    for player in PLAYERS:
        strokes = [time for time, kind in play.contacts if kind == f"{player} hit"]
        feints = rng.uniform(times[0], times[-1], rng.poisson(FEINT_RATE * np.ptp(times)))
        peaks = np.concatenate([rng.normal(np.add(strokes, 0.02), rng.uniform(0.04, 0.13)), feints])
        sizes = rng.uniform(0.8, 3) * rng.uniform(0, 1, len(peaks)) * np.where(np.isin(peaks, feints), 0.7, 1)
        speed = np.exp(-0.5 * ((times[:, None] - peaks) / rng.uniform(0.06, 0.28, len(peaks))) ** 2) @ sizes
        speed += rng.uniform(0.3, 1.1) * np.exp(0.35 * smooth_noise(rng, times, 0.8))
        speed *= np.exp(rng.uniform(0.2, 0.45) * smooth_noise(rng, times, 0.08))
        is_unreadable = smooth_noise(rng, times, rng.uniform(0.15, 1)) > rng.uniform(-0.7, 2.5)
        speeds.append(np.where(is_unreadable, np.nan, speed))
    return np.column_stack(speeds)
