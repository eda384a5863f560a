"""Read a motion from arrays of joint positions, HumanML3D features or SMPL parameters, alone or in a batch."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, check_unused
from rallyflow.motion.body_model import joints_from_parameters
from rallyflow.motion.formats import humanml3d, smpl
from rallyflow.motion.formats.contents import Arrays
from rallyflow.motion.formats.recording import MAX_FPS, MAX_HOURS, Recording, check_magnitude, order_by_frame
from rallyflow.motion.formats.shapes import as_batch, check_batch_size, is_numeric, positions_key
from rallyflow.motion.motion import FORMAT_KEY, Motion
from rallyflow.skeletons.joints import CORE_JOINTS

RATE_KEYS = ("fps", "frame_rate", "framerate", "mocap_framerate", "mocap_frame_rate")
"""The names of an array that holds the frames per second, in any letter case. The last two are AMASS's."""
BATCH_KEYS = ("lengths", "text", "num_samples", "num_repetitions")
"""The names of the arrays that the Motion Diffusion Model (MDM) saves beside a batch of motions."""
FRAMES_KEY = "frame_ids"
"""The name of the array in which WHAM and VIBE list the video frames in which they found the person."""
RATE_DECIMALS = 3
"""The decimals to which a stored frame rate is rounded. AMASS has rates such as 120.00005."""


def read_entries(path: Path, entries: list[Arrays], sample: int | None, smpl_model: Path | None) -> Recording:
    """The raw recording of one motion, chosen by `sample` from the named arrays of each motion in a file."""
    if check_batch_size(path, len(entries)) > 1:
        entries, sample = [entries[_chosen(path, sample, len(entries))]], None
    arrays = dict(entries[0])
    if FORMAT_KEY in arrays:
        return _read_ours(path, arrays)
    if key := positions_key(path, arrays):
        recording = _read_positions(path, arrays.pop(key), arrays, sample)
    else:
        _chosen(path, sample, 1)
        points = joints_from_parameters(path, smpl.read_parameters(path, arrays), smpl_model)
        recording = Recording(path, points, fps=stated_rate(path, arrays), units=1.0)
    return _on_video_frames(smpl.with_habits(recording, arrays), arrays)


def _read_positions(path: Path, positions: np.ndarray, others: Arrays, sample: int | None) -> Recording:
    batch = as_batch(path, positions)
    sample = _chosen(path, sample, len(batch))
    facts = {key: np.ravel(others[key]) for key in BATCH_KEYS if key in others}
    frames = batch[sample, : _length(path, facts.get("lengths"), batch.shape, sample)].astype(float)
    if len(batch) > 1:
        frames = _without_padding(frames)
    check_magnitude(path, frames)
    is_features = frames.ndim == 2
    points = humanml3d.joints_from_features(path, frames) if is_features else frames
    known = [
        *facts,
        *(key for key, array in others.items() if not array.size),
        *{FRAMES_KEY} & set(others),
        *(BATCH_KEYS[:1] if len(batch) > 1 else ()),
    ]
    names, fps = read_names_and_rate(path, others, points.shape[1], known)
    prompts = as_text(facts["text"]) if len(facts.get("text", ())) == len(batch) else None
    is_humanml3d = is_features or (len(facts) == len(BATCH_KEYS) and points.shape[1] == smpl.BODY_JOINTS)
    return Recording(
        path,
        points,
        names,
        fps,
        usual_fps=humanml3d.FPS if is_humanml3d else None,
        usual_up="y" if is_humanml3d or len(batch) > 1 else None,
        prompt=prompts[sample] if prompts else None,
    )


def _chosen(path: Path, sample: int | None, size: int) -> int:
    if (sample is None and size > 1) or not 0 <= (sample or 0) < size:
        raise InputError(f"{path}: holds {size} motions. Set sample to one of 0 to {size - 1}.")
    return sample or 0


