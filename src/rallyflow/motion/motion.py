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
PLANTED_FEET = "planted feet"
ON_THE_FLOOR = "on the floor"
BALANCED = "balanced"


@dataclass(frozen=True)
class Motion:
    """Named joints in metres, Z up, in a right-handed frame, with no gaps."""

    joints: tuple[str, ...]
    positions: np.ndarray
    """(frames, joints, 3)."""
    fps: float
    start_s: float = 0.0
    """The time of the first frame on the source's clock: its own column of times, or else from its frame 0."""
    assumed: tuple[str, ...] = ()
    """What was imposed rather than seen, and so cannot be judged: any of PLANTED_FEET, ON_THE_FLOOR and BALANCED."""

    def __len__(self) -> int:
        return len(self.positions)

    def joint(self, name: str) -> np.ndarray:
        """(frames, 3): the path of one joint."""
        return self.positions[:, self.joints.index(name)]

    def middle(self, part: str) -> np.ndarray:
        """(frames, 3): halfway between the left and the right `part`."""
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def save(self, path: Path) -> None:
        facts: dict[str, Any] = {"start_s": self.start_s, "assumed": np.array(self.assumed, str)}
        facts[FORMAT_KEY] = FORMAT_VERSION
        np.savez(path, joints=self.joints, positions=self.positions, fps=self.fps, **facts)

    @classmethod
    def load(cls, path: Path) -> "Motion":
        arrays = {"start_s": np.array(0.0), "assumed": np.array([], str)} | read_arrays(path)
        dimensions = {name: array.ndim for name, array in arrays.items()}
        numbers = ("fps", "start_s", FORMAT_KEY)
        expected = {"joints": 1, "positions": 3, "assumed": 1} | dict.fromkeys(numbers, 0)
        is_complete = expected.items() <= dimensions.items() and all(arrays[n].dtype.kind in "fiu" for n in numbers)
        if not is_complete or arrays[FORMAT_KEY] != FORMAT_VERSION:
            raise InputError(f"{path}: is not a rallyflow motion of format {FORMAT_VERSION}. Make it again.")
        joints, assumed = (tuple(arrays[name].tolist()) for name in ("joints", "assumed"))
        return cls(joints, arrays["positions"], float(arrays["fps"]), float(arrays["start_s"]), assumed)
