"""Read the lifter's motion capture data, in our joints and in a level world, and name who is held out of training."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.geometry.rotations import rotation_onto_z
from rallyflow.geometry.vectors import unit
from rallyflow.motion.lifting.windows import ANKLES
from rallyflow.motion.rays import cauchy_weights
from rallyflow.skeletons.joints import CORE_JOINTS
from rallyflow.skeletons.layouts import SKELETONS

TUNING = ("S1", "jpmoreno")
"""The recorded people who are held out of training, and on whom settings are chosen."""
VALIDATION = ("jduribe", "lvargas", "secheverri")
"""The tennis players who are held out of the lifter's training, and on whom its results are reported."""

STORED_JOINTS = (
    *("pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle", "thorax", "head"),
    *("left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"),
)
ORDER = [STORED_JOINTS.index(name) for name in CORE_JOINTS]
H36M_DISTORTION = (-0.2, 0.24, 0.0, 0.0)
"""The lens distortion of Human3.6M's cameras, which its file lacks. The four agree to a third of a pixel on people."""
H36M_ANKLE_M = 0.07
"""The height in metres of Human3.6M's ankle joint above the floor, in standing."""


@dataclass(frozen=True)
class Recording:
    """One take of motion capture, at 25 fps."""

    person: str
    joints: np.ndarray
    """(frames, JOINTS, 3) the joints' positions in metres, with Z up and the floor at zero."""
    camera: Camera | None = None
    """The real camera that filmed the take, if there was one."""
    pixels: np.ndarray | None = None
    """(frames, JOINTS, 2) a real detector's keypoints in the take's camera, in pixels."""


def read_mocap(path: Path) -> list[Recording]:
    """Read the motion capture takes of `cmu.npz` or `tennis.npz`."""
    with np.load(path) as takes:
        return [Recording(name.partition("_")[0], take[:, ORDER] / 1000) for name, take in takes.items()]


def read_h36m(path: Path) -> list[Recording]:
    """Read Human3.6M's motion capture takes, with their cameras and 2D detections, from `h36m_train.npz`."""
    by_camera = defaultdict(list)
    with np.load(path) as arrays:
        for name in (key.removesuffix("/xyz") for key in arrays if key.endswith("/xyz")):
            take = arrays[f"{name}/xyz"][:, ORDER] / 1000, SKELETONS["mpii16"].select(arrays[f"{name}/uv"])
            by_camera[name.partition("_")[0], tuple(arrays[f"{name}/lens"].tolist())].append(take)
    return [each for (person, lens), takes in by_camera.items() for each in _in_the_world(person, lens, takes)]


def _in_the_world(
    person: str, lens: tuple[float, ...], takes: list[tuple[np.ndarray, np.ndarray]]
) -> Iterator[Recording]:
    """Human3.6M's takes, moved from their camera's frame into a level world. The feet show where the floor is."""
    up, height = _floor(np.concatenate([joints for joints, _ in takes]))
    turn, position = rotation_onto_z(up), np.array([0, 0, height + H36M_ANKLE_M])
    camera = Camera(turn.T, position, np.array(lens[:2]), np.array(lens[2:]), H36M_DISTORTION)
    for joints, pixels in takes:
        yield Recording(person, joints @ turn.T + position, camera, pixels)


def _floor(joints: np.ndarray) -> tuple[np.ndarray, float]:
    """The upward normal of the plane on which the lower ankle mostly lies, and the origin's height above it."""
    ankles = joints[:, ANKLES]
    up = unit((joints[:, CORE_JOINTS.index("thorax")] - ankles.mean(axis=1)).mean(axis=0))
    weights = np.ones(len(joints))
    for _ in range(10):
        lower = ankles[np.arange(len(ankles)), (ankles @ up).argmin(axis=1)]
        centre = np.average(lower, axis=0, weights=weights)
        normal = np.linalg.eigh(np.cov(lower.T, aweights=weights))[1][:, 0]
        up = normal * np.sign(normal @ up)
        weights = cauchy_weights((lower - centre) @ up, 0.01)
    return up, float(-centre @ up)
