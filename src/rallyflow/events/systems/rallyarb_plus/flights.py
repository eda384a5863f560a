"""Time and place a contact where the flight before it meets the flight after it, also across a gap."""

from dataclasses import dataclass

import numpy as np

from rallyflow.events.systems.rallyarb_plus.features import Path

SEARCH_SECONDS = 0.12
"""How far from the network's estimate the flights may meet."""
FIT_SECONDS = 0.25
"""How much of each flight is fitted, from its sighting nearest to the contact. A parabola fits no more than this."""
MAX_GAP_SECONDS = 0.3
"""The furthest that a flight is carried into a gap."""
CLEARANCE_SECONDS = 0.04
"""Sightings this near to a neighbouring contact may belong to another flight."""
MIN_POINTS = 3
UNKNOWNS = 11
"""Five coefficients for each axis, and the instant."""
NOISE = 0.0005
"""Picture widths: the least scatter that is believed of a track."""
MAX_BEND = 30.0
"""A flight is expected to leave its tangent by up to this many times its scatter within FIT_SECONDS."""
DOUBT = 2.0
"""A fit's error is about this many times what its scatter suggests, as flights are not exact parabolas."""


@dataclass(frozen=True)
class Meeting:
    time: float
    spread: float
    """The standard deviation of that time."""
    point: np.ndarray
    scatter: float
    """Of the sightings about the two flights, in picture widths."""


def meet(path: Path, time: float, spread: float, previous: float, following: float) -> Meeting | None:
    """Sharpen an estimated `time` and its `spread` by how well the two flights fit if they meet at each instant.

    `previous` and `following` are the times of the neighbouring contacts. None where a flight is not seen.
    """
    seen = _both_flights(path, time, previous, following)
    if seen is None:
        return None
    instants = time + np.linspace(-SEARCH_SECONDS, SEARCH_SECONDS, 97)
    points, squares = _fit_hinges(seen, instants)
    variance = max(squares.min() / (2 * len(seen.time) - UNKNOWNS), NOISE**2)
    surprise = squares / (DOUBT**2 * variance) + ((instants - time) / spread) ** 2
    belief = np.exp((surprise.min() - surprise) / 2)
    belief /= belief.sum()
    mean = float(belief @ instants)
    return Meeting(mean, float(np.sqrt(belief @ (instants - mean) ** 2)), belief @ points, float(np.sqrt(variance)))


def _both_flights(path: Path, time: float, previous: float, following: float) -> Path | None:
    split = int(np.searchsorted(path.time, time))
    if not 0 < split < len(path.time) or max(time - path.time[split - 1], path.time[split] - time) > MAX_GAP_SECONDS:
        return None
    start = max(path.time[split - 1] - FIT_SECONDS, previous + CLEARANCE_SECONDS)
    end = min(path.time[split] + FIT_SECONDS, following - CLEARANCE_SECONDS)
    first, last = np.searchsorted(path.time, [start - 1e-4, end + 1e-4])
    return path[first:last] if min(split - first, last - split) >= MIN_POINTS else None


def _fit_hinges(seen: Path, instants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each instant, fit two parabolas that share a point then. Gives those points and the squared errors."""
    ages = (seen.time - instants[:, None]) / FIT_SECONDS
    before, after = np.minimum(ages, 0), np.maximum(ages, 0)
    design = np.stack([np.ones_like(ages), before, after, before**2, after**2], axis=2)
    ridge = np.diag([0, 1e-6, 1e-6, MAX_BEND**-2, MAX_BEND**-2])
    fits = np.linalg.solve(design.mT @ design + ridge, design.mT @ seen.points)
    return fits[:, 0], ((design @ fits - seen.points) ** 2).sum(axis=(1, 2))
