"""The colours of a person's shirt and shorts, by which people are told apart."""

import numpy as np

from rallyflow.skeletons.keypoint_names import HIPS, KNEES, SHOULDERS

SHIRT_ROWS = np.linspace(0.15, 0.7, 5)
"""Where the shirt is sampled, as shares of the way from the shoulders to the hips."""
SHORTS_ROWS = np.linspace(0.0, 0.3, 5)
"""Where the shorts are sampled, as shares of the way from the hips to the knees."""
CLOTH_COLUMNS = np.array([0.25, 0.5, 0.75])
"""Where the shirt and the shorts are sampled, as shares of the way from the left joint to the right one."""
USUAL_JOINTS = np.array([[(x, y) for x in (0.3, 0.7)] for y in (0.18, 0.5, 0.74)])
"""Where the shoulders, the hips and the knees lie in a person's box, as shares of its sides."""
GARMENT_WEIGHTS = (0.6, 0.4)
"""The weights of the shirt and of the shorts in the colour distance between two people's clothes."""
HUE_WEIGHT = 1.5
"""The weight of hue against brightness in comparing clothes, as brightness changes from sun to shade."""
SAME_CLOTHES = 0.14
"""The colour distance (0 to about 1) up to which two people's clothes count as the same."""
OTHER_CLOTHES = 0.3
"""The colour distance (0 to about 1) from which two people's clothes are plainly different."""


def colours_at_joints(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(2, 3) mean RGB of the shirt and the shorts of the person with BlazePose's (33, 2) joints at these pixels."""
    return _colours(image, points[SHOULDERS], points[HIPS], points[KNEES])


def colours_in_box(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(2, 3) mean RGB of about where the shirt and the shorts lie in a person's box."""
    return _colours(image, *(box[:2] + USUAL_JOINTS * (box[2:] - box[:2])))


def colour_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) the colour distance of (..., 2, 3) clothes: about 0.1 for one person at two times, 1 black to white."""
    change = np.sqrt(first / 255) - np.sqrt(second / 255)
    brightness = change.mean(axis=-1)
    hue = np.linalg.norm(change - brightness[..., None], axis=-1)
    return np.hypot(brightness, HUE_WEIGHT * hue) @ GARMENT_WEIGHTS


def _colours(image: np.ndarray, shoulders: np.ndarray, hips: np.ndarray, knees: np.ndarray) -> np.ndarray:
    return np.array([_mean_colour(image, shoulders, hips, SHIRT_ROWS), _mean_colour(image, hips, knees, SHORTS_ROWS)])


def _mean_colour(image: np.ndarray, upper: np.ndarray, lower: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(3,) a picture's mean colour between an upper and a lower pair of joints, at these shares of the way down."""
    left, right = (upper + shares[:, None, None] * (lower - upper)).swapaxes(0, 1)
    grid = (left + CLOTH_COLUMNS[:, None, None] * (right - left)).reshape(-1, 2)
    last_pixel = np.array(image.shape[1::-1]) - 1
    columns, rows = grid.round().astype(int).clip(0, last_pixel).T
    return image[rows, columns].mean(axis=0)
