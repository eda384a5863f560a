"""The ground under a motion: its floor, any treadmill's belt, and when each foot is planted.

The body's lowest point shows it: how that point moves while it is down gives the belt, and where it rests, the floor.
The ground is found once, and the checks and the retargeting both read it.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.signal import detrend

from rallyflow.files import read_arrays
from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import clean_motion, resample
from rallyflow.motion.contacts import CONTACT_SPEED_M_S, foot_contacts, undersides
from rallyflow.motion.feet import bearing, flat_feet, foot_speeds, swing
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS, CleaningSettings
from rallyflow.skeletons.joints import is_sole

MIN_BELT_M_S = 0.3
"""The speed in m/s of the slowest treadmill belt. Feet that ride back more slowly only shuffle."""
MAX_DRIFT = 0.25
"""The largest net speed of a body on a treadmill, as a share of the belt's speed."""
MIN_SWAY_M = 0.003
"""The RMS sway in metres under which a pelvis counts as pinned in place. A walker's is a centimetre or more."""
RIDING = 0.25
"""The largest difference of a planted foot's velocity from a treadmill belt's, as a share of the belt's speed."""
MIN_RIDING_SHARE = 0.4
"""The least share of its stance frames in which each foot must move with the belt, for a treadmill to be found."""

RESTING_SHARE = 0.25
"""The quantile of a resting body's lowest heights that is taken as the floor. Lower ones are capture errors."""
FIRST_REST_S = 0.2
"""Seconds of a body's first or last rest on the floor over which the floor's height is first estimated."""
ORIGIN_FLOOR_M = (-0.05, 0.12)
"""The range of Z in metres in which the feet stand, in a file whose floor is meant to be at zero."""
STEP_M = 0.1
"""The height in metres of a low stair. A body that rests this far from the floor is not on it."""
ON_FLOOR_M = 0.03
"""Metres by which a planted foot is off the floor in ordinary motion capture."""
MAX_TILT = 0.025
"""The largest slope, as rise over run, that a capture's calibration error may give a level floor."""
MIN_SPREAD_M = 0.3
"""The ridge term of the fit of a floor's slope, in metres: a body that ranges less than this says little of it."""


@dataclass(frozen=True)
class Ground:
    """The floor, any treadmill belt and the foot contacts of a motion, in its own coordinates and at 25 fps."""

    belt: np.ndarray
    """(3,) the velocity of a treadmill's belt in m/s; zero where the floor is still."""
    floor: np.ndarray
    """(frames,) the floor's Z in metres under the body before cleaning. It varies only with the capture's tilt."""
    level_m: float
    """The floor's constant Z in metres under the cleaned motion, for a simulation, whose floor has no tilt."""
    contacts: np.ndarray
    """(frames, 2) whether the left and the right foot is planted: low, and still against the floor or treadmill."""
    swing: np.ndarray
    """(frames, 2) how far the left and the right foot is in swing: from 0 for one that is planted to 1."""
    bearing: np.ndarray
    """(frames, 2): whether each foot may bear weight. One always does, even in a motion that glides or flies."""
    flat: np.ndarray
    """(frames, 2): whether each foot is flat on the floor, and so shows its shape. A planted one may be on its toes."""
    start_s: float
    """The time in seconds of a motion's first frame, on its source file's clock."""

    def bearing_under(self, motion: Motion) -> np.ndarray:
        """(frames, 2) whether each foot may bear weight, resampled to the frames of `motion`."""
        return np.stack(
            [np.interp(self._frames_of(motion), np.arange(len(foot)), foot) > 0.5 for foot in self.bearing.T], 1
        )

    def floor_under(self, motion: Motion) -> np.ndarray:
        """(frames,) the floor's Z in metres under the body, resampled to the frames of `motion`."""
        return np.interp(self._frames_of(motion), np.arange(len(self.floor)), self.floor)

    def _frames_of(self, motion: Motion) -> np.ndarray:
        return (motion.start_s - self.start_s + np.arange(len(motion)) / motion.fps) * FPS

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Ground":
        arrays = read_arrays(path)
        return cls(level_m=float(arrays.pop("level_m")), start_s=float(arrays.pop("start_s")), **arrays)


