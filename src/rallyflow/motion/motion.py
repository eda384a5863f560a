"""The motion class: a body's named 3D joint positions over time, and its .npz file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays

FORMAT_KEY = "rallyflow_motion"
FORMAT_VERSION = 1
"""The version of a motion file's format. It is stored under FORMAT_KEY, which tells our files from other .npz files."""
PLANTED_FEET = "planted feet"
ON_THE_FLOOR = "on the floor"
BALANCED = "balanced"


class Capture(StrEnum):
    """How a motion was measured, as far as its source shows. It bounds how far the motion can be trusted."""

    MARKERS = "markers"
    SEVERAL_CAMERAS = "several cameras"
    ONE_CAMERA = "one camera"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Motion:
    """One person's named joint positions over time, in metres, in right-handed axes with Z up, with no gaps."""

    joints: tuple[str, ...]
    positions: np.ndarray
    """(frames, joints, 3) the joints' positions in metres, with Z up."""
    fps: float
    start_s: float = 0.0
    """The time in seconds of a motion's first frame in its source: by the file's time column, or from its frame 0."""
    assumed: tuple[str, ...] = ()
    """The constraints imposed in fitting a motion, which cannot be judged: PLANTED_FEET, ON_THE_FLOOR, BALANCED."""
    capture: Capture = Capture.UNKNOWN
    from_file: np.ndarray = field(default_factory=lambda: np.eye(3))
    """(3, 3) the matrix from a source file's coordinates to a motion's: a rotation times the metres per unit."""
    tilt_doubt_deg: float = 0.0
    """The uncertainty in degrees of a motion's vertical, where its source's axes were tilted, as a camera's are."""

    def __len__(self) -> int:
        return len(self.positions)

    def joint(self, name: str) -> np.ndarray:
        """(frames, 3) the position in metres of one named joint in each frame."""
        return self.positions[:, self.joints.index(name)]

    def middle(self, part: str) -> np.ndarray:
        """(frames, 3) the midpoint in metres of a left and right pair of joints, such as "hip"."""
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def with_joints(self, names: Sequence[str]) -> "Motion":
        """A copy of a motion with only the named joints, in their order."""
        return replace(self, joints=tuple(names), positions=self.positions[:, list(map(self.joints.index, names))])

    def save(self, path: Path) -> None:
        np.savez(path, **self.arrays())

    def arrays(self) -> dict[str, Any]:
        """The arrays by name that a motion's .npz file stores."""
        texts = {"assumed": np.array(self.assumed, str), "capture": self.capture.value}
        return vars(self) | texts | {FORMAT_KEY: FORMAT_VERSION}

    @classmethod
    def load(cls, path: Path) -> "Motion":
        return cls.from_arrays(path, read_arrays(path))

    @classmethod
    def from_arrays(cls, path: Path, stored: dict[str, np.ndarray]) -> "Motion":
        """Build a motion from the arrays of a saved .npz file, and refuse one of another format or version."""
        arrays = {name: np.asarray(value) for name, value in _OPTIONAL.items()} | stored
        is_complete = all(
            name in arrays and arrays[name].ndim == dimensions and arrays[name].dtype.kind in kinds
            for name, (dimensions, kinds) in _STORED.items()
        )
        is_complete = is_complete and arrays["from_file"].shape == (3, 3) and arrays["capture"] in list(Capture)
        if not is_complete or arrays[FORMAT_KEY] != FORMAT_VERSION:
            raise InputError(f"{path}: is not a rallyflow motion of format {FORMAT_VERSION}. Make it again.")
        joints, assumed = (tuple(arrays[name].tolist()) for name in ("joints", "assumed"))
        fps, start_s, doubt = (float(arrays[name]) for name in ("fps", "start_s", "tilt_doubt_deg"))
        capture = Capture(arrays["capture"].item())
        return cls(joints, arrays["positions"], fps, start_s, assumed, capture, arrays["from_file"], doubt)


_STORED = (
    {"joints": (1, "U"), "assumed": (1, "U"), "capture": (0, "U"), "positions": (3, "fiu"), "from_file": (2, "f")}
) | dict.fromkeys(("fps", "start_s", "tilt_doubt_deg", FORMAT_KEY), (0, "fiu"))
"""Each array of a motion's file, with its number of dimensions and NumPy's codes of the types that it may have."""
_OPTIONAL: dict[str, Any] = {
    "start_s": 0.0,
    "assumed": np.array([], str),
    "capture": Capture.UNKNOWN.value,
    "from_file": np.eye(3),
    "tilt_doubt_deg": 0.0,
}
"""The arrays that a saved motion's .npz file may lack, with their defaults."""
