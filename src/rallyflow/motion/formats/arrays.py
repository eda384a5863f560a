"""NumPy files of joint positions or HumanML3D's features, for one motion or for a generator's batch."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, check_unused
from rallyflow.files import read_arrays
from rallyflow.motion.formats import humanml3d
from rallyflow.motion.formats.recording import Recording, check_magnitude
from rallyflow.motion.formats.shapes import as_batch, is_numeric, outline, positions_key, refuse_smpl_parameters
from rallyflow.motion.motion import FORMAT_KEY, Motion
from rallyflow.skeletons.joints import CORE_JOINTS

RATE_KEYS = ("fps", "frame_rate", "framerate", "mocap_framerate", "mocap_frame_rate")
"""The names of an array that holds the frames per second, in any letter case. The last two are AMASS's."""
BATCH_KEYS = ("lengths", "text", "num_samples", "num_repetitions")
"""What the Motion Diffusion Model (MDM) saves beside a batch: each sample's frames and prompt, and two counts."""


def read_numpy(path: Path, sample: int | None = None) -> Recording:
    """The points of an .npy or .npz file, or of one sample of it, with the rate and names where it has them."""
    arrays = _load(path) if sample is None else dict(_load_batch(path.absolute(), _version(path)))
    if FORMAT_KEY in arrays:
        return _read_ours(path)
    batch = as_batch(path, arrays.pop(positions_key(path, arrays)))
    if (sample is None and len(batch) > 1) or not 0 <= (sample or 0) < len(batch):
        raise InputError(f"{path}: holds {len(batch)} motions. Set sample to one of 0 to {len(batch) - 1}.")
    facts = {key: np.ravel(arrays.pop(key)) for key in BATCH_KEYS if key in arrays}
    frames = batch[sample or 0, : _length(path, facts.get("lengths"), batch.shape, sample or 0)].astype(float)
    if len(batch) > 1:
        frames = _without_padding(frames)
    check_magnitude(path, frames)
    is_features = frames.ndim == 2
    points = humanml3d.joints_from_features(path, frames) if is_features else frames
    names, fps = read_names_and_rate(path, arrays, points.shape[1], known=BATCH_KEYS[:1] if len(batch) > 1 else ())
    prompts = as_text(facts["text"]) if len(facts.get("text", ())) == len(batch) else None
    return Recording(
        path,
        points,
        names,
        fps,
        usual_fps=humanml3d.FPS if is_features else None,
        usual_up="y" if is_features or len(batch) > 1 else None,
        prompt=prompts[sample or 0] if prompts else None,
    )


def as_points(path: Path, array: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) from an array of one motion, in any of the shapes that a NumPy file may have."""
    frames = as_batch(path, array)[0].astype(float)
    return humanml3d.joints_from_features(path, frames) if frames.ndim == 2 else frames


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
    return Recording(path, points, motion.joints, motion.fps, units=1.0, up="z", is_ours=True, start_s=motion.start_s)


def _load(path: Path) -> dict[str, np.ndarray]:
    """The file's arrays. A pickle is refused with the line that converts its kind."""
    shapes = outline(path)
    pickled = [key for key, array in shapes.items() if array.dtype.hasobject]
    if pickled and (list(shapes) != ["array"] or not shapes["array"].ndim):
        refuse_smpl_parameters(path, shapes)
        opened = f"numpy.load({str(path)!r}, allow_pickle=True)"
        if list(shapes) == ["array"]:
            plain = f"{{k: v for k, v in {opened}.item().items() if numpy.asarray(v).dtype != object}}"
        else:
            plain = f"{{k: v.tolist() for k, v in {opened}.items() if v.ndim or v.dtype != object}}"
        raise InputError(
            f"{path}: is pickled, as MDM's results.npy is, and opening a pickle can run code. If you trust it, "
            f"convert it with: numpy.savez('plain.npz', **{plain})"
        )
    return read_arrays(path)


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat() if path.is_file() else None
    return (status.st_ino, status.st_size, status.st_ctime_ns) if status else ()


@lru_cache(maxsize=1)
def _load_batch(path: Path, version: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Kept while the file's `version` stays, since every row of a batch is checked in turn."""
    return _load(path)


def _length(path: Path, lengths: np.ndarray | None, shape: tuple[int, ...], sample: int) -> int:
    """How many of a sample's frames are its motion."""
    samples, frames = shape[:2]
    if lengths is None:
        return frames
    if not is_numeric(lengths) or len(lengths) != samples or not 1 <= lengths[sample] < np.inf:
        raise InputError(f"{path}: the array 'lengths' does not give the frames of {samples} motions. Mend it.")
    return int(lengths[sample])


def _without_padding(frames: np.ndarray) -> np.ndarray:
    """The frames before the zeros or NaN that bring a sample to the length of its batch."""
    used = np.flatnonzero(np.nan_to_num(frames).reshape(len(frames), -1).any(axis=1))
    return frames[: used[-1] + 1] if len(used) else frames