def find_ground(source: Motion) -> Ground:
    """Find the floor, any treadmill belt and the foot contacts of a motion that has not been cleaned.

    No setting changes it: speeds are taken after the default cleaning, since a wider median would flatten the steps.
    """
    clean = clean_motion(source, CleaningSettings())
    belt = _belt_velocity(clean)
    given, clean = over_belt(resample(source), belt), over_belt(clean, belt)
    _, heights, velocities = _lowest_point(clean)
    # A runner's foot is never still, so the stillest frames count.
    rests = length(velocities) <= max(CONTACT_SPEED_M_S, np.quantile(length(velocities), RESTING_SHARE))
    # Cleaning gives each bone its mean length, which moves the feet, and would hide those that sink as shins stretch.
    floor = _floor_plane(given, rests)
    is_sunk = undersides(given).min(axis=1) < floor - STEP_M
    level_m = float(np.quantile(heights[rests & ~is_sunk], RESTING_SHARE))
    flat = flat_feet(clean)
    speeds = foot_speeds(clean, flat)
    return Ground(
        belt, floor, level_m, foot_contacts(clean), swing(clean, speeds), bearing(speeds), flat, source.start_s
    )


def over_belt(motion: Motion, belt: np.ndarray) -> Motion:
    """A treadmill motion in the belt's frame of reference: the body travels, and its planted feet are still."""
    return replace(motion, positions=motion.positions - belt_travel(belt, len(motion), motion.fps))


def belt_travel(belt: np.ndarray, frames: int, fps: float) -> np.ndarray:
    """(frames, 1, 3) the displacement in metres of a treadmill's belt by each frame."""
    return np.outer(np.arange(frames) / fps, belt)[:, None]


def _lowest_point(motion: Motion) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame, the joint nearest the floor: its name, the Z of its skin in metres, and its velocity in m/s."""
    heights = undersides(motion)
    lowest = heights.argmin(axis=1)
    velocities = np.gradient(motion.positions, axis=0)[np.arange(len(motion)), lowest] * motion.fps
    return np.array(motion.joints)[lowest], heights.min(axis=1), velocities


def _belt_velocity(motion: Motion) -> np.ndarray:
    """(3,) the velocity in m/s of a treadmill's belt under a motion; zero where there is no treadmill.

    On a treadmill the pelvis sways in place, while both feet are carried one way at one speed whenever they are down.
    """
    none = np.zeros(3)
    pelvis = motion.middle("hip")[:, :2]
    sway = min(np.sqrt(detrend(path, axis=0).var(axis=0).sum()) for path in (pelvis, motion.joint("pelvis")[:, :2]))
    joints, heights, velocities = _lowest_point(motion)
    down = np.flatnonzero(heights < np.quantile(heights, RESTING_SHARE) + ON_FLOOR_M)
    velocities = velocities[down, :2]
    belt = np.median(velocities, axis=0)
    drift = length(pelvis[-1] - pelvis[0]) * motion.fps / (len(motion) - 1)
    if length(belt) < max(MIN_BELT_M_S, drift / MAX_DRIFT) or sway < MIN_SWAY_M:
        return none
    rides = length(velocities - belt) < RIDING * length(belt)
    is_left, is_early = np.strings.startswith(joints[down], "left"), down < len(motion) / 2
    if any(rides[part].sum() <= MIN_RIDING_SHARE * part.sum() for part in (is_left, ~is_left, is_early, ~is_early)):
        return none
    return np.append(np.median(velocities[rides], axis=0), 0)


def _floor_plane(motion: Motion, rests: np.ndarray) -> np.ndarray:
    """(frames,) the floor's Z in metres under a body: a nearly level plane, fitted from where the body first rests.

    Where it last rests counts instead, if only that is at zero, or if it may have started on tiptoe.
    """
    path = motion.middle("hip")[:, :2]
    heights, places = undersides(motion)[rests].min(axis=1), path[rests]
    frames = np.flatnonzero(rests)
    ends = [np.abs(frames - end) <= FIRST_REST_S * FPS for end in frames[[0, -1]]]
    first, last = (np.median(heights[end]) for end in ends)
    starts_at_zero, ends_at_zero = (ORIGIN_FLOOR_M[0] < height < ORIGIN_FLOOR_M[1] for height in (first, last))
    starts_on_tiptoe = not any(map(is_sole, motion.joints)) and 0 < first - last < STEP_M
    known = ends[int((ends_at_zero and not starts_at_zero) or starts_on_tiptoe)]
    level, centre, slope = np.median(heights[known]), places[known].mean(axis=0), np.zeros(2)
    for _ in range(5):
        on_floor = np.abs(heights - level - (places - centre) @ slope) < ON_FLOOR_M
        if not on_floor.any():
            break
        level, centre = heights[on_floor].mean(), places[on_floor].mean(axis=0)
        offsets = places[on_floor] - centre
        spread = offsets.T @ offsets + len(offsets) * MIN_SPREAD_M**2 * np.eye(2)
        slope = np.linalg.solve(spread, offsets.T @ (heights[on_floor] - level))
        slope *= MAX_TILT / max(float(length(slope)), MAX_TILT)
    return level + (path - centre) @ slope
