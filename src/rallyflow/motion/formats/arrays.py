"""NumPy files of joint positions."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.motion.motion import CORE_JOINTS, FORMAT_KEY, Motion
from rallyflow.motion.recording import Recording

RATE_KEYS = ("fps", "frame_rate", "framerate", "mocap_framerate", "mocap_frame_rate")


def read_numpy(path: Path) -> Recording:
    arrays = read_arrays(path)
    if FORMAT_KEY in arrays:
        return _read_ours(path)
    points = as_points(path, _positions(path, arrays))
    return Recording(path, points, stored_names(arrays, points.shape[1]), stored_rate(arrays))


def as_points(path: Path, array: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) from that shape, from flattened joints, or with a confidence after x, y and z."""
    points = np.squeeze(array) if array.ndim > 3 else array
    if points.ndim == 2 and points.shape[1] % 3 == 0:
        points = points.reshape(len(points), points.shape[1] // 3, 3)
    if points.ndim != 3 or points.shape[2] not in (3, 4) or not points.size:
        raise InputError(
            f"{path}: has the shape {array.shape}. Save one person's 3D joint positions as (frames, joints, 3)."
        )
    return points[..., :3].astype(float)


def stored_rate(arrays: dict[str, np.ndarray]) -> float | None:
    rates = (arrays[key] for key in RATE_KEYS if key in arrays)
    return next((float(rate.item()) for rate in rates if rate.size == 1 and is_numeric(rate)), None)


def stored_names(arrays: dict[str, np.ndarray], size: int) -> tuple[str, ...] | None:
    texts = (array for array in arrays.values() if array.dtype.kind in "US" and array.shape == (size,))
    return next((tuple(text.astype(str).tolist()) for text in texts), None)


def is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu"


def _read_ours(path: Path) -> Recording:
    motion = Motion.load(path)
    points = as_points(path, motion.positions)
    if not set(CORE_JOINTS) <= set(motion.joints) or len(motion.joints) != points.shape[1]:
        raise InputError(f"{path}: does not name every joint of a rallyflow motion. Make it again.")
    return Recording(path, points, motion.joints, motion.fps, units=1.0, up="z", is_ours=True)


def _positions(path: Path, arrays: dict[str, np.ndarray]) -> np.ndarray:
    numeric = {name: array for name, array in arrays.items() if is_numeric(array)}
    if "positions" in numeric or (len(numeric) == len(arrays) == 1):
        return numeric.get("positions", next(iter(numeric.values())))
    found = [array for array in numeric.values() if array.ndim >= 3 and array.shape[-1] in (3, 4)]
    if not found and "betas" in arrays:
        raise InputError(f"{path}: holds SMPL parameters, not positions. Run the body model and save its joints.")
    found = found or [array for array in numeric.values() if array.ndim == 2]
    if len(found) != 1:
        raise InputError(
            f"{path}: it is not clear which array holds the joints (there are: {', '.join(arrays) or 'none'}). "
            "Save them as numbers, under the name 'positions'."
        )
    return found[0]
