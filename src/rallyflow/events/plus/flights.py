"""Time and place a contact where the flight before it meets the flight after it, also across a gap."""

from dataclasses import dataclass

import numpy as np

from rallyflow.events.plus.features import Path

SEARCH_SECONDS = 0.12
"""How far from the network's estimate the flights may meet."""
FIT_SECONDS = 0.25
"""How much of each flight is fitted, from its sighting nearest to the contact. A parabola fits no more than this."""
MAX_GAP_SECONDS = 0.3
"""The furthest that a flight is carried into a gap."""
CLEARANCE_SECONDS = 0.04
"""Sightings this near to a neighbouring contact may belong to another flight."""
MIN_POINTS = 3
NOISE = 0.0005
"""Picture widths: the least scatter that is believed of a track."""
MAX_BEND = 30.0
"""The usual curvature of a flight in the picture, as a multiple of its scatter per second squared."""


@dataclass(frozen=True)
class Meeting:
    time: float
    spread: float
    """The standard deviation of that time."""
    point: np.ndarray
    scatter: float
    """Of the sightings about the two flights, in picture widths."""


def meet(path: Path, time: float, previous: float, following: float) -> Meeting | None:
    """Fit two parabolas that share a point, for each instant near `time`. None where a flight is not seen.

    `previous` and `following` are the times of the neighbouring contacts.
    """
    split = int(np.searchsorted(path.time, time))
    if not 0 < split < len(path.time) or max(time - path.time[split - 1], path.time[split] - time) > MAX_GAP_SECONDS:
        return None
    start = max(path.time[split - 1] - FIT_SECONDS, previous + CLEARANCE_SECONDS)
    end = min(path.time[split] + FIT_SECONDS, following - CLEARANCE_SECONDS)
    first, last = np.searchsorted(path.time, [start - 1e-4, end + 1e-4])
    if min(split - first, last - split) < MIN_POINTS:
        return None
    seen = path[first:last]
    instants = time + np.linspace(-SEARCH_SECONDS, SEARCH_SECONDS, 49)
    ages = (seen.time - instants[:, None]) / FIT_SECONDS
    before, after = np.minimum(ages, 0), np.maximum(ages, 0)
    design = np.stack([np.ones_like(ages), before, after, before**2, after**2], axis=2)
    ridge = np.diag([0, 1e-6, 1e-6, MAX_BEND**-2, MAX_BEND**-2])
    fits = np.linalg.solve(design.mT @ design + ridge, design.mT @ seen.points)
    squares = ((design @ fits - seen.points) ** 2).sum(axis=(1, 2))
    variance = max(squares.min() / (2 * len(seen.time) - 11), NOISE**2)
    likelihood = np.exp((squares.min() - squares) / (2 * variance))
    likelihood /= likelihood.sum()
    mean = likelihood @ instants
    spread = np.sqrt(likelihood @ (instants - mean) ** 2)
    return Meeting(float(mean), float(spread), likelihood @ fits[:, 0], float(np.sqrt(variance)))
