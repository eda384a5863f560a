"""A treadmill's belt, found from the feet that ride on it."""

from dataclasses import replace

import numpy as np
from scipy.signal import detrend

from rallyflow.geometry.vectors import length
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES

MIN_BELT_M_S = 0.3
"""Feet that ride back more slowly only shuffle."""
MAX_DRIFT = 0.25
"""The share of the belt's speed at which a body may drift along it."""
MIN_SWAY_M = 0.003
"""The pelvis of anyone who walks sways by a centimetre or more (RMS). One that sways less than this was pinned."""
PLANTED_M = 0.025
"""A foot point is planted within this height of its own lowest level."""
LOWEST_SHARE = 0.1
"""The quantile of a point's height that is that level."""
RIDING = 0.25
"""A planted point rides on the belt if their velocities differ by under this share of its speed."""
MIN_RIDING_SHARE = 0.4
"""Of the planted points, on each foot and in each half of the motion. The others land, or swing low."""


def belt_velocity(motion: Motion) -> np.ndarray:
    """(3,) m/s at which the floor moves under the motion; zero where it is no treadmill.

    On a treadmill the pelvis sways in place, while both feet are carried one way at one speed whenever they are down.
    """
    none = np.zeros(3)
    pelvis = motion.middle("hip")[:, :2]
    sway = min(np.sqrt(detrend(path, axis=0).var(axis=0).sum()) for path in (pelvis, motion.joint("pelvis")[:, :2]))
    feet = [_planted_velocities(motion, side) for side in SIDES]
    times, velocities = (np.concatenate(values) for values in zip(*feet, strict=True))
    belt = np.median(velocities, axis=0)
    drift = length(pelvis[-1] - pelvis[0]) * motion.fps / (len(motion) - 1)
    if length(belt) < max(MIN_BELT_M_S, drift / MAX_DRIFT) or sway < MIN_SWAY_M:
        return none
    rides = length(velocities - belt) < RIDING * length(belt)
    is_left, is_early = np.arange(len(times)) < len(feet[0][0]), times < len(motion) / 2
    if any(rides[part].sum() <= MIN_RIDING_SHARE * part.sum() for part in (is_left, ~is_left, is_early, ~is_early)):
        return none
    return np.append(np.median(velocities[rides], axis=0), 0)


def over_belt(motion: Motion, belt: np.ndarray) -> Motion:
    """The motion as seen from a belt of this velocity: the body travels, and its planted feet are still."""
    return replace(motion, positions=motion.positions - belt_travel(belt, len(motion), motion.fps))


def belt_travel(belt: np.ndarray, frames: int, fps: float) -> np.ndarray:
    """(frames, 1, 3) metres that the belt has run by each frame."""
    return np.outer(np.arange(frames) / fps, belt)[:, None]


def _planted_velocities(motion: Motion, side: str) -> tuple[np.ndarray, np.ndarray]:
    """The frame and the horizontal velocity of each of a foot's points whenever it is planted."""
    names = [name for part in ("heel", "toe") if (name := f"{side}_{part}") in motion.joints] or [f"{side}_ankle"]
    points = np.stack([motion.joint(name) for name in names], axis=1)
    planted = points[..., 2] <= np.quantile(points[..., 2], LOWEST_SHARE, axis=0) + PLANTED_M
    return np.nonzero(planted)[0], np.gradient(points[..., :2], axis=0)[planted] * motion.fps
