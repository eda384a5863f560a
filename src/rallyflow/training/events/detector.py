"""A ball detector's answers, faults and all. A point is a complex number x + iy, in picture widths."""

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.training.events.play import FAR_HIT, Play

NOTHING = complex(np.nan, np.nan)


def image(camera: Camera, points: np.ndarray) -> np.ndarray:
    return camera.project(points) @ (1, 1j) / camera.width


def drift(rng: np.random.Generator, times: np.ndarray, seconds: float) -> np.ndarray:
    """Smooth noise of about unit size that changes its mind every `seconds`."""
    whole, part = np.divmod((times - times.min()) / seconds + rng.random(), 1)
    knots, index = rng.normal(size=int(whole.max()) + 2), whole.astype(int)
    return knots[index] + (knots[index + 1] - knots[index]) * part**2 * (3 - 2 * part)


def found(rng: np.random.Generator, play: Play, camera: Camera, times: np.ndarray, trouble: float) -> np.ndarray:
    """(frames,) whether the ball is detected. Misses come in runs, and mostly where the contacts are.

    `trouble` runs from 0, a person's labels, to 1, a detector that finds about half of the balls.
    """
    uniform = rng.uniform
    ball = image(camera, play.ball)
    doubt = uniform(0.3, 0.8) * rng.normal(size=len(times))
    doubt += uniform(0.4, 1) * drift(rng, times, 0.1) + uniform(0.3, 1.1) * drift(rng, times, uniform(0.3, 0.9))
    for side in (0, 1):
        chest = np.column_stack([play.players[:, side], np.full(len(times), 1.0)])
        apart = (ball - image(camera, chest)) * camera.width / camera.pixels_per_metre(chest)
        doubt += uniform(0, 2) * np.nan_to_num(np.exp(-((apart.real / 1.1) ** 2) - (apart.imag / 1.3) ** 2))
        if side == 0:
            behind = (abs(apart.real) < 0.28) & (abs(apart.imag + 0.05) < 0.8) & (play.ball[:, 1] > chest[:, 1])
            doubt += 4 * behind
    for time in play.contact_times[play.contact_kinds <= FAR_HIT]:
        doubt += uniform(0, 2.2) * np.exp(-(((times - time - uniform(0, 0.08)) / uniform(0.04, 0.18)) ** 2))
    doubt += uniform(0, 1.8) * np.clip((play.ball[:, 1] - uniform(0, 8)) / 6, 0, 1)
    doubt += uniform(0, 1.5) * (play.ball[:, 2] > uniform(2.5, 5)) + uniform(0, 1.5) * (play.phase < 2)
    return doubt < 4.6 - 4.2 * trouble**0.6


def decoys(rng: np.random.Generator, play: Play, camera: Camera, times: np.ndarray, trouble: float) -> np.ndarray:
    """(frames, decoys): rackets, heads and shoes, things that lie or wander, the next court's ball, and flashes."""
    uniform, aspect = rng.uniform, camera.height / camera.width
    paths = []
    for side in (1, 1, 0):
        limb = np.column_stack([0.45 * drift(rng, times, uniform(0.15, 0.6)) for _ in range(2)])
        body = np.column_stack([play.players[:, side] + limb * (1, 0), uniform(0.3, 2) + limb[:, 1]])
        paths.append(image(camera, body))
    for wander in (0, 0, uniform(0, 0.06)):
        on_court = image(camera, rng.uniform((-8, -6, 0), (8, 20, 2.5)))
        spot = on_court if rng.random() < 0.5 else complex(uniform(), uniform(0, aspect))
        paths.append(spot + wander * (drift(rng, times, 0.8) + 0.5j * drift(rng, times, 0.8)))
    aside = (rng.choice([-1, 1]) * uniform(11, 17), 0, 0) if rng.random() < 0.6 else (uniform(-9, 9), 37, 0)
    paths.append(image(camera, np.roll(play.ball, rng.integers(len(times)), axis=0) + aside))
    shown = [
        drift(rng, times, uniform(0.15, 0.7)) + 0.4 * rng.normal(size=len(times))
        > uniform(0.2, 2.2) + 1.2 * (1 - trouble)
        for _ in paths
    ]
    scatter = rng.normal(size=len(times)) + 1j * rng.normal(size=len(times))
    paths.append(np.where(rng.random(len(times)) < 0.5, paths[0], image(camera, play.ball)) + 0.04 * scatter)
    shown.append(rng.random(len(times)) < uniform(0, 0.07) * trouble)
    return np.where(shown, paths, NOTHING).T
