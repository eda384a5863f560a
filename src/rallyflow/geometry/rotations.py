"""Rotations that are built from directions. They are apart from `vectors` because SciPy is slow to import."""

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.geometry.vectors import Z_AXIS, direction, dot, perpendicular, unit


def rotation_about(axis: np.ndarray, radians: np.ndarray | float) -> Rotation:
    """Right-handed rotations about one unit axis, by one angle, or by (frames,) or (frames, 1) of them."""
    angles = np.reshape(radians, (-1, 1)) if np.ndim(radians) else radians
    return Rotation.from_rotvec(angles * axis)


def rotation_between(start: np.ndarray, end: np.ndarray) -> Rotation:
    """The shortest-arc rotations from unit vectors `start` to `end`, which must not point opposite ways.

    SciPy's `align_vectors` gives one such rotation a call; this gives one for each of (..., 3).
    """
    # The small term keeps the quaternion from vanishing where the vectors point opposite ways.
    return Rotation.from_quat(np.concatenate([np.cross(start, end), 1 + 1e-9 + dot(start, end)], axis=-1))


def rotation_onto_z(vectors: np.ndarray) -> np.ndarray:
    """(..., 3, 3) matrices of the shortest-arc rotations that turn (..., 3) vectors to point along Z."""
    return rotation_between(unit(vectors), Z_AXIS).as_matrix()


def rotation_from_axes(y: np.ndarray, z: np.ndarray) -> Rotation:
    """The orientations whose Z axis is exactly along `z`, and whose Y axis is nearest to `y`."""
    z = direction(z)
    y = perpendicular(y, z)
    return Rotation.from_matrix(np.stack([np.cross(y, z), y, z], axis=-1))


def rotation_error(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(..., 3) rotation vectors from unit quaternions (w first) to others, in the axes of the first.

    This is SciPy's `(first.inv() * second).as_rotvec()`. The physics search calls it on whole populations in single
    precision, where SciPy would take several times as long.
    """
    a, b, c, d = np.moveaxis(first, -1, 0)
    w, x, y, z = np.moveaxis(second, -1, 0)
    cosine = a * w + b * x + c * y + d * z
    i = a * x - b * w - c * z + d * y
    j = a * y + b * z - c * w - d * x
    k = a * z - b * y + c * x - d * w
    sine = np.sqrt(i * i + j * j + k * k) + 1e-12
    scale = np.copysign(2 * np.arctan2(sine, np.abs(cosine)) / sine, cosine)
    return np.stack([i * scale, j * scale, k * scale], axis=-1)
