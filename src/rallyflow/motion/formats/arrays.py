"""NumPy files of joint positions."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, check_unused
from rallyflow.files import read_arrays
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.motion import FORMAT_KEY, Motion
from rallyflow.skeletons.joints import CORE_JOINTS

RATE_KEYS = ("fps", "frame_rate", "framerate", "mocap_framerate", "mocap_frame_rate")
"""The names of an array that holds the frames per second, in any letter case. The last two are AMASS's."""


def read_numpy(path: Path) -> Recording:
    """The points of an .npy or .npz file, with the rate and the points' names where it has them."""
    arrays = read_arrays(path)
    if FORMAT_KEY in arrays:
        return _read_ours(path)
    points = as_points(path, arrays.pop(_positions_key(path, arrays)))
    names, fps = read_names_and_rate(path, arrays, points.shape[1])
    return Recording(path, points, names, fps)


def as_points(path: Path, array: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) from that shape, from flattened joints, or with a confidence after x, y and z."""
    points = np.squeeze(array) if array.ndim > 3 else array
    if points.ndim == 2 and points.shape[1] % 3 == 0:
        points = points.reshape(len(points), points.shape[1] // 3, 3)
    if points.ndim != 3 or points.shape[2] not in (3, 4) or not points.size or not is_numeric(points):
        raise InputError(
            f"{path}: has the shape {array.shape}. Save one person's 3D joint positions as (frames, joints, 3)."
        )
    return points[..., :3].astype(float)


def read_names_and_rate(
    path: Path, others: dict[str, np.ndarray], size: int, known: tuple[str, ...] = ()
) -> tuple[tuple[str, ...] | None, float | None]:
    """The names of `size` points and the frames per second, from the arrays beside the poses; None where absent.

    Any array that is neither is reported. `known` are other optional arrays, whose names it may be a slip for.
    """
    texts = [key for key, array in others.items() if array.dtype.kind in "US" and array.shape == (size,)][:1]
    rates = {key: _rate(path, key, array) for key, array in others.items() if key.lower() in RATE_KEYS}
    if len(set(rates.values())) > 1:
        stated = " and ".join(f"{key} is {fps:g}" for key, fps in rates.items())
        raise InputError(f"{path}: states two rates: {stated}. Keep the rate of these frames.")
    check_unused(path, others, [*texts, *(rates or ["fps"]), *known], kind="array")
    return (as_text(others[texts[0]]) if texts else None), next(iter(rates.values()), None)


def is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "fiu"


def as_text(array: np.ndarray) -> tuple[str, ...]:
    """An array's text, bytes or numbers, as a flat tuple of text."""
    items = array.ravel().tolist()
    return tuple(item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items)


def _rate(path: Path, key: str, array: np.ndarray) -> float:
    try:
        [fps] = set(as_text(array)) if not is_numeric(array) else np.unique(array)
        return float(fps)
    except ValueError:
        raise InputError(f"{path}: the array '{key}' is not one number. Save the frames per second in it.") from None


def _read_ours(path: Path) -> Recording:
    motion = Motion.load(path)
    points = as_points(path, motion.positions)
    if not set(CORE_JOINTS) <= set(motion.joints) or len(motion.joints) != points.shape[1]:
        raise InputError(f"{path}: does not name every joint of a rallyflow motion. Make it again.")
    return Recording(path, points, motion.joints, motion.fps, units=1.0, up="z", is_ours=True)


def _positions_key(path: Path, arrays: dict[str, np.ndarray]) -> str:
    """The name of the array that holds the joints: "positions", or the only one that can."""
    numeric = {key: array for key, array in arrays.items() if is_numeric(array)}
    if "positions" in numeric:
        return "positions"
    if len(numeric) == len(arrays) == 1:
        return next(iter(numeric))
    found = [key for key, array in numeric.items() if array.ndim >= 3 and array.shape[-1] in (3, 4)]
    if not found and "betas" in arrays:
        raise InputError(f"{path}: holds SMPL parameters, not positions. Run the body model and save its joints.")
    found = found or [key for key, array in numeric.items() if array.ndim == 2]
    if len(found) != 1:
        raise InputError(
            f"{path}: it is not clear which array holds the joints (there are: {', '.join(arrays) or 'none'}). "
            "Save them as numbers, under the name 'positions'."
        )
    return found[0]
