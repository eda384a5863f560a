"""Arithmetic on arrays of vectors, of any leading shape. It needs NumPy alone."""

import numpy as np

X_AXIS = np.array([1.0, 0, 0])
Y_AXIS = np.array([0, 1.0, 0])
Z_AXIS = np.array([0, 0, 1.0])

NUDGE = np.array([1e-12, 2e-12, 3e-12])
"""An offset that gives a zero vector a direction: too small to turn a real one, and along no axis or diagonal."""


def length(vectors: np.ndarray, keepdims: bool = False) -> np.ndarray:
    """(...,) the Euclidean lengths of vectors on the last axis, or (..., 1) with `keepdims`."""
    return np.linalg.norm(vectors, axis=-1, keepdims=keepdims)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(..., 1) the dot products of vectors on the last axis, which is kept for broadcasting."""
    return (first * second).sum(axis=-1, keepdims=True)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors normalised to length 1. A zero vector stays zero."""
    return vectors / np.maximum(length(vectors, keepdims=True), 1e-12)


def direction(vectors: np.ndarray) -> np.ndarray:
    """3D vectors scaled to length 1. A zero vector gets some direction, as the axes of a rotation must have one."""
    nudged = vectors + NUDGE
    return nudged / length(nudged, keepdims=True)


def perpendicular(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The components of vectors at right angles to a unit axis, normalised to length 1."""
    return direction(vectors - dot(vectors, axis) * axis)


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Interpolate linearly between two directions, by `share` from 0 to 1, and normalise the result."""
    return direction((1 - share) * first + share * second)


def degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) the angles in degrees between vectors of any length, from 0 to 180."""
    return np.degrees(np.arccos(np.clip(np.vecdot(unit(first), unit(second)), -1, 1)))


def smoothstep(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """The smoothstep function: 0 up to `low` and 1 from `high`, joined by a cubic that is flat at both ends."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)
