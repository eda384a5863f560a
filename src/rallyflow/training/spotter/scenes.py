"""Training data for the spotter's encoder: short crops of video with a ball painted in, for it to attend to."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import torch

from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.frame_encoder import FrameEncoder
from rallyflow.events.systems.spotter.pictures import NO_MOTION, Framing, read_pictures, with_motion
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video

SIDE = 96
"""The side in pixels of a video crop that trains the spotter's encoder: a player fits, and a step stays cheap."""
FRAMES = 10
"""Frames in a video crop that trains the spotter's encoder. One more is painted at each end, for the motion channel."""
MAX_VIDEO_FRAMES = 500
"""The most frames of one video that train the spotter's encoder, as all are held in memory."""
GRID = 8
"""Pixels between the places in a video at which a training scene may be centred."""
MIN_MOTION = 24
"""Levels of the spotter's motion channel from which a pixel counts as moving, and not as compression noise."""
NO_BALL = -1000.0
"""The pixel coordinate, outside every picture, that marks a training frame with no ball for `attention_loss`."""
ERASE_RADIUS = 7
"""Pixels to each side of a real ball that are erased from a training background."""
ERASE_BATCH = 50
"""The batch size, in frames, with which the spotter's encoder looks for real balls to erase."""
ERASE_CONTEXT = 2
"""Frames to either side of one whose real ball is erased, which give context and the median that replaces it."""
LUMA = np.array([0.3, 0.59, 0.11])
"""The shares of red, green and blue in brightness."""
_PIXEL_CENTRES = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), axis=-1) + 0.5


@dataclass(frozen=True)
class Background:
    images: np.ndarray
    activity: np.ndarray
    """(frames, rows, columns) the share of moving pixels around each place: high on players, seldom on the ball."""

    @classmethod
    def of(cls, images: list[np.ndarray]) -> Self:
        is_moving = np.abs(with_motion(images)[..., 3].astype(np.int16) - NO_MOTION) > MIN_MOTION
        shares = [
            cv2.resize(mask.astype(np.float32), None, fx=1 / GRID, fy=1 / GRID, interpolation=cv2.INTER_AREA)
            for mask in is_moving
        ]
        return cls(np.stack(images), np.stack([cv2.blur(share, (5, 5)) for share in shares]) + 0.001)


def filmed_background(path: Path) -> Background:
    video = open_video(path)
    pictures = read_pictures(video, measure_timeline(video), Framing.of(video, Design()))
    return Background.of([picture.image for picture in islice(pictures, MAX_VIDEO_FRAMES)])


def generated_background(rng: np.random.Generator) -> Background:
    film = Film(simulate_rally(rng), random_camera(rng, 512, 288))
    return Background.of([image for _, image in film.frames(25, 2.0, 5.0)])


@torch.inference_mode()
def erase_ball(background: Background, encoder: FrameEncoder) -> None:
    """Erase the real ball, where the spotter's encoder attends, from a training video. It would be learnt as none."""
    images = background.images.copy()
    count, height, width, _ = images.shape
    for first in range(0, count, ERASE_BATCH):
        start = max(first - ERASE_CONTEXT, 0)
        features, _ = encoder(torch.from_numpy(with_motion(images[start : first + ERASE_BATCH + ERASE_CONTEXT])))
        centred = features.position[first - start :][:ERASE_BATCH, :2].numpy()
        pixels = centred * min(width, height) + (width / 2, height / 2)
        for frame, (x, y) in enumerate(pixels.astype(int), first):
            rows = slice(max(y - ERASE_RADIUS, 0), y + ERASE_RADIUS + 1)
            columns = slice(max(x - ERASE_RADIUS, 0), x + ERASE_RADIUS + 1)
            neighbours = images[max(frame - ERASE_CONTEXT, 0) : frame + ERASE_CONTEXT + 1, rows, columns]
            behind = np.median(neighbours, axis=0)
            background.images[frame, rows, columns] = np.minimum(images[frame, rows, columns], behind)