def _on_video_frames(recording: Recording, arrays: Arrays) -> Recording:
    """A pose estimator's recording, placed at its video's frame numbers, with NaN where the person was lost."""
    numbers = arrays.get(FRAMES_KEY, np.empty(0))
    is_usable = numbers.dtype.kind in "iu" and numbers.shape == recording.points.shape[:1]
    if not is_usable or not 0 <= numbers.min() < MAX_HOURS * 3600 * MAX_FPS:
        return recording
    points = order_by_frame(recording.path, numbers, recording.points)
    return replace(recording, points=points, start_frame=int(numbers.min()))


def as_points(path: Path, array: np.ndarray) -> np.ndarray:
    """(frames, joints, 3) the joint positions in an array of one motion, in any shape that a NumPy file may have."""
    frames = as_batch(path, array)[0].astype(float)
    return humanml3d.joints_from_features(path, frames) if frames.ndim == 2 else frames


def read_names_and_rate(
    path: Path, others: Arrays, size: int, known: Collection[str] = ()
) -> tuple[tuple[str, ...] | None, float | None]:
    """The names of a motion's `size` points and its frame rate, from a file's other arrays; None where absent.

    Any array that is neither is reported. `known` are other optional arrays, whose names it may be a slip for.
    """
    texts = [key for key, array in others.items() if array.dtype.kind in "US" and array.shape == (size,)]
    texts = [key for key in texts if key not in known][:1]
    fps, rates = stated_rate(path, others), [key for key in others if key.lower() in RATE_KEYS]
    check_unused(path, others, [*texts, *(rates or ["fps"]), *known], kind="array")
    return (as_text(others[texts[0]]) if texts else None), fps


def stated_rate(path: Path, arrays: Arrays) -> float | None:
    """The frame rate that one of a file's arrays states, if any does."""
    rates = {key: _rate(path, key, array) for key, array in arrays.items() if key.lower() in RATE_KEYS}
    if len(set(rates.values())) > 1:
        stated = " and ".join(f"{key} is {fps:g}" for key, fps in rates.items())
        raise InputError(f"{path}: states two rates: {stated}. Keep the rate of these frames.")
    return next(iter(rates.values()), None)


def as_text(array: np.ndarray) -> tuple[str, ...]:
    """An array's text, bytes or numbers, as a flat tuple of text."""
    items = array.ravel().tolist()
    return tuple(item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items)


def _rate(path: Path, key: str, array: np.ndarray) -> float:
    try:
        [fps] = set(as_text(array)) if not is_numeric(array) else np.unique(array)
        return round(float(fps), RATE_DECIMALS)
    except ValueError:
        raise InputError(f"{path}: the array '{key}' is not one number. Save the frames per second in it.") from None


def _read_ours(path: Path, arrays: Arrays) -> Recording:
    motion = Motion.from_arrays(path, arrays)
    points = as_points(path, motion.positions)
    if not set(CORE_JOINTS) <= set(motion.joints) or len(motion.joints) != points.shape[1]:
        raise InputError(f"{path}: does not name every joint of a rallyflow motion. Make it again.")
    recording = Recording(path, points, motion.joints, motion.fps, units=1.0, up="z", is_ours=True)
    stored = {name: getattr(motion, name) for name in ("start_s", "capture", "assumed", "tilt_doubt_deg")}
    return replace(recording, **stored)


def _length(path: Path, lengths: np.ndarray | None, shape: tuple[int, ...], sample: int) -> int:
    """The number of frames of one motion in a padded batch, by the file's `lengths` array if it has one."""
    samples, frames = shape[:2]
    if lengths is None:
        return frames
    if not is_numeric(lengths) or len(lengths) != samples or not 1 <= lengths[sample] < np.inf:
        raise InputError(f"{path}: the array 'lengths' does not give the frames of {samples} motions. Mend it.")
    return int(lengths[sample])


def _without_padding(frames: np.ndarray) -> np.ndarray:
    """One motion of a batch, without the trailing frames of zeros or NaN that pad it to the batch's length."""
    used = np.flatnonzero(np.nan_to_num(frames).reshape(len(frames), -1).any(axis=1))
    return frames[: used[-1] + 1] if len(used) else frames
