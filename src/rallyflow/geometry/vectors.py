"""Arithmetic on arrays of vectors, of any leading shape. It needs NumPy alone."""

import numpy as np

X_AXIS = np.array([1.0, 0, 0])
Y_AXIS = np.array([0, 1.0, 0])
Z_AXIS = np.array([0, 0, 1.0])

NUDGE = np.array([1e-12, 2e-12, 3e-12])
"""An offset that gives a zero vector a direction: too small to turn a real one, and along no axis or diagonal."""


def length(vectors: np.ndarray, keepdims: bool = False) -> np.ndarray:
    """(...,) the vectors' lengths, or (..., 1) with `keepdims`."""
    return np.linalg.norm(vectors, axis=-1, keepdims=keepdims)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(..., 1) dot products, in the shape that scales other vectors."""
    return (first * second).sum(axis=-1, keepdims=True)


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1. A vector of no length stays zero."""
    return vectors / np.maximum(length(vectors, keepdims=True), 1e-12)


def direction(vectors: np.ndarray) -> np.ndarray:
    """3D vectors scaled to length 1. A zero vector gets some direction, as the axes of a rotation must have one."""
    nudged = vectors + NUDGE
    return nudged / length(nudged, keepdims=True)


def perpendicular(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The directions nearest to these vectors that are at right angles to a unit axis."""
    return direction(vectors - dot(vectors, axis) * axis)


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The unit vector that lies this share of the way from one direction to another."""
    return direction((1 - share) * first + share * second)


def degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) the angles between vectors of any length, from 0 to 180."""
    return np.degrees(np.arccos(np.clip(np.vecdot(unit(first), unit(second)), -1, 1)))


def smoothstep(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A smooth step of the values: 0 up to `low` and 1 from `high`, joined by a cubic that is level at both ends."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)
