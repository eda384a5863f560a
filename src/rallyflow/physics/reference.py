"""The reference: a motion retargeted to the humanoid, as the kinematic trajectory that the simulation is to follow."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from rallyflow.files import read_arrays
from rallyflow.motion.ground import belt_travel
from rallyflow.physics.body import POINTS, Body


@dataclass(frozen=True)
class Reference:
    """The motion that the humanoid is to follow. It starts over the origin, facing X, on a still floor at zero."""

    body: Body
    qpos: np.ndarray
    """(frames, 43): the root's position and quaternion, then a quaternion for each ball joint and an angle for each
    hinge, in the order of `JOINTS`."""
    grounded: np.ndarray
    """(frames, 43) the joint coordinates, with planted feet put on the floor and swinging feet lifted clear of it."""
    extremities: np.ndarray
    """(frames, 0 to 4): metres by which the body's `hands` reach out, then radians by which its `toes` bend."""
    points: np.ndarray
    """(frames, points, 3) the positions of the body's points in metres, in the order of `POINTS`."""
    com: np.ndarray
    """(frames, 3) the position of the centre of mass, in metres."""
    contacts: np.ndarray
    """(frames, 2): whether the left and the right foot is planted."""
    supports: np.ndarray
    """(frames, segments): which of `SEGMENTS`, other than the feet, may bear weight. Their touch is no fall."""
    belt: np.ndarray
    """(3,) the velocity in m/s of a treadmill's belt in the source's axes; zero where the floor is still."""
    to_source: np.ndarray
    """(3, 4) the affine map from the simulation's coordinates to the source motion's, less any treadmill's travel."""
    source_joints: tuple[str, ...]
    source: np.ndarray
    """(frames, joints, 3) the joint positions in metres of the motion that was retargeted, in its own coordinates."""
    fps: float
    start_s: float
    """The time in seconds of the first frame, on the source's clock."""

    def __len__(self) -> int:
        return len(self.qpos)

    @property
    def floor_m(self) -> float:
        """The Z of the floor in the source motion, in metres."""
        return float(self.to_source[2, 3])

    @property
    def pace_m_s(self) -> float:
        """The speed in m/s over the floor that the centre of mass exceeds for a quarter of the time."""
        return float(np.quantile(np.linalg.norm(np.diff(self.com[:, :2], axis=0), axis=1), 0.75) * self.fps)

    @property
    def times(self) -> np.ndarray:
        """(frames,) each frame's time in seconds, on the source's clock."""
        return self.start_s + np.arange(len(self)) / self.fps

    def in_source_frame(self, points: np.ndarray) -> np.ndarray:
        """(frames, points, 3) points of the simulation, moved into the coordinates of the source motion."""
        return points @ self.to_source[:, :3].T + self.to_source[:, 3] + belt_travel(self.belt, len(points), self.fps)

    def save(self, path: Path) -> None:
        body = {name: value for name, value in vars(self.body).items() if name != "offsets"}
        np.savez(path, **{**vars(self), "body": self.body.offsets, **body, "point_names": POINTS})

    @classmethod
    def load(cls, path: Path) -> "Reference":
        arrays = read_arrays(path)
        body = Body(
            arrays["body"], arrays["masses"], float(arrays["ball_m"]), arrays["padding_m"], bool(arrays["has_hands"])
        )
        plain = {field.name: arrays[field.name] for field in fields(cls) if field.type is np.ndarray}
        joints = tuple(arrays["source_joints"].tolist())
        return cls(body, source_joints=joints, fps=float(arrays["fps"]), start_s=float(arrays["start_s"]), **plain)
