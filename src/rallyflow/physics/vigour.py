"""How vigorous a motion is, and how closely the simulated body follows real motion of that vigour."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.inspection.findings import odd_frames
from rallyflow.physics.reference import Reference
from rallyflow.tennis import GRAVITY

STRETCH_S = 1.0
"""Error and vigour are means over this time, so that a long motion hides no bad second."""
CALM_ERROR_M = 0.01
"""Metres by which the simulated centre of mass is off in the worst second of a calm, real motion."""
ERROR_PER_VIGOUR_M = 0.06
"""Metres by which the simulated centre of mass is further off in real motion, for each g of vigour."""


def vigour(reference: Reference) -> np.ndarray:
    """(frames,) the root mean square acceleration of the centre of mass in the second about each frame, in g."""
    acceleration = np.gradient(np.gradient(smoothed(reference.com, 1), axis=0), axis=0) * reference.fps**2 / GRAVITY
    return np.sqrt(np.maximum(over_a_stretch(length(acceleration) ** 2, reference.fps), 0))


def usual_error(reference: Reference) -> np.ndarray:
    """(frames,) metres by which the simulated centre of mass is off in real motion that is as vigorous."""
    return CALM_ERROR_M + ERROR_PER_VIGOUR_M * vigour(reference)


def over_a_stretch(values: np.ndarray, fps: float) -> np.ndarray:
    return uniform_filter1d(values, odd_frames(STRETCH_S, fps), mode="reflect")
