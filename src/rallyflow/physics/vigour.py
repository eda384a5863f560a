"""How vigorous a motion is, and how closely the simulated body follows real motion of that vigour."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from rallyflow.geometry.vectors import length
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.inspection.findings import odd_frames
from rallyflow.motion.settings import FPS
from rallyflow.tennis import GRAVITY

STRETCH_S = 1.0
"""Seconds over which a simulation's error and a motion's vigour are averaged, so that a long motion hides no fault."""
CALM_ERROR_M = 0.01
"""Metres by which the simulated centre of mass is off in the worst second of a calm, real motion."""
ERROR_PER_VIGOUR_M = 0.06
"""Metres by which the simulated centre of mass's usual error grows, for each g of a real motion's RMS acceleration."""


def vigour(com: np.ndarray) -> np.ndarray:
    """(frames,) the RMS acceleration of a (frames, 3) centre of mass in the second about each frame, in g."""
    acceleration = np.gradient(np.gradient(smoothed(com, 1), axis=0), axis=0) * FPS**2 / GRAVITY
    return np.sqrt(np.maximum(over_a_stretch(length(acceleration) ** 2), 0))


def usual_error(com: np.ndarray) -> np.ndarray:
    """(frames,) metres by which the simulated centre of mass is off in real motion as vigorous as `com`."""
    return CALM_ERROR_M + ERROR_PER_VIGOUR_M * vigour(com)


def over_a_stretch(values: np.ndarray) -> np.ndarray:
    """The running mean over a second of (frames,) values at 25 fps."""
    return uniform_filter1d(values, odd_frames(STRETCH_S, FPS), mode="reflect")
