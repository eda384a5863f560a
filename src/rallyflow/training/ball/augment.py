"""Show examples as other cameras, turned other ways, would."""

import cv2
import numpy as np

from rallyflow.ball.patches import PATCH
from rallyflow.training.ball.examples import Examples

SHIFT = 2
"""Pixels by which patches are moved at most."""


def augment(examples: Examples, rng: np.random.Generator) -> Examples:
    """All changed in one way, with the answers to match."""
    moved = _moved(examples, rng)
    strip = cv2.transform(moved.patches.reshape(-1, PATCH, 3), _colour_map(rng))
    if rng.random() < 0.15:
        strip = cv2.GaussianBlur(strip, (5, 5), rng.uniform(0.5, 1.1))
    return Examples(strip.reshape(moved.patches.shape), moved.answers)


def _moved(examples: Examples, rng: np.random.Generator) -> Examples:
    """Mirrored, turned and shifted. Most stay upright, since light comes from above."""
    pixels, answers = np.arange(PATCH**2).reshape(PATCH, PATCH), examples.answers.copy()
    mirrored, turns = rng.random() < 0.5, int(rng.choice([0, 0, 0, 0, 0, 1, 2, 3]))
    pixels = np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)
    for name in ("point", "streak", "heading"):
        answers[name] = (-answers[name].conj() if mirrored else answers[name]) * (-1j) ** turns
    right, down = rng.integers(-SHIFT, SHIFT + 1, 2) * (rng.random() < 0.5)
    pixels = pixels.take(np.arange(PATCH) - down, 0, mode="clip").take(np.arange(PATCH) - right, 1, mode="clip")
    answers["point"] += right + 1j * down
    bytes_ = (3 * pixels[..., None] + np.arange(3)).ravel()
    patches = examples.patches.reshape(-1, len(bytes_)).take(bytes_, axis=1)
    return Examples(patches.reshape(examples.patches.shape), answers)


def _colour_map(rng: np.random.Generator) -> np.ndarray:
    """A 3x4 matrix for saturation, white balance, contrast and brightness."""
    saturation = rng.uniform(0.6, 1.4)
    gain = rng.lognormal(-0.05, 0.2) * rng.lognormal(0, 0.05, (3, 1))
    return np.column_stack([gain * (saturation * np.eye(3) + (1 - saturation) / 3), np.full(3, rng.normal(0, 12))])
