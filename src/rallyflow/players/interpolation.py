"""Interpolate a player's box and joints into every frame, from the few in which they were detected or posed."""

from collections.abc import Sequence

import numpy as np

from rallyflow.geometry.boxes import centres
from rallyflow.players.poses import PlayerPoses, correct_flips
from rallyflow.players.schedule import TICK_S
from rallyflow.players.sightings import Sighting

MAX_GAP_S = 3.5 * TICK_S
"""The most seconds between two boxes over which a player is interpolated, as when they pass behind another."""
FADE_S = 0.35
"""Seconds from the nearest pose at which an interpolated joint's confidence has fallen to 1/e of that pose's."""


def fill_slot(poses: PlayerPoses, slot: int, path: Sequence[Sighting], longest_pause: float) -> None:
    """Write one player's detections into their slot of the poses, in place, interpolating boxes and joints.

    A row that is over `longest_pause` seconds from any pose has a box alone.
    """
    assert poses.time is not None and poses.world is not None
    posed = {frame - poses.first_frame: pose for each in path for frame, pose in each.poses.items()}
    boxes = {each.frame - poses.first_frame: each.box for each in path} | {row: one.box for row, one in posed.items()}
    rows = np.array(sorted(boxes))
    times = poses.time[rows]
    gaps = np.diff(times, prepend=-np.inf, append=np.inf)[times.searchsorted(poses.time)]
    shown = np.flatnonzero((gaps <= MAX_GAP_S) | (_to_nearest(poses.time, times) <= TICK_S / 2))
    poses.boxes[shown, slot] = _interpolated(poses.time[shown], times, np.array([boxes[row] for row in rows]))
    if not posed:
        return
    rows = np.array(sorted(posed))
    times, middles = poses.time[rows], np.pad(centres(poses.boxes[:, slot]), ((0, 0), (0, 1)))[:, None]
    keypoints, world = (np.array([getattr(posed[row], name) for row in rows]) for name in ("keypoints", "world"))
    correct_flips(keypoints, world, poses.boxes[rows, slot], times)
    shown = shown[_to_nearest(poses.time[shown], times) <= 1.5 * longest_pause]
    poses.keypoints[shown, slot] = middles[shown] + _interpolated(poses.time[shown], times, keypoints - middles[rows])
    poses.keypoints[shown, slot, :, 2] *= np.exp(-((_to_nearest(poses.time[shown], times)[:, None] / FADE_S) ** 2))
    poses.world[shown, slot] = _interpolated(poses.time[shown], times, world)


def _to_nearest(times: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(times,) seconds from each time to the nearest of the sorted `known` times."""
    padded, after = np.concatenate([[-np.inf], known, [np.inf]]), known.searchsorted(times)
    return np.minimum(times - padded[after], padded[after + 1] - times)


def _interpolated(times: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(times, ...) linear interpolation of the (known, ...) values. Beyond the ends they stay constant."""
    places = np.interp(times, known, np.arange(len(known)))
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    return values[before] + ((places - before) * (values[after] - values[before]).T).T
