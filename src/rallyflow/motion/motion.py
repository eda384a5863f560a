"""A body's joints over time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays

FORMAT_KEY = "rallyflow_motion"
FORMAT_VERSION = 1
"""Stored under FORMAT_KEY, which also tells our files from other .npz files."""


@dataclass(frozen=True)
class Motion:
    """Named joints in metres, Z up, in a right-handed frame, with no gaps."""

    joints: tuple[str, ...]
    positions: np.ndarray
    """(frames, joints, 3)."""
    fps: float

    def __len__(self) -> int:
        return len(self.positions)

    def joint(self, name: str) -> np.ndarray:
        """(frames, 3): the path of one joint."""
        return self.positions[:, self.joints.index(name)]

    def middle(self, part: str) -> np.ndarray:
        """(frames, 3): halfway between the left and the right `part`."""
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def save(self, path: Path) -> None:
        version: dict[str, Any] = {FORMAT_KEY: FORMAT_VERSION}
        np.savez(path, joints=self.joints, positions=self.positions, fps=self.fps, **version)

    @classmethod
    def load(cls, path: Path) -> "Motion":
        arrays = read_arrays(path)
        dimensions = {name: array.ndim for name, array in arrays.items()}
        is_complete = {"joints": 1, "positions": 3, "fps": 0, FORMAT_KEY: 0}.items() <= dimensions.items()
        is_complete = is_complete and all(arrays[name].dtype.kind in "fiu" for name in ("fps", FORMAT_KEY))
        if not is_complete or arrays[FORMAT_KEY] != FORMAT_VERSION:
            raise InputError(f"{path}: is not a rallyflow motion of format {FORMAT_VERSION}. Make it again.")
        return cls(tuple(arrays["joints"].tolist()), arrays["positions"], float(arrays["fps"]))
