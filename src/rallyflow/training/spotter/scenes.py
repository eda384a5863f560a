"""Small stretches of video with a ball painted in, from which the trunk learns where to look."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.pictures import Framing, read_pictures, with_motion
from rallyflow.events.systems.spotter.trunk import Trunk
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video

SIDE = 96
FRAMES = 10
MOST_FRAMES = 500
"""Of one video."""
GRID = 8
"""Pixels between the places at which a scene may be centred."""
NO_BALL = -1000.0
ERASED = 7
"""Pixels to each side of a real ball that are wiped."""
LUMA = np.array([0.3, 0.59, 0.11])
_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32) + 0.5


@dataclass(frozen=True)
class Background:
    images: np.ndarray
    activity: np.ndarray
    """(frames, rows, columns): where large things move. Those are players and pans, and seldom the real ball."""

    @classmethod
    def of(cls, images: list[np.ndarray]) -> "Background":
        moving = np.abs(with_motion(images)[..., 3].astype(np.int16) - 128) > 24
        small = [
            cv2.resize(m.astype(np.float32), None, fx=1 / GRID, fy=1 / GRID, interpolation=cv2.INTER_AREA)
            for m in moving
        ]
        return cls(np.stack(images), np.stack([cv2.blur(image, (5, 5)) for image in small]) + 0.001)


def filmed_background(path: Path) -> Background:
    video, design = open_video(path), Design()
    pictures = read_pictures(video, measure_timeline(video), Framing.of(video, design.frame_size, design.crop))
    return Background.of([picture.image for picture in islice(pictures, MOST_FRAMES)])


def generated_background(rng: np.random.Generator) -> Background:
    film = Film(simulate_rally(rng), random_camera(rng, 512, 288))
    return Background.of([image for _, image in film.frames(25, 2.0, 5.0)])


@torch.inference_mode()
def erase_ball(background: Background, trunk: Trunk) -> None:
    """Wipe what the trunk attends to in each frame. A real ball that is left in would be taught as no ball."""
    images = background.images.copy()
    count, height, width = images.shape[:3]
    for first in range(0, count, 50):
        sight, _ = trunk(torch.from_numpy(with_motion(images[max(first - 2, 0) : first + 52])))
        places = sight.gaze[min(first, 2) :][:50, :2].numpy() * min(width, height) + (width / 2, height / 2)
        for frame, (x, y) in enumerate(places.astype(int), first):
            box = np.s_[max(y - ERASED, 0) : y + ERASED + 1, max(x - ERASED, 0) : x + ERASED + 1]
            usual = np.median([image[box] for image in images[max(frame - 2, 0) : frame + 3]], axis=0)
            background.images[frame][box] = np.minimum(images[frame][box], usual)


def scene(background: Background, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """FRAMES pictures as the trunk takes them, and the ball's pixels in each."""
    images = _recolour(_cut(background, rng), rng)
    radius = 0.45 + rng.lognormal(-0.5, 0.75)
    path = _path(radius, rng)
    shown = rng.random(len(images)) < (0.93 if rng.random() < 0.8 else 0)
    _paint(images, path, shown, radius, rng)
    return with_motion(images)[1:-1], np.where(shown[:, None], path[1:], NO_BALL)[1:-1].astype(np.float32)


def _cut(background: Background, rng: np.random.Generator) -> np.ndarray:
    count, height, width = background.images.shape[:3]
    first = rng.integers(count - FRAMES - 1)
    activity = background.activity[first + FRAMES // 2]
    spot = np.searchsorted(np.cumsum(activity), rng.random() * activity.sum() * 0.999)
    centre = np.array(np.unravel_index(spot, activity.shape)) * GRID + rng.integers(-24, 25, 2)
    top, left = np.clip(centre - SIDE // 2, 0, (height - SIDE, width - SIDE))
    images = background.images[first : first + FRAMES + 2, top : top + SIDE, left : left + SIDE]
    return np.ascontiguousarray(images[:: rng.choice([-1, 1])])


def _recolour(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Other courts, kit and light, and the mirror image."""
    order = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else np.arange(3)]
    mixing = np.column_stack([order * rng.uniform(0.7, 1.2) * rng.uniform(0.9, 1.1, 3), np.full(3, rng.normal(0, 12))])
    strip = cv2.transform(images.reshape(-1, SIDE, 3), mixing)
    return (cv2.flip(strip, 1) if rng.random() < 0.5 else strip).reshape(images.shape)


def _path(radius: float, rng: np.random.Generator) -> np.ndarray:
    """Pixels of a curved flight, often with a bounce or a hit in it, from one frame before the scene."""
    speed = min(rng.lognormal(1.3, 0.7) * radius**0.7, 30)
    steps = np.arange(FRAMES + 3)[:, None]
    turned = steps > (rng.integers(len(steps)) if rng.random() < 0.4 else len(steps))
    velocity = np.where(turned, *rng.normal(0, speed, (2, 2))) + steps * rng.normal((0, 0.25), (0.08, 0.15)) * radius
    path = np.cumsum(velocity, axis=0)
    return path - path[len(path) // 2] + rng.uniform(0.15 * SIDE, 0.85 * SIDE, 2)


def _paint(images: np.ndarray, path: np.ndarray, shown: np.ndarray, radius: float, rng: np.random.Generator) -> None:
    """A soft streak around each place, the fainter the longer it is. Video keeps little of a small ball's hue."""
    yellow = np.array([rng.uniform(0.85, 1), 1, rng.uniform(0.45, 1)])
    colour, opacity = yellow * rng.uniform(215, 300), rng.uniform(0.45, 1)
    hue = rng.uniform(0, min(0.5 * radius, 1))
    shutter, softness = rng.uniform(0, 0.8) ** 1.5, rng.uniform(1, 1.9)
    for frame in np.flatnonzero(shown):
        place, half = path[frame + 1], (path[frame + 1] - path[frame]) * shutter / 2
        reach = np.abs(half) + radius + softness
        (left, top), (right, bottom) = np.clip([place - reach, place + reach + 1], 0, SIDE).astype(int)
        x, y = _X[top:bottom, left:right] - place[0], _Y[top:bottom, left:right] - place[1]
        along = np.clip((x * half[0] + y * half[1]) / (half @ half + 1e-6), -1, 1)
        cover = np.clip(0.5 + (radius - np.hypot(x - along * half[0], y - along * half[1])) / softness, 0, 1)
        cover *= opacity * rng.uniform(0.7, 1) * min(2 * radius / (radius + np.hypot(*half)), 1)
        patch = images[frame, top:bottom, left:right]
        change = hue * (colour - patch) + (1 - hue) * ((colour - patch) @ LUMA)[..., None]
        patch[:] = np.clip(patch + cover[..., None] * change + 0.5, 0, 255)
