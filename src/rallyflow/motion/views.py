"""One person's 2D poses in one or more cameras, their file, and the cameras that took them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.files import read_arrays
from rallyflow.geometry.camera import Camera
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.formats.arrays import as_text, is_numeric, read_names_and_rate
from rallyflow.motion.formats.recording import check_magnitude
from rallyflow.motion.rays import Rays
from rallyflow.motion.triangulation import typical_miss
from rallyflow.skeletons.identify import find_skeleton
from rallyflow.skeletons.layouts import SKELETONS

MIN_CONFIDENCE = 0.1
"""The least confidence of a 2D keypoint that is used. Below it, a detector is only guessing."""
SAMPLE_FRAMES = 50
"""The number of frames that are sampled to tell whether cameras and views belong together."""
DOUBTFUL_MISS = 0.04
"""The median distance of camera rays from their joints, in body lengths, that is warned of. Good rigs give 0.02."""
WRONG_MISS = 0.1
"""The median distance of camera rays from their joints, in body lengths, at which a calibration is refused."""
FORMAT = "Save 'poses' as (cameras, frames, joints, 2) in pixels, and 'cameras' as their ids, in one .npz file."


@dataclass(frozen=True)
class Views:
    """One person's synchronised 2D poses, in one or more cameras."""

    path: Path
    joints: tuple[str, ...]
    pixels: np.ndarray
    """(cameras, frames, joints, 2) the joints' pixels in each view; NaN where a joint was not seen."""
    confidence: np.ndarray
    """(cameras, frames, joints) each keypoint's confidence, on the detector's scale; 1 if the file gives none."""
    ids: tuple[str, ...] | None
    """The cameras' ids, if the file gives them."""
    fps: float | None


def read_views(path: Path, skeleton: str | Path | None, only_if_size: int | None = None) -> Views:
    """Read one person's 2D poses in one or more cameras from an .npz or .npy file.

    With `only_if_size`, `skeleton` describes another file of that many joints, and applies here only if it can.
    """
    arrays = read_arrays(path)
    poses = arrays.pop("poses" if "poses" in arrays else "array", None)
    if poses is None or not is_numeric(poses):
        raise InputError(f"{path}: has no numbers named 'poses'. {FORMAT}")
    if poses.ndim not in (3, 4) or poses.shape[-1] not in (2, 3) or not poses.size:
        raise InputError(f"{path}: has the shape {poses.shape}. {FORMAT}")
    poses = poses.reshape(-1, *poses.shape[-3:]).astype(float)
    check_magnitude(path, poses.swapaxes(0, 1))
    ids = as_text(arrays.pop("cameras")) if "cameras" in arrays else None
    if ids is not None and not len(ids) == len(set(ids)) == len(poses):
        raise InputError(f"{path}: has {len(poses)} views, but {len(set(ids))} different camera ids. {FORMAT}")

    size = poses.shape[2]
    names, fps = read_names_and_rate(path, arrays, size, known=() if ids else ("cameras",))
    if only_if_size not in (None, size):
        skeleton = None
    if skeleton in (None, "physcap16") and size == SKELETONS["mpii16"].size:
        skeleton = "mpii16"  # PhysCap's layout, of the same size, is only ever 3D.
    layout = find_skeleton(path, size, names, skeleton)

    pixels, confidence = poses[..., :2], poses[..., 2:].prod(axis=-1, keepdims=True)
    seen = np.isfinite(poses).all(axis=-1) & pixels.any(axis=-1) & (confidence[..., 0] >= MIN_CONFIDENCE)
    joints = layout.select(np.where(seen[..., None], np.concatenate([pixels, confidence], axis=-1), np.nan))
    return Views(path, layout.names, joints[..., :2], joints[..., 2], ids, fps)


def find_cameras(views: Views, path: Path) -> list[Camera]:
    """The calibrated camera of each 2D view, from a cameras file. Of several rigs, that whose rays meet best."""
    rigs = _rigs_with_every_camera(views, path)
    if len(views.pixels) > 1:
        return _best_rig(views, list(rigs.values()), path)
    if len(rigs) > 1:
        raise InputError(
            f"{path}: has this camera under {' and '.join(rigs)}, and one view cannot tell which is meant. "
            "Give a file with only the right one."
        )
    return next(iter(rigs.values()))


def _rigs_with_every_camera(views: Views, path: Path) -> dict[str, list[Camera]]:
    """Each rig that has a camera for every view, with those cameras in the views' order."""
    rigs = read_rigs(path)
    fitting = {
        name: [rig[key] for key in views.ids or rig]
        for name, rig in rigs.items()
        if (set(views.ids) <= set(rig) if views.ids else len(rig) == len(views.pixels))
    }
    if not fitting:
        known = ", ".join(dict.fromkeys(key for rig in rigs.values() for key in rig))
        wanted = f"the cameras {', '.join(views.ids)}" if views.ids else f"{len(views.pixels)} cameras with no ids"
        raise InputError(
            f"{path}: has the cameras {known}, but {views.path.name} has {wanted}. Use the same ids in both."
        )
    return fitting


def _best_rig(views: Views, rigs: list[list[Camera]], path: Path) -> list[Camera]:
    seen_twice = (~np.isnan(views.pixels[..., 0])).sum(axis=0) >= 2
    usable = np.flatnonzero(seen_twice.mean(axis=1) > 0.5)
    if not len(usable):
        raise InputError(f"{views.path}: in no frame do two cameras see the body. Give views that overlap.")
    sample = views.pixels[:, usable[:: max(1, len(usable) // SAMPLE_FRAMES)]]
    misses = [typical_miss(Rays.from_cameras(rig, sample)) for rig in rigs]
    cure = "Check that the views are in step and in pixels, that their ids are right, and that T is a position."
    if not min(misses) < WRONG_MISS:
        raise InputError(f"{path}: the rays of these cameras through {views.path.name} do not meet. {cure}")
    if min(misses) > DOUBTFUL_MISS:
        warn(f"The cameras' rays miss each other by {min(misses):.0%} of the body's length. {cure}")
    return rigs[int(np.argmin(misses))]
