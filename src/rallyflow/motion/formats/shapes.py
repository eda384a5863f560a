"""Find the array that holds a file's motion, and what its axes mean, from shapes alone and without loading it."""

import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from rallyflow.errors import InputError, quoted
from rallyflow.files import read_array_header
from rallyflow.motion.formats import humanml3d, smpl
from rallyflow.motion.formats.contents import entries_of_file
from rallyflow.motion.formats.recording import MAX_HOURS, frames_between
from rallyflow.motion.settings import ARRAY_SUFFIXES
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.layouts import layouts_for

POSITION_KEYS = ("positions", "keypoints3d_optim")
"""The names of a file's array of joints, best first, for where it has several. The second is AIST++'s."""
MAX_SAMPLES = 10_000
"""The most motions in one batch file. Each is a row of the study, with jobs of its own."""


def batch_size(path: Path) -> int:
    """The number of motions in a file: 1 unless it is an array file with a readable batch."""
    if path.suffix.lower() in ARRAY_SUFFIXES and path.is_file():
        with suppress(InputError):
            entries = [arrays] if (arrays := _outline(path)) else entries_of_file(path)
            key = positions_key(path, entries[0]) if len(entries) == 1 else None
            return check_batch_size(path, len(as_batch(path, entries[0][key]) if key else entries))
    return 1


def check_length(path: Path, fps: float | None, start: float | None, end: float | None) -> None:
    """Refuse a NumPy file of one array that is too long at this rate, by its header and before it is loaded."""
    arrays = list(_outline(path).values())
    batch = _in_order(arrays[0]) if len(arrays) == 1 else None
    if fps and batch is not None and len(batch) == 1 and batch.shape[1] > MAX_HOURS * 3600 * fps:
        frames_between(path, batch.shape[1], fps, start, end)


def check_batch_size(path: Path, size: int) -> int:
    if size > MAX_SAMPLES:
        raise InputError(f"{path}: holds {size:,} motions, and the limit is {MAX_SAMPLES:,}. Split it.")
    return size


def as_batch(path: Path, array: np.ndarray) -> np.ndarray:
    """A motion array as (samples, frames, joints, 3), or as (samples, frames, 263) for HumanML3D's features."""
    batch = _in_order(array)
    is_too_small = batch is not None and len(batch) > 1 and min(batch.shape[1:3]) < len(LIMB_JOINTS)
    if batch is None or is_too_small or not batch.size or not is_numeric(batch):
        raise InputError(
            f"{path}: has the shape {array.shape}. Save one person's 3D joint positions as (frames, joints, 3), "
            "or a batch as (samples, frames, joints, 3) or (samples, joints, 3, frames)."
        )
    check_batch_size(path, len(batch))
    return batch


def positions_key(path: Path, arrays: Mapping[str, np.ndarray]) -> str | None:
    """The name of the array of joint positions among a file's arrays; None where SMPL parameters must give them."""
    numeric = {key: array for key, array in arrays.items() if is_numeric(array)}
    if named := [key for key in POSITION_KEYS if key in numeric]:
        return named[0]
    found = [key for key, array in numeric.items() if array.ndim >= 3 and array.shape[-1] in (3, 4)]
    found = [key for key in found if "marker" not in key]
    if smpl.has_parameters(arrays):
        # Beside parameters there are also a mesh's vertices, a hand's rotations, and joints in a camera's frame.
        found = [key for key in found if key not in smpl.ROTATION_KEYS and layouts_for(numeric[key].shape[-2])]
        return found[0] if len(found) == 1 and not smpl.habits_of(arrays).fps else None
    found = found or [key for key, array in numeric.items() if array.ndim == 2 or len(arrays) == 1]
    found = found or [key for key, array in numeric.items() if array.ndim > 2]
    if len(found) != 1:
        raise InputError(
            f"{path}: it is not clear which array holds the joints (there are: {quoted(arrays) or 'none'}). "
            "Save them as numbers, under the name 'positions'."
        )
    return found[0]


def is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu"


def _in_order(array: np.ndarray) -> np.ndarray | None:
    """A motion array reshaped to (samples, frames, joints, 3) or (samples, frames, 263); None if they fit neither."""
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


def _outline(path: Path) -> dict[str, np.ndarray]:
    """Dummy arrays of each shape and type in a NumPy file, from its headers alone; none for a pickle or on damage."""
    with suppress(Exception), path.open("rb") as file:  # The reader says what the damage is.
        if not file.peek().startswith(b"PK"):
            return {"array": _stand_in(file, path.stat().st_size)}
        with zipfile.ZipFile(file) as archive:
            return {
                member.filename.removesuffix(".npy"): _stand_in(archive.open(member), member.file_size)
                for member in archive.infolist()
            }
    return {}


def _stand_in(file: IO[bytes], size: int) -> np.ndarray:
    shape, _, dtype = read_array_header(file)
    if dtype.hasobject or math.prod(shape) > size:
        raise ValueError("The header does not describe what the file holds.")
    return np.broadcast_to(np.zeros((), dtype.kind if dtype.kind in "USV" else dtype), shape)
