"""Random noise that changes smoothly with time, from which a simulated ball track's errors are made."""

import numpy as np


def smooth_noise(rng: np.random.Generator, times: np.ndarray, seconds: float) -> np.ndarray:
    """(times,) noise of about unit size, which eases to a new random value every `seconds`."""
    knot, fraction = np.divmod((times - times.min()) / seconds + rng.random(), 1)
    knot = knot.astype(int)
    values = rng.normal(size=knot.max() + 2)
    return values[knot] + (values[knot + 1] - values[knot]) * fraction**2 * (3 - 2 * fraction)


def smooth_shift(rng: np.random.Generator, times: np.ndarray, x_seconds: float, y_seconds: float) -> np.ndarray:
    """(times, 2) a smooth random shift in x and y, each with its own time scale in seconds."""
    return np.column_stack([smooth_noise(rng, times, x_seconds), smooth_noise(rng, times, y_seconds)])