def make_scene(background: Background, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A training crop of FRAMES images with a painted ball, and (FRAMES, 2) its pixels. A fifth have no ball."""
    images = _recolour(_random_crop(background, rng), rng)
    radius = 0.45 + rng.lognormal(-0.5, 0.75)
    flight = _random_flight(radius, rng)
    is_shown = rng.random(len(images)) < (0.93 if rng.random() < 0.8 else 0)
    _paint_ball(images, flight, is_shown, radius, rng)
    ball_xy = np.where(is_shown[:, None], flight[1:], NO_BALL).astype(np.float32)
    return with_motion(images)[1:-1], ball_xy[1:-1]


def _random_crop(background: Background, rng: np.random.Generator) -> np.ndarray:
    """(FRAMES + 2, SIDE, SIDE, 3) a random crop of a video, most often where something moves, forwards or backwards."""
    count, height, width, _ = background.images.shape
    first = rng.integers(count - FRAMES - 1)
    activity = background.activity[first + FRAMES // 2]
    cell = np.searchsorted(np.cumsum(activity), rng.random() * activity.sum() * 0.999)
    centre = np.array(np.unravel_index(cell, activity.shape)) * GRID + rng.integers(-24, 25, 2)
    top, left = np.clip(centre - SIDE // 2, 0, (height - SIDE, width - SIDE))
    images = background.images[first : first + FRAMES + 2, top : top + SIDE, left : left + SIDE]
    return np.ascontiguousarray(images[:: rng.choice([-1, 1])])


def _recolour(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Training images with random colours and brightness, and mirrored half the time."""
    channel_order = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else np.arange(3)]
    gains = rng.uniform(0.7, 1.2) * rng.uniform(0.9, 1.1, 3)
    mixing = np.column_stack([channel_order * gains, np.full(3, rng.normal(0, 12))])
    strip = cv2.transform(images.reshape(-1, SIDE, 3), mixing)
    return (cv2.flip(strip, 1) if rng.random() < 0.5 else strip).reshape(images.shape)


def _random_flight(radius: float, rng: np.random.Generator) -> np.ndarray:
    """(FRAMES + 3, 2) pixels of a synthetic ball's flight, often with a bounce or a hit, from a frame early."""
    speed = min(rng.lognormal(1.3, 0.7) * radius**0.7, 30)
    steps = np.arange(FRAMES + 3)[:, None]
    contact = rng.integers(len(steps)) if rng.random() < 0.4 else len(steps)
    after, before = rng.normal(0, speed, (2, 2))
    acceleration = rng.normal((0, 0.25), (0.08, 0.15)) * radius
    flight = np.cumsum(np.where(steps > contact, after, before) + steps * acceleration, axis=0)
    return flight - flight[len(flight) // 2] + rng.uniform(0.15 * SIDE, 0.85 * SIDE, 2)


def _paint_ball(
    images: np.ndarray, flight: np.ndarray, is_shown: np.ndarray, radius: float, rng: np.random.Generator
) -> None:
    """Paint a synthetic ball into each frame, in place, as a soft streak that is fainter the longer it is."""
    colour = np.array([rng.uniform(0.85, 1), 1, rng.uniform(0.45, 1)]) * rng.uniform(215, 300)
    opacity = rng.uniform(0.45, 1)
    hue_share = rng.uniform(0, min(0.5 * radius, 1))
    shutter = rng.uniform(0, 0.8) ** 1.5
    softness = rng.uniform(1, 1.9)
    for frame in np.flatnonzero(is_shown):
        centre = flight[frame + 1]
        half_streak = (centre - flight[frame]) * shutter / 2
        reach = np.abs(half_streak) + radius + softness
        (left, top), (right, bottom) = np.clip([centre - reach, centre + reach + 1], 0, SIDE).astype(int)
        offsets = _PIXEL_CENTRES[top:bottom, left:right] - centre
        along = np.clip(offsets @ half_streak / (half_streak @ half_streak + 1e-6), -1, 1)
        distance = np.linalg.norm(offsets - along[..., None] * half_streak, axis=-1)
        cover = np.clip(0.5 + (radius - distance) / softness, 0, 1)
        cover *= opacity * rng.uniform(0.7, 1) * min(2 * radius / (radius + np.hypot(*half_streak)), 1)
        patch = images[frame, top:bottom, left:right]
        change = hue_share * (colour - patch) + (1 - hue_share) * ((colour - patch) @ LUMA)[..., None]
        patch[:] = np.clip(patch + cover[..., None] * change + 0.5, 0, 255)
