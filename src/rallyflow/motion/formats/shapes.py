"""Which array of a NumPy file holds the motion, and what its axes are. Only shapes are needed, so nothing is loaded."""

import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from rallyflow.errors import InputError, quoted
from rallyflow.motion.formats import humanml3d
from rallyflow.skeletons.joints import LIMB_JOINTS

SMPL_KEYS = {"betas", "global_orient", "body_pose", "pose_body", "root_orient", "smpl_poses", "thetas", "trans"}
"""Any of these, with no array of joints beside it, marks the parameters of a body model."""
SMPL_ROTATION_KEYS = {"poses", "pose", "global_orient", "body_pose", "pose_body", "root_orient", "smpl_poses", "thetas"}
"""Among those parameters these may have the shape of joints."""
MAX_SAMPLES = 10_000
"""In one batch. Each is a row of the study, with jobs of its own."""


def outline(path: Path) -> dict[str, np.ndarray]:
    """Stand-ins of the shape and type of each array in a file, from its headers; none if it is damaged."""
    with suppress(Exception), path.open("rb") as file:  # The reader says what the damage is.
        if not file.peek().startswith(b"PK"):
            return {"array": _stand_in(file, path.stat().st_size)}
        with zipfile.ZipFile(file) as archive:
            return {
                member.filename.removesuffix(".npy"): _stand_in(archive.open(member), member.file_size)
                for member in archive.infolist()
            }
    return {}


def batch_size(path: Path) -> int:
    """How many motions a file holds: 1 unless it is a NumPy file of a batch that can be read."""
    if path.suffix.lower() in (".npy", ".npz") and path.is_file():
        with suppress(InputError):
            arrays = outline(path)
            return len(as_batch(path, arrays[positions_key(path, arrays)]))
    return 1


def as_batch(path: Path, array: np.ndarray) -> np.ndarray:
    """A view of the array as (samples, frames, joints, 3), or as (samples, frames, 263) for HumanML3D's features."""
    batch = _in_order(array)
    is_too_small = batch is not None and len(batch) > 1 and min(batch.shape[1:3]) < len(LIMB_JOINTS)
    if batch is None or is_too_small or not batch.size or not is_numeric(batch):
        raise InputError(
            f"{path}: has the shape {array.shape}. Save one person's 3D joint positions as (frames, joints, 3), "
            "or a batch as (samples, frames, joints, 3) or (samples, joints, 3, frames)."
        )
    if len(batch) > MAX_SAMPLES:
        raise InputError(f"{path}: holds {len(batch):,} motions, and the limit is {MAX_SAMPLES:,}. Split it.")
    return batch


def positions_key(path: Path, arrays: Mapping[str, np.ndarray]) -> str:
    """The name of the array that holds the joints: "positions", or the only one that can."""
    numeric = {key: array for key, array in arrays.items() if is_numeric(array)}
    if "positions" in numeric:
        return "positions"
    if len(numeric) == len(arrays) == 1:
        return next(iter(numeric))
    refuse_smpl_parameters(path, arrays)
    found = _joint_arrays(arrays) or [key for key, array in numeric.items() if array.ndim == 2]
    found = found or [key for key, array in numeric.items() if array.ndim > 2]
    if len(found) != 1:
        raise InputError(
            f"{path}: it is not clear which array holds the joints (there are: {quoted(arrays) or 'none'}). "
            "Save them as numbers, under the name 'positions'."
        )
    return found[0]


def refuse_smpl_parameters(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    if "positions" not in arrays and _has_smpl_parameters(arrays) and not _joint_arrays(arrays):
        raise InputError(
            f"{path}: holds SMPL parameters, which give positions only with the licensed body model. "
            "Convert them with the recipe under 'SMPL parameters' in docs/motions.md."
        )


def is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu"


def _in_order(array: np.ndarray) -> np.ndarray | None:
    """The array with its axes as `as_batch` gives them, or None. A fourth value for a joint is a confidence."""
    if array.shape[1:3] == (humanml3d.FEATURES, 1) and array.ndim == 4:  # As the Motion Diffusion Model samples them.
        return array[:, :, 0].swapaxes(1, 2)
    array = np.squeeze(array) if array.ndim > 3 else array
    match array.shape:
        case (_, humanml3d.FEATURES):
            return array[None]
        case (frames, width) if width % 3 == 0:
            return array.reshape(1, frames, width // 3, 3)
        case (_, _, 3 | 4):
            return array[None, ..., :3]
        case (_, 3, _):
            return np.moveaxis(array, 2, 0)[None]
        case (_, _, humanml3d.FEATURES):
            return array
        case (_, _, _, 3 | 4):
            return array[..., :3]
        case (_, _, 3, _):
            return np.moveaxis(array, 3, 1)
    return None


def _has_smpl_parameters(arrays: Mapping[str, np.ndarray]) -> bool:
    """A translation alone may also stand beside joint positions, so it counts only with flat rotations."""
    flat_poses = "poses" in arrays and arrays["poses"].ndim == 2
    return bool(SMPL_KEYS.intersection(arrays) - (set() if flat_poses else {"trans"}))


def _joint_arrays(arrays: Mapping[str, np.ndarray]) -> list[str]:
    """The names of the arrays that end in three coordinates for each of several points, and are no rotations."""
    others = SMPL_ROTATION_KEYS if _has_smpl_parameters(arrays) else ()
    shaped = (key for key, array in arrays.items() if array.ndim >= 3 and array.shape[-1] in (3, 4))
    return [key for key in shaped if is_numeric(arrays[key]) and key not in others and "marker" not in key]


def _stand_in(file: IO[bytes], size: int) -> np.ndarray:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if math.prod(shape) > size:
        raise EOFError("The header claims more than the file holds.")
    return np.broadcast_to(np.zeros((), dtype.kind if dtype.kind in "OUSV" else dtype), shape)
