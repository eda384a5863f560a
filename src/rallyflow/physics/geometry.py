"""Vector arithmetic over frames. Vectors are (frames, 3)."""

import numpy as np
from scipy.spatial.transform import Rotation

FORWARD, LEFT, UP = np.eye(3)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(axis=-1, keepdims=True)


def unit(vectors: np.ndarray) -> np.ndarray:
    # The nudge gives a direction to a vector that has none, such as the bend of a perfectly straight limb.
    nudged = vectors + np.array([1e-12, 2e-12, 3e-12])
    return nudged / norm(nudged)


def across(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The unit vectors nearest to these that are at right angles to a unit axis."""
    return unit(vectors - dot(vectors, axis) * axis)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The direction that lies this share of the way from the first to the second."""
    return unit((1 - share) * first + share * second)


def basis(left: np.ndarray, up: np.ndarray) -> Rotation:
    """The frame whose Z is exactly `up` and whose Y is nearest to `left`."""
    z = unit(up)
    y = across(left, z)
    return Rotation.from_matrix(np.stack([np.cross(y, z), y, z], axis=-1))


def swing(start: np.ndarray, end: np.ndarray) -> Rotation:
    """The least rotation from one unit vector to another."""
    return Rotation.from_quat(np.hstack([np.cross(start, end), 1 + 1e-9 + dot(start, end)]))


def pitch(angles: np.ndarray) -> Rotation:
    """Rotations about Y by (frames, 1) angles. A positive one lowers the toes, or bends the knee."""
    return Rotation.from_rotvec(angles * LEFT)
