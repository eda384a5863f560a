"""The ball network's training examples, which are image patches with their targets, and their augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.ball.proposals import PATCH

POSITIVE_PIXELS = 6.0
"""Pixels from a training patch's centre to the ball's blur, within which the patch is a positive example."""
NEGATIVE_PIXELS = 12.0
"""Pixels from a training patch's centre to the ball's blur, beyond which the patch is a negative example."""
MAX_SHIFT = 2
"""The most pixels by which augmentation shifts a training patch."""
QUARTER_TURNS = (0, 0, 0, 0, 0, 1, 2, 3)
"""The quarter turns from which a training patch's rotation is drawn. Most stay upright, as light comes from above."""
DEFOCUSED_SHARE = 0.15
"""The share of the ball's training patches that are blurred, as by a soft lens."""
SMALL_VIDEO_SHARE = 0.25
"""The share of the ball's training patches that are degraded to 360p, where a far ball is one colourless pixel."""

TARGET = np.dtype(
    [
        ("reduction", np.int64),
        ("is_ball", np.float32),
        ("position", np.float32, 2),
        ("streak", np.float32, 2),
        ("heading", np.float32, 2),
        ("is_synthetic", np.float32),
        ("is_labelled", np.float32),
    ]
)
"""A training patch's target, in patch pixels from its centre. A synthetic ball has the blur's middle as `position`, and
its half as `streak`. A labelled one has the leading end as `position`, and the unit `heading`. Any other target says
only `is_ball`."""


@dataclass(frozen=True)
class Examples:
    patches: np.ndarray
    """(examples, 3 frames, PATCH, PATCH, RGB) the training patches' pixels, as bytes."""
    targets: np.ndarray
    """(examples,) what the ball's network should predict for each patch, as records of TARGET."""

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.patches[rows], self.targets[rows])


def join(parts: Sequence[Examples]) -> Examples:
    return Examples(np.concatenate([part.patches for part in parts]), np.concatenate([part.targets for part in parts]))


def augment(examples: Examples, rng: np.random.Generator) -> Examples:
    """Augment training patches by one random change of geometry, colour and focus, with their targets to match."""
    moved = _random_geometry(examples, rng)
    strip = cv2.transform(moved.patches.reshape(-1, PATCH, 3), _random_colour_matrix(rng))
    if (draw := rng.random()) < DEFOCUSED_SHARE:
        strip = cv2.GaussianBlur(strip, (5, 5), rng.uniform(0.5, 1.1))
    elif draw < DEFOCUSED_SHARE + SMALL_VIDEO_SHARE:
        strip = _as_small_video(strip, colour_reduction=int(rng.choice([4, 8, 16])))
    return Examples(strip.reshape(moved.patches.shape), moved.targets)


def _as_small_video(image: np.ndarray, colour_reduction: int) -> np.ndarray:
    """The RGB image with half the detail in its brightness, and as little in its colour as a codec leaves."""
    channels = []
    for channel, reduction in zip(
        cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)), (2, colour_reduction, colour_reduction), strict=True
    ):
        small = cv2.resize(channel, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
        channels.append(cv2.resize(small, channel.shape[::-1], interpolation=cv2.INTER_CUBIC))
    return cv2.cvtColor(cv2.merge(channels), cv2.COLOR_YCrCb2RGB)


def _random_geometry(examples: Examples, rng: np.random.Generator) -> Examples:
    """Training patches and their targets, randomly mirrored, rotated and shifted."""
    is_mirrored = rng.random() < 0.5
    turns = int(rng.choice(QUARTER_TURNS))
    right, down = shift = rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, 2) * (rng.random() < 0.5)

    pixels = np.arange(PATCH**2).reshape(PATCH, PATCH)
    pixels = np.rot90(pixels[:, ::-1] if is_mirrored else pixels, turns)
    pixels = pixels.take(np.arange(PATCH) - down, 0, mode="clip").take(np.arange(PATCH) - right, 1, mode="clip")
    source_bytes = (3 * pixels[..., None] + np.arange(3)).ravel()
    patches = examples.patches.reshape(-1, len(source_bytes)).take(source_bytes, axis=1)

    linear = cv2.getRotationMatrix2D((0, 0), 90 * turns, 1)[:, :2] * [-1 if is_mirrored else 1, 1]
    targets = examples.targets.copy()
    for name in ("position", "streak", "heading"):
        targets[name] = targets[name] @ linear.T
    targets["position"] += shift
    return Examples(patches.reshape(examples.patches.shape), targets)


def _random_colour_matrix(rng: np.random.Generator) -> np.ndarray:
    """(3, 4) an RGB matrix for a random change of saturation, white balance, contrast and brightness."""
    saturation = rng.uniform(0.6, 1.4)
    gain = rng.lognormal(-0.05, 0.2) * rng.lognormal(0, 0.05, (3, 1))
    return np.column_stack([gain * (saturation * np.eye(3) + (1 - saturation) / 3), np.full(3, rng.normal(0, 12))])
