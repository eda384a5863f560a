"""What force plates measured, given to the feet that stood on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.constants import g

from rallyflow.biomechanics.contacts import TOES_SHARE
from rallyflow.biomechanics.dynamics import moment_about, wrench_of
from rallyflow.biomechanics.posture import Posture
from rallyflow.biomechanics.sharing import MIN_PEAK, UNLOADED
from rallyflow.biomechanics.smoothing import low_pass, resampled
from rallyflow.errors import warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.gaps import runs
from rallyflow.motion.plates import MIN_LOAD_N, Plate
from rallyflow.skeletons.joints import SIDES

MAX_DISTANCE_M = 0.15
"""The largest mean distance in metres of a centre of pressure from the midline of the sole that made it."""
SOLE_POINTS = 12
"""The number of points along a sole's midline among which the nearest to a centre of pressure is sought."""
BOTH_FEET_M = 0.02
"""Metres by which both feet together must be nearer to a plate's centre of pressure than one, to share it."""
MISSING_SHARE = 0.15
"""The share of a step's impulse that the plates may lack. With more, the foot stood partly beside them."""
MISSING_S = 0.03
"""Seconds of body weight that a step's impulse on the plates may lack besides, as the estimate's timing is rough."""
MAX_SCALE = 1.5
"""The largest factor by which a foot's estimated force is raised for what the other foot's plate lacks."""
MAX_MASS_RATIO = 1.15
"""The largest ratio between the mass that the plates bear and the stated one that gives no warning."""


@dataclass(frozen=True)
class Measured:
    wrenches: np.ndarray
    """(frames, 2, 6): the ground's wrench on the left and the right foot, which is the estimate where not measured."""
    is_measured: np.ndarray
    """(frames, 2) whether the plates measured the wrench on the left and on the right foot."""
    mass: float
    """The subject's mass in kilograms: as stated, or else as the plates show."""


class _Touch(NamedTuple):
    """One unbroken load on one plate."""

    frames: range
    wrench: np.ndarray
    """(frames, 6) the plate's force in newtons, and its moment about the origin in newton metres."""
    feet: list[int]
    """The indices among `SIDES` of the feet that made the load."""


def measure_feet(
    plates: Sequence[Plate], posture: Posture, estimate: np.ndarray, mass: float | None
) -> Measured | None:
    """The (frames, 2, 6) `estimate`, with each whole step on the plates in its place. None if no foot was on one."""
    touches = [touch for plate in plates for touch in _touches(plate, posture, estimate)]
    if not touches:
        return None
    mass = _mass(touches, estimate, mass)
    measured = np.zeros_like(estimate)
    for frames, wrench, feet in touches:
        measured[np.ix_(frames, feet)] += _divided(wrench / (mass * g), estimate[np.ix_(frames, feet)])
    is_measured = _whole_steps(measured[..., 2], estimate[..., 2], posture)
    rest = _rest_of_weight(estimate, np.where(is_measured, estimate[..., 2] - measured[..., 2], 0), posture)
    return Measured(np.where(is_measured[..., None], measured, rest), is_measured, mass)


def _rest_of_weight(estimate: np.ndarray, overrated: np.ndarray, posture: Posture) -> np.ndarray:
    """Each foot's estimate, scaled to bear the (frames, 2) body weights by which the other foot's was too high."""
    handed_over = low_pass(overrated[:, ::-1], posture.fps, posture.cutoff_hz)
    return estimate * np.clip(1 + handed_over / np.maximum(estimate[..., 2], UNLOADED), 0, MAX_SCALE)[..., None]


