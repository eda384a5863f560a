"""A body's joints over time."""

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
    """Named joints in metres, Z up, in a right-handed frame, with no gaps."""

    joints: tuple[str, ...]
    positions: np.ndarray
    """(frames, joints, 3) the joints' positions in metres, with Z up."""
    fps: float
    start_s: float = 0.0
    """The time of the first frame on the source's clock: its own column of times, or else from its frame 0."""
    assumed: tuple[str, ...] = ()
    """What was imposed rather than seen, and so cannot be judged: any of PLANTED_FEET, ON_THE_FLOOR and BALANCED."""
    capture: Capture = Capture.UNKNOWN
    from_file: np.ndarray = field(default_factory=lambda: np.eye(3))
    """(3, 3): a rotation times the metres per unit. A point `p` in the source's own frame lies at `from_file @ p`."""
    tilt_doubt_deg: float = 0.0
    """Degrees by which the true vertical may differ from Z, in a frame that came tilted, as a camera's does."""

    def __len__(self) -> int:
        return len(self.positions)

    def joint(self, name: str) -> np.ndarray:
        """(frames, 3): the path of one joint."""
        return self.positions[:, self.joints.index(name)]

    def middle(self, part: str) -> np.ndarray:
        """(frames, 3): halfway between the left and the right `part`."""
        return (self.joint(f"left_{part}") + self.joint(f"right_{part}")) / 2

    def with_joints(self, names: Sequence[str]) -> "Motion":
        """The motion of only these joints, in this order."""
        return replace(self, joints=tuple(names), positions=self.positions[:, list(map(self.joints.index, names))])

    def save(self, path: Path) -> None:
        np.savez(path, **self.arrays())

    def arrays(self) -> dict[str, Any]:
        """The content of the motion's file, by name."""
        texts = {"assumed": np.array(self.assumed, str), "capture": self.capture.value}
        return vars(self) | texts | {FORMAT_KEY: FORMAT_VERSION}

    @classmethod
    def load(cls, path: Path) -> "Motion":
        return cls.from_arrays(path, read_arrays(path))

    @classmethod
    def from_arrays(cls, path: Path, stored: dict[str, np.ndarray]) -> "Motion":
        """The motion that `save` wrote to `path`, from that file's arrays."""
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
"""The arrays that a file may lack, and what they then are."""
