"""Vectors and rotations, for arrays of any leading shape."""

import numpy as np


def length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector of no length stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.degrees(np.arccos(np.clip(np.vecdot(unit(first), unit(second)), -1, 1)))


def rotation_about(axis: np.ndarray, radians: np.ndarray | float) -> np.ndarray:
    """(..., 3, 3): right-handed rotations about one unit axis."""
    cross = np.cross(np.eye(3), axis)
    angle = np.asarray(radians)[..., None, None]
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def rotation_onto_z(direction: np.ndarray) -> np.ndarray:
    """The least rotation that makes a direction vertical."""
    z = np.array([0.0, 0.0, 1.0])
    return rotation_about(unit(np.cross(direction, z)), np.radians(degrees_between(direction, z)))
