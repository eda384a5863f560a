"""One person's 2D poses in several cameras, and their file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.geometry.camera import Camera
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.formats.arrays import is_numeric, stored_names, stored_rate
from rallyflow.motion.skeletons import SKELETONS, find_skeleton

MIN_CONFIDENCE = 0.1
"""Below this, a detector is only guessing."""
FORMAT = "Save 'poses' as (cameras, frames, joints, 2) in pixels, and 'cameras' as their ids, in one .npz file."


@dataclass(frozen=True)
class Views:
    path: Path
    joints: tuple[str, ...]
    pixels: np.ndarray
    """(cameras, frames, joints, 2), NaN where a joint was not seen."""
    ids: tuple[str, ...] | None
    fps: float | None


def read_views(path: Path, skeleton: str | Path | None, only_if_size: int | None = None) -> Views:
    """With `only_if_size`, `skeleton` describes another file of that many joints, and applies here only if it can."""
    arrays = read_arrays(path)
    poses = arrays.get("poses", arrays.get("array"))
    if poses is None or not is_numeric(poses):
        raise InputError(f"{path}: has no numbers named 'poses'. {FORMAT}")
    if poses.ndim not in (3, 4) or poses.shape[-1] not in (2, 3) or not poses.size:
        raise InputError(f"{path}: has the shape {poses.shape}. {FORMAT}")
    poses = poses.reshape(-1, *poses.shape[-3:]).astype(float)
    ids = tuple(arrays.pop("cameras").astype(str).ravel().tolist()) if "cameras" in arrays else None
    if ids is not None and not len(ids) == len(set(ids)) == len(poses):
        raise InputError(f"{path}: has {len(poses)} views, but {len(set(ids))} different camera ids. {FORMAT}")
    size = poses.shape[2]
    if only_if_size not in (None, size):
        skeleton = None
    if skeleton in (None, "physcap16") and size == SKELETONS["mpii16"].size:
        skeleton = "mpii16"  # PhysCap's layout, of the same size, is only ever 3D.
    layout = find_skeleton(path, size, stored_names(arrays, size), skeleton)
    seen = (
        np.isfinite(poses).all(axis=-1) & poses[..., :2].any(axis=-1) & (poses[..., 2:] >= MIN_CONFIDENCE).all(axis=-1)
    )
    pixels = layout.select(np.where(seen[..., None], poses[..., :2], np.nan))
    return Views(path, layout.names, pixels, ids, stored_rate(arrays))


def rigs_for(views: Views, path: Path) -> dict[str, list[Camera]]:
    """Each rig of a cameras file that has a camera for every view, with those cameras in the views' order."""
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
