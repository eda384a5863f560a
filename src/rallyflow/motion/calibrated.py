"""A motion from what calibrated cameras saw."""

from pathlib import Path
from typing import Any

from rallyflow.motion.motion import Motion
from rallyflow.motion.placement import place_motion
from rallyflow.motion.triangulation import triangulate_views

CHECKED_SECONDS = 10.0


def motion_from_views(views: Path, cameras: Path, path: Path | None = None, seed: int = 0, **declared: Any) -> Motion:
    """Triangulate the views, or use them to place the camera-relative poses of `path`.

    `declared` are the keywords of `read_motion`.
    """
    if path is None:
        return triangulate_views(views, cameras, seed=seed, **declared)
    return place_motion(path, views, cameras, **declared)


def check_views(views: Path, cameras: Path, path: Path | None = None, **declared: Any) -> None:
    """Refuse what `motion_from_views` would, from no more than the first CHECKED_SECONDS."""
    last = (declared.get("start") or 0) + CHECKED_SECONDS
    declared["end"] = min(declared.get("end") or last, last)
    motion_from_views(views, cameras, path, **declared)
