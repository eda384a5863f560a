"""A motion as the humanoid would perform it if physics did not apply."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.files import read_arrays
from rallyflow.physics.body import POINTS, Body


@dataclass(frozen=True)
class Reference:
    """What the humanoid is to follow. The floor is at zero, and the body starts over the origin, facing X."""

    body: Body
    qpos: np.ndarray
    """(frames, 43): the root's position and quaternion, then a quaternion for each ball joint and an angle for each
    hinge, in the order of `JOINTS`."""
    grounded: np.ndarray
    """`qpos`, with the legs adjusted so that planted feet lie on the floor and swinging feet clear it."""
    points: np.ndarray
    """(frames, points, 3) metres, in the order of `POINTS`."""
    com: np.ndarray
    """(frames, 3): the centre of mass."""
    contacts: np.ndarray
    """(frames, 2): whether the left and the right foot is planted."""
    to_source: np.ndarray
    """(3, 4): the affine map back to the coordinates of the source motion."""
    source_joints: tuple[str, ...]
    source: np.ndarray
    """(frames, joints, 3): the motion that was retargeted, in its own coordinates."""
    fps: float

    def __len__(self) -> int:
        return len(self.qpos)

    @property
    def floor_m(self) -> float:
        """The Z of the floor in the source motion."""
        return float(self.to_source[2, 3])

    def in_source_frame(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the simulation in the coordinates of the source motion."""
        return points @ self.to_source[:, :3].T + self.to_source[:, 3]

    def save(self, path: Path) -> None:
        np.savez(path, **{**vars(self), "body": self.body.offsets, "masses": self.body.masses, "point_names": POINTS})

    @classmethod
    def load(cls, path: Path) -> "Reference":
        arrays = read_arrays(path)
        names = ("qpos", "grounded", "points", "com", "contacts", "to_source", "source")
        plain = {name: arrays[name] for name in names}
        joints = tuple(arrays["source_joints"].tolist())
        return cls(body=Body(arrays["body"], arrays["masses"]), source_joints=joints, fps=float(arrays["fps"]), **plain)
