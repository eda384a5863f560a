"""A simulated rally as the trunk's gaze would follow it, faults included, from which a head learns with no pixels."""

import numpy as np

from rallyflow.events.systems.spotter.losses import UNTAUGHT_TAGS, frame_targets
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.rally import Rally, simulate_rally
from rallyflow.synthetic.viewpoints import random_camera

FRAMES = 64
SIZES = ((512, 288),) * 8 + ((384, 288), (288, 288))
"""Of the pictures, in which all pixels here are measured."""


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


def gaze_window(rally: Rally, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(FRAMES, 3) of gaze through a random camera, and those frames' targets."""
    camera = random_camera(rng, *SIZES[rng.integers(len(SIZES))])
    times = rng.uniform(-1, rally.duration - 2) + np.arange(FRAMES) / rng.uniform(22, 32)
    ball = camera.project(rally.ball(times))
    followed = camera.sees(ball) & (times > 0) & ~_losses(rally, times, rng)
    noise = rng.standard_t(4, ball.shape) * rng.uniform(0.15, 0.8)
    place = np.where(followed[:, None], ball + noise, _strays(rally, times, camera, rng))
    logits = np.where(
        followed, rng.normal(rng.uniform(1, 5), 2.2, FRAMES), rng.normal(rng.uniform(-3, -0.8), 1.1, FRAMES)
    )
    centred = (place - (camera.width / 2, camera.height / 2)) / camera.height
    events = [
        (contact.time, contact.label)
        for contact in rally.contacts
        if contact.tag not in UNTAUGHT_TAGS and camera.sees(camera.project(contact.position))
    ]
    return np.column_stack([centred, 1 / (1 + np.exp(-logits))]).astype(np.float32), frame_targets(times, events)


def _losses(rally: Rally, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frames in which the gaze is off the ball: single ones, stretches, and those in which a player hides it."""
    trouble = rng.random()
    lost = rng.random(FRAMES) < 0.2 * trouble**2
    for start in rng.integers(FRAMES, size=rng.poisson(2.5 * trouble)):
        lost[start : start + rng.geometric(0.25)] = True
    for contact in rally.contacts:
        if contact.label == "H" and rng.random() < 0.3 + 0.6 * trouble:
            before, after = rng.exponential((0.09, 0.05))
            lost |= (times > contact.time - before) & (times < contact.time + after)
    return lost


def _strays(rally: Rally, times: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """Where else it rests: on a player's shoe or racket, or anywhere."""
    run = np.cumsum(rng.random(FRAMES) < 0.6)
    size = (camera.width, camera.height)
    ground = rally.players(times)[np.arange(FRAMES), rng.integers(2, size=FRAMES + 1)[run]]
    limb = rng.uniform((-0.9, -0.3, 0), (0.9, 0.3, 2), (FRAMES + 1, 3))[run]
    on_player = camera.project(np.column_stack([ground, np.zeros(FRAMES)]) + limb)
    chosen = camera.sees(on_player) & (rng.random(FRAMES + 1) < rng.uniform(0.3, 1))[run]
    anywhere = rng.uniform(0, size, (FRAMES + 1, 2))[run]
    return np.where(chosen[:, None], on_player, anywhere) + rng.normal(0, 1.5, (FRAMES, 2))
