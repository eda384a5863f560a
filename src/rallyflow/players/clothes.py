"""The colours of a shirt and shorts, by which one person is told from another."""

import numpy as np

from rallyflow.skeletons.keypoints import HIPS, KNEES, SHOULDERS

SAME_CLOTHES, OTHER_CLOTHES = 0.14, 0.3
"""Colour distances up to which clothes are the same, and from which they are not."""
_CLOTH_GRID = np.stack(np.meshgrid([0.25, 0.5, 0.75], np.linspace(0, 1, 5)), axis=-1).reshape(-1, 2)


def sample_colours(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The mean colours between shoulders and hips, and between hips and mid-thigh."""
    shoulders, hips, knees = points[SHOULDERS], points[HIPS], points[KNEES]
    bands = np.array([[0.85 * shoulders + 0.15 * hips, 0.3 * shoulders + 0.7 * hips], [hips, 0.7 * hips + 0.3 * knees]])
    across, down = _CLOTH_GRID.T
    weights = np.array([1 - down, down])[:, None] * np.array([1 - across, across])
    pixels = np.einsum("rsn,brsx->bnx", weights, bands).round().astype(int)
    columns, rows = pixels.clip(0, np.array(image.shape[1::-1]) - 1).transpose(2, 0, 1)
    return image[rows, columns].mean(axis=1)


def colour_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between (..., 2, 3) clothes: about 0.1 for one person at two times, and 1 from black to white.

    Brightness counts for less than hue, since a player runs from sun to shade.
    """
    change = np.sqrt(first / 255) - np.sqrt(second / 255)
    brightness = change.mean(axis=-1)
    hue = np.linalg.norm(change - brightness[..., None], axis=-1)
    return np.hypot(brightness, 1.5 * hue) @ (0.6, 0.4)