def _touches(plate: Plate, posture: Posture, estimate: np.ndarray) -> Iterator[_Touch]:
    """The plate's loads that lie under the subject's feet, at the motion's rate."""
    raw = wrench_of(plate.force, plate.centre_of_pressure) + np.pad(plate.free_moment, [(0, 0), (3, 0)])
    raw = np.where(np.isfinite(raw).all(axis=1, keepdims=True), raw, 0)
    smooth = low_pass(raw, 1 / np.median(np.diff(plate.time)), posture.fps / 2)  # A low-pass filter against aliasing.
    # A plate's last sample may be rounded to just before the last frame.
    margins = np.r_[-0.5, np.zeros(len(raw) - 2), 0.5] / posture.fps
    wrench = resampled(smooth, plate.time + margins, posture.time, beyond=0)
    soles = _soles(posture, estimate)
    for frames in runs(wrench[:, 2] > MIN_LOAD_N):
        distances = _distances(wrench[frames], soles[frames]) + np.array([0, 0, BOTH_FEET_M])
        feet = [[0], [1], [0, 1]][distances.argmin()]
        if distances.min() < MAX_DISTANCE_M and estimate[np.ix_(frames, feet)][..., 2].any():
            yield _Touch(frames, wrench[frames], feet)


def _soles(posture: Posture, estimate: np.ndarray) -> np.ndarray:
    """(frames, 3, 2, 3): heel and toes of the left foot, of the right, and of their mean by the estimated loads."""
    heels, balls = (np.stack([posture.points[f"{side}_{end}"] for side in SIDES], axis=1) for end in ("heel", "ball"))
    soles = np.stack([heels, balls + TOES_SHARE * posture.leg_m * unit(balls - heels)], axis=2)
    shares = estimate[..., 2, None, None] + 1e-9
    return np.hstack([soles, (shares * soles).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)])


def _distances(wrench: np.ndarray, soles: np.ndarray) -> np.ndarray:
    """(soles,) metres from a force's line to the nearest point of each sole, as a mean weighted by the force."""
    along = np.linspace(soles[:, :, 0], soles[:, :, 1], SOLE_POINTS)
    return length(moment_about(wrench[:, None], along)[..., :2]).min(axis=0).sum(axis=0) / wrench[:, 2].sum()


def _mass(touches: list[_Touch], estimate: np.ndarray, stated: float | None) -> float:
    """The kilograms by which the plates' newtons become body weights."""
    borne = np.array([touch.wrench[:, 2].sum() / g for touch in touches])
    expected = np.array([estimate[np.ix_(touch.frames, touch.feet)][..., 2].sum() for touch in touches])
    # A step that is partly beside a plate weighs too little, so the heavier half counts.
    ratios = borne / expected
    heavier = ratios >= np.quantile(ratios, 0.5, weights=borne, method="inverted_cdf") / MAX_MASS_RATIO
    shown = float(borne[heavier].sum() / expected[heavier].sum())
    if stated and max(shown / stated, stated / shown) > MAX_MASS_RATIO:
        warn(f"The force plates bear {shown:.0f} kg, but mass is {stated:.0f} kg. Check both.")
    return stated or shown


def _divided(wrench: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """(frames, feet, 6): a plate's wrench, divided between the feet on it as their (frames, feet, 6) estimate is."""
    loads = estimate[..., 2:3] + 1e-9
    scaled = estimate * wrench[:, None, 2:3] / loads.sum(axis=1, keepdims=True)
    return scaled + (wrench - scaled.sum(axis=1))[:, None] * loads / loads.sum(axis=1, keepdims=True)


def _whole_steps(measured: np.ndarray, estimate: np.ndarray, posture: Posture) -> np.ndarray:
    """(frames, 2): the stances whose whole load the plates took, from each foot's (frames, 2) upward forces."""
    missing = np.where(measured > 0, estimate - measured, 0)
    is_whole = np.zeros(measured.shape, bool)
    for foot, side in enumerate(SIDES):
        for frames in runs((measured[:, foot] > 0) | (estimate[:, foot] > UNLOADED)):
            # What the other foot's plate took beyond its estimate is not missing from this one.
            lacking = np.sum(estimate[frames, foot] - measured[frames, foot]) + min(missing[frames, 1 - foot].sum(), 0)
            allowed = MISSING_SHARE * estimate[frames, foot].sum() + MISSING_S * posture.fps
            is_whole[frames, foot] = measured[frames, foot].any() and lacking <= allowed
            if measured[frames, foot].max() > MIN_PEAK and lacking > allowed:
                start, end = posture.time[[frames[0], frames[-1]]]
                warn(
                    f"From {start:.2f} to {end:.2f} s the {side} foot is only partly on the force plates, "
                    "so its loads are estimated from the motion."
                )
    return is_whole
