"""How two curves of a load are compared."""

import numpy as np
from scipy.signal import butter, sosfiltfilt
from scipy.stats import pearsonr

from rallyflow.biomechanics.loads import Loads, load_columns
from rallyflow.biomechanics.posture import Columns
from rallyflow.skeletons.joints import SIDES

CUTOFF_HZ = 6
EXTENSION = {"hip": 1, "knee": -1, "ankle": 1}
"""The sign of a torque that extends each joint."""


def low_passed(time: np.ndarray, own_time: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Values at `time`, cut to that span and then low-passed by a zero-lag Butterworth filter of fourth order."""
    fine = np.arange(time[0], time[-1], 0.001)
    smooth = sosfiltfilt(butter(2, CUTOFF_HZ, fs=1000, output="sos"), np.interp(fine, own_time, values), padlen=0)
    return np.interp(time, fine, smooth)


def both_sides(time: np.ndarray, columns: Columns, name: str) -> np.ndarray:
    """(2, times) the left and the right column of this name, low-passed. The columns include their `time`."""
    return np.array([low_passed(time, columns["time"], columns[f"{side}_{name}"]) for side in SIDES])


def extension_torques(time: np.ndarray, columns: Columns) -> np.ndarray:
    """(3, 2, times) the low-passed torques that extend the hips, the knees and the ankles, in N m per kilogram."""
    return np.array([sign * both_sides(time, columns, f"{joint}_y_torque") for joint, sign in EXTENSION.items()])


def compare_torques(ours: Columns, theirs: Columns) -> tuple[np.ndarray, np.ndarray]:
    """(3, 2) by joint and side: our peak of extension less theirs in N m per kilogram, and the curves' Pearson r."""
    own, other = (extension_torques(theirs["time"], columns) for columns in (ours, theirs))
    return own.max(axis=2) - other.max(axis=2), pearsonr(own, other, axis=2).statistic


def rms(values: np.ndarray) -> float:
    """The root mean square of the values that are not NaN."""
    return float(np.sqrt(np.nanmean(np.square(values))))


def columns_of(loads: Loads) -> Columns:
    """The columns of forces.csv, with their `time`."""
    return {"time": loads.posture.time} | load_columns(loads)
