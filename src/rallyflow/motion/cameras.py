"""Calibrated cameras, and their file."""

from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.geometry.camera import Camera

FORMAT = 'Write {"CAMERA ID": {"R": 3 by 3, "T": [x, y, z], "f": [fx, fy], "c": [cx, cy]}, ...}.'


Rig = dict[str, Camera]
"""Cameras by id, calibrated together."""


def read_rigs(path: Path) -> dict[str, Rig]:
    """The rigs of a cameras file by name. A plain file has one, named ""."""
    content = read_json(path)
    if not _holds_mappings(content):
        raise InputError(f"{path}: holds no cameras. {FORMAT}")
    rigs = content if all(map(_holds_mappings, content.values())) else {"": content}
    return {
        name: {key: _camera(f"{path}, camera {key}", fields) for key, fields in rig.items()}
        for name, rig in rigs.items()
    }


def _holds_mappings(content: Any) -> bool:
    return isinstance(content, dict) and bool(content) and all(isinstance(item, dict) for item in content.values())


def _camera(place: str, fields: dict[str, Any]) -> Camera:
    def numbers(key: str, *sizes: int) -> np.ndarray:
        if key not in fields:
            raise InputError(f"{place}: has no '{key}'. {FORMAT}")
        try:
            values = np.array(fields[key], dtype=float).ravel()
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if len(values) not in sizes or not np.isfinite(values).all():
            raise InputError(f"{place}: '{key}' is not {' or '.join(map(str, sizes))} numbers. {FORMAT}")
        return values

    rotation = numbers("R", 9).reshape(3, 3)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) or np.linalg.det(rotation) < 0:
        raise InputError(f"{place}: 'R' is not a rotation. Give the matrix that turns world axes into the camera's.")
    position = -rotation.T @ numbers("t", 3) if "t" in fields else numbers("T", 3)
    if "K" in fields:
        matrix = numbers("K", 9).reshape(3, 3)
        focal, centre = matrix.diagonal()[:2], matrix[:2, 2]
    else:
        focal, centre = np.resize(numbers("f", 1, 2), 2), numbers("c", 2)
    if focal.min() <= 0:
        raise InputError(f"{place}: the focal length is {focal.min():g}. Give it in pixels.")
    if "dist" in fields:
        k1, k2, p1, p2, k3 = np.r_[numbers("dist", 4, 5), 0][:5]
    else:
        k1, k2, k3 = np.r_[numbers("k", 1, 2, 3), 0, 0][:3] if "k" in fields else np.zeros(3)
        p1, p2 = numbers("p", 2) if "p" in fields else np.zeros(2)
    return Camera(rotation, position, focal, centre, (k1, k2, p1, p2, k3))
