"""Training data for the spotter's heads: the ball positions that its encoder would give in simulated rallies.

From these a head learns with no pixels. Each fault's strength is drawn anew for each window.
"""

import numpy as np
from scipy.special import expit

from rallyflow.events.systems.spotter.dataset import BACKGROUND_TAGS, frame_targets
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.rally import Rally, simulate_rally
from rallyflow.synthetic.viewpoints import random_camera

FRAMES = 64
"""Frames in one training window of the spotter's head: enough for a stroke and the contacts on both sides of it."""
PICTURE_SIZES = ((512, 288),) * 8 + ((384, 288), (288, 288))
"""The widths and heights in pixels from which a simulated picture's size is drawn, most often 16:9."""


def random_rally(rng: np.random.Generator) -> Rally:
    return simulate_rally(
        rng,
        int(rng.integers(2, 12)),
        server=rng.choice(["near", "far"]),
        ending=rng.choice(["winner", "net", "out"]),
        dribbles=int(rng.integers(3)),
        pace=rng.uniform(14, 29),
        variety=rng.random(),
    )


def simulate_window(rally: Rally, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(FRAMES, 3) the ball's position as the spotter's encoder might give it in a rally, and the frames' targets."""
    camera = random_camera(rng, *PICTURE_SIZES[rng.integers(len(PICTURE_SIZES))])
    times = rng.uniform(-1, rally.duration - 2) + np.arange(FRAMES) / rng.uniform(22, 32)
    ball = camera.project(rally.ball(times))
    is_on_ball = camera.sees(ball) & (times > 0) & ~_is_missed(rally, times, rng)
    noise = rng.standard_t(4, ball.shape) * rng.uniform(0.15, 0.8)
    pixels = np.where(is_on_ball[:, None], ball + noise, _distractors(rally, times, camera, rng))
    centred = (pixels - (camera.width / 2, camera.height / 2)) / camera.height
    on_ball_logits = rng.normal(rng.uniform(1, 5), 2.2, FRAMES)
    off_ball_logits = rng.normal(rng.uniform(-3, -0.8), 1.1, FRAMES)
    attention = expit(np.where(is_on_ball, on_ball_logits, off_ball_logits))
    events = [
        (contact.time, contact.label)
        for contact in rally.contacts
        if contact.tag not in BACKGROUND_TAGS and camera.sees(camera.project(contact.position))
    ]
    return np.column_stack([centred, attention]).astype(np.float32), frame_targets(times, events)


def _is_missed(rally: Rally, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(FRAMES,) whether the spotter's simulated attention misses the ball: briefly, for long, or behind a player."""
    faults = rng.random()
    is_missed = rng.random(FRAMES) < 0.2 * faults**2
    for start in rng.integers(FRAMES, size=rng.poisson(2.5 * faults)):
        is_missed[start : start + rng.geometric(0.25)] = True
    for contact in rally.contacts:
        if contact.label == "H" and rng.random() < 0.3 + 0.6 * faults:
            before, after = rng.exponential((0.09, 0.05))
            is_missed |= (times > contact.time - before) & (times < contact.time + after)
    return is_missed


def _distractors(rally: Rally, times: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """(FRAMES, 2) pixels at which the simulated attention lies while off the ball: on a player, or anywhere."""
    run = np.cumsum(rng.random(FRAMES) < 0.6)
    max_runs = FRAMES + 1
    ground = rally.players(times)[np.arange(FRAMES), rng.integers(2, size=max_runs)[run]]
    limb = rng.uniform((-0.9, -0.3, 0), (0.9, 0.3, 2), (max_runs, 3))[run]
    on_player = camera.project(np.column_stack([ground, np.zeros(FRAMES)]) + limb)
    is_on_player = camera.sees(on_player) & (rng.random(max_runs) < rng.uniform(0.3, 1))[run]
    anywhere = rng.uniform(0, (camera.width, camera.height), (max_runs, 2))[run]
    return np.where(is_on_player[:, None], on_player, anywhere) + rng.normal(0, 1.5, (FRAMES, 2))
