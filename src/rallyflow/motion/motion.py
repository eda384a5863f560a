"""A body's joints over time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.files import read_arrays

SIDES = ("left", "right")
CORE_JOINTS = (
    "pelvis",
    "thorax",
    "head",
    *(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")),
)
"""In every motion. The thorax is the base of the neck, between the shoulders; the head is a point above it."""
OPTIONAL_JOINTS = ("spine", "nose", *(f"{side}_{part}" for side in SIDES for part in ("heel", "toe")))
"""Only where the source has them. The toe is the ball of the foot, or the nearest point to it."""


@dataclass(frozen=True)
class Motion:
    """Named joints in metres, Z up, in a right-handed frame, with no gaps."""

    joints: tuple[str, ...]
    positions: np.ndarray
    """(frames, joints, 3)"""
    fps: float

    def __len__(self) -> int:
        return len(self.positions)

    def joint(self, name: str) -> np.ndarray:
        """(frames, 3)"""
        return self.positions[:, self.joints.index(name)]

    def save(self, path: Path) -> None:
        np.savez(path, joints=self.joints, positions=self.positions, fps=self.fps)

    @classmethod
    def load(cls, path: Path) -> "Motion":
        arrays = read_arrays(path)
        return cls(tuple(arrays["joints"].tolist()), arrays["positions"], float(arrays["fps"]))
