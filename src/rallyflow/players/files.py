"""Read and write players' poses."""

import re
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays, read_text
from rallyflow.players.fixture import read_fixture_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO17

FORMAT_VERSION = 1
MAX_SLOTS = 4
_TRAILING_SHAPES = {"keypoints": (len(COCO17), 3), "boxes": (4,), "world": (33, 3)}


def write_poses(poses: PlayerPoses, path: Path) -> None:
    arrays = {name: getattr(poses, name) for name in _TRAILING_SHAPES}
    arrays = {name: array.astype(np.float32, copy=False) for name, array in arrays.items() if array is not None}
    with path.open("wb") as file:  # Given a name, numpy would add ".npz" to it.
        np.savez_compressed(file, version=FORMAT_VERSION, first_frame=poses.first_frame, **arrays)


def read_poses(path: Path) -> PlayerPoses:
    """Read a poses.npz, which needs only `keypoints` and `boxes`, or the poses of a replay fixture (.json)."""
    if path.suffix.lower() == ".json":
        return read_fixture_poses(path)
    arrays = read_arrays(path)
    if _whole_number(path, arrays, "version") > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer rallyflow. Upgrade, or estimate the poses again.")
    for name in ("keypoints", "boxes"):
        if name not in arrays:
            raise InputError(
                f"{path}: has no array '{name}' (it has {', '.join(arrays) or 'none'}). "
                "Save it with numpy.savez(FILE, keypoints=..., boxes=...)."
            )
    leading = arrays["keypoints"].shape[:2]
    checked = {name: _checked(path, name, arrays[name], leading) for name in _TRAILING_SHAPES if name in arrays}
    if not 1 <= leading[1] <= MAX_SLOTS:
        raise InputError(f"{path}: has {leading[1]} players. Keep 1 to {MAX_SLOTS}: near, far, then their partners.")
    first_frame = _whole_number(path, arrays, "first_frame")
    return PlayerPoses(checked["keypoints"], checked["boxes"], first_frame, checked.get("world"))


def has_poses(path: Path) -> bool:
    """Whether a track file is a replay fixture that lists a player, without parsing it."""
    if path.suffix.lower() != ".json":
        return False
    try:
        return re.search(r'"players_per_frame"\s*:\s*\[[\s\[\],nul]*\{', read_text(path)) is not None
    except InputError:  # Reading the track says why.
        return False


def _checked(path: Path, name: str, array: np.ndarray, leading: tuple[int, ...]) -> np.ndarray:
    trailing = _TRAILING_SHAPES[name]
    if array.shape != (*leading, *trailing):
        raise InputError(
            f"{path}: '{name}' has shape {array.shape}. Save it as (frames, players, {', '.join(map(str, trailing))}), "
            "with the same frames and players in every array."
        )
    if array.dtype.kind not in "fiu" or np.isinf(array).any():
        raise InputError(f"{path}: '{name}' holds text or infinities. Save numbers, with NaN where a player is absent.")
    return array.astype(np.float32, copy=False)


def _whole_number(path: Path, arrays: dict[str, np.ndarray], name: str) -> int:
    value = arrays.get(name, np.array(0))
    if value.shape != () or value.dtype.kind not in "iu" or value < 0:
        raise InputError(f"{path}: '{name}' is not one whole number from 0. Mend it, or leave it out.")
    return int(value)
