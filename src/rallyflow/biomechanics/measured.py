"""Assign the forces that force plates measured to the feet that stood on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.constants import g

from rallyflow.biomechanics.contacts import TOES_SHARE
from rallyflow.biomechanics.dynamics import moment_about, wrench_of
from rallyflow.biomechanics.posture import Posture
from rallyflow.biomechanics.sharing import MIN_PEAK, UNLOADED
from rallyflow.biomechanics.smoothing import low_pass, resampled
from rallyflow.errors import InputError, warn
from rallyflow.geometry.vectors import length, unit
from rallyflow.motion.gaps import runs
from rallyflow.motion.plates import MIN_LOAD_N, Plate
from rallyflow.skeletons.joints import SIDES

MAX_DISTANCE_M = 0.15
"""The largest mean distance in metres of a centre of pressure from the midline of the sole that made it."""
SOLE_POINTS = 12
"""The number of points along a sole's midline among which the nearest to a centre of pressure is sought."""
BOTH_FEET_M = 0.02
"""Metres by which a plate's centre of pressure must fit both feet better than either one, to be shared by both."""
MISSING_SHARE = 0.15
"""The share of a step's estimated impulse that force plates may miss. With more, the foot was partly off them."""
MISSING_S = 0.03
"""The impulse, in body weights times seconds, that force plates may miss of a step on top of `MISSING_SHARE`."""
MAX_SCALE = 1.5
"""The largest factor by which a foot's estimated force is raised where the other's plate shows less than expected."""
MAX_MASS_RATIO = 1.15
"""The ratio between the body mass that force plates show and the stated mass over which they disagree."""
MIN_WEIGHED_S = 0.05
"""The least impulse on force plates, in body weights times seconds, that shows a mass. A sprinter's step has 0.2."""


@dataclass(frozen=True)
class Measured:
    wrenches: np.ndarray
    """(frames, 2, 6) the ground reaction wrench on each foot, in body weights: from force plates, or else estimated."""
    is_measured: np.ndarray
    """(frames, 2) whether the plates measured the wrench on the left and on the right foot."""
    mass: float
    """The subject's mass in kilograms: as stated, unless none is or the plates contradict it."""


class _Touch(NamedTuple):
    """One unbroken contact with one force plate."""

    frames: range
    wrench: np.ndarray
    """(frames, 6) the plate's force in newtons, and its moment about the origin in newton metres."""
    feet: list[int]
    """The feet that stood on a force plate during one contact: 0 for the left and 1 for the right."""


def measure_feet(
    plates: Sequence[Plate], posture: Posture, estimate: np.ndarray, mass: float | None, is_on_floor: np.ndarray
) -> Measured | None:
    """Both feet's ground wrenches, with force-plate data in place of the `estimate` for each whole step; or None.

    `is_on_floor` marks the frames in which the floor alone bears the body, so that the plates can weigh it.
    """
    touches = [touch for plate in plates for touch in _touches(plate, posture, estimate)]
    if not touches:
        return None
    mass = _mass(touches, estimate, mass, is_on_floor, posture.fps)
    measured = np.zeros_like(estimate)
    for frames, wrench, feet in touches:
        measured[np.ix_(frames, feet)] += _divided(wrench / (mass * g), estimate[np.ix_(frames, feet)])
    is_measured = _whole_steps(measured[..., 2], estimate[..., 2], posture)
    rest = _rest_of_weight(estimate, np.where(is_measured, estimate[..., 2] - measured[..., 2], 0), posture)
    return Measured(np.where(is_measured[..., None], measured, rest), is_measured, mass)


def _rest_of_weight(estimate: np.ndarray, overrated: np.ndarray, posture: Posture) -> np.ndarray:
    """Each foot's estimated ground wrench, scaled up by the body weights by which the other's exceeded its plate's."""
    handed_over = low_pass(overrated[:, ::-1], posture.fps, posture.cutoff_hz)
    return estimate * np.clip(1 + handed_over / np.maximum(estimate[..., 2], UNLOADED), 0, MAX_SCALE)[..., None]


def _touches(plate: Plate, posture: Posture, estimate: np.ndarray) -> Iterator[_Touch]:
    """A force plate's contacts that lie under the subject's feet, resampled to the motion's frame rate."""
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
    """(frames, 3, 2, 3) heel and toe positions in metres: of the left foot, the right, and their load-weighted mean."""
    heels, balls = (np.stack([posture.points[f"{side}_{end}"] for side in SIDES], axis=1) for end in ("heel", "ball"))
    soles = np.stack([heels, balls + TOES_SHARE * posture.leg_m * unit(balls - heels)], axis=2)
    shares = estimate[..., 2, None, None] + 1e-9
    return np.hstack([soles, (shares * soles).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)])


def _distances(wrench: np.ndarray, soles: np.ndarray) -> np.ndarray:
    """(soles,) the force-weighted mean distance in metres from a force plate's line of action to each sole."""
    along = np.linspace(soles[:, :, 0], soles[:, :, 1], SOLE_POINTS)
    return length(moment_about(wrench[:, None], along)[..., :2]).min(axis=0).sum(axis=0) / wrench[:, 2].sum()


def _mass(
    touches: list[_Touch], estimate: np.ndarray, stated: float | None, is_on_floor: np.ndarray, fps: float
) -> float:
    """The subject's mass in kilograms: as stated, unless the plates' impulse over the estimated one contradicts it."""
    has_other_support = not all(is_on_floor[touch.frames].all() for touch in touches)
    on_floor = estimate[..., 2] * is_on_floor[:, None]
    touches = [touch for touch in touches if on_floor[np.ix_(touch.frames, touch.feet)].any()]
    borne = np.array([touch.wrench[is_on_floor[touch.frames], 2].sum() / g for touch in touches])
    expected = np.array([on_floor[np.ix_(touch.frames, touch.feet)].sum() for touch in touches])
    if expected.sum() < MIN_WEIGHED_S * fps:
        if stated:
            return stated
        raise InputError("The force plates never bear the whole body, so they cannot weigh it. Set mass to use them.")
    # A step that is partly beside a plate weighs too little, so the heavier half counts.
    ratios = borne / expected
    heavier = ratios >= np.quantile(ratios, 0.5, weights=borne, method="inverted_cdf") / MAX_MASS_RATIO
    shown = float(borne[heavier].sum() / expected[heavier].sum())
    if not stated or max(shown / stated, stated / shown) <= MAX_MASS_RATIO:
        return stated or shown
    # A seat, or the floor beside one foot's plate, may bear the rest. Both feet would hardly miss by the same share.
    feet = {foot for touch in compress(touches, heavier) for foot in touch.feet}
    if shown < stated and (has_other_support or len(feet) == 1):
        warn(f"The force plates bear {shown:.0f} kg of the mass of {stated:.0f} kg, which is used. Check both.")
        return stated
    warn(f"The force plates bear {shown:.0f} kg, but mass is {stated:.0f} kg. The plates' is used: check both.")
    return shown


def _divided(wrench: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """(frames, feet, 6) a force plate's wrench, divided among the feet on it in proportion to their estimated loads."""
    loads = estimate[..., 2:3] + 1e-9
    scaled = estimate * wrench[:, None, 2:3] / loads.sum(axis=1, keepdims=True)
    return scaled + (wrench - scaled.sum(axis=1))[:, None] * loads / loads.sum(axis=1, keepdims=True)


def _whole_steps(measured: np.ndarray, estimate: np.ndarray, posture: Posture) -> np.ndarray:
    """(frames, 2) whether each foot is in a stance that force plates measured whole, judged by vertical forces."""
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
