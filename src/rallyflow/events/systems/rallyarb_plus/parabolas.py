"""Time and place a bounce or hit where the ball's parabolas before and after it meet, also across a gap."""

from dataclasses import dataclass

import numpy as np

from rallyflow.events.systems.rallyarb_plus.cleaning import Observations

SEARCH_SECONDS = 0.12
"""Seconds from the event network's estimate of a contact within which the ball's two parabolas may meet."""
SEARCH_INSTANTS = 97
"""The number of instants tried for the meeting of the ball's two parabolas at a contact: one every 2.5 ms."""
FIT_SECONDS = 0.25
"""Seconds of the ball's flight on each side of a contact to which a parabola is fitted. It fits no more."""
MAX_GAP_SECONDS = 0.3
"""The most seconds by which the ball's parabola is extrapolated into a gap in its track."""
CLEARANCE_SECONDS = 0.04
"""Seconds from a neighbouring contact within which the ball's positions are left out of a parabola's fit."""
MIN_POINTS = 3
"""The fewest ball observations on each side of a contact, as a parabola needs three."""
UNKNOWNS = 11
"""The number of parameters of two joined parabolas: five coefficients for each axis, and the instant."""
MIN_SCATTER = 0.0005
"""The least standard deviation assumed of the ball's positions about their fitted parabolas, in picture widths."""
MAX_BEND = 30.0
"""The prior on a ball's parabola: how far it leaves its tangent within FIT_SECONDS, in multiples of its noise."""
RIDGE = np.diag([0, 1e-6, 1e-6, MAX_BEND**-2, MAX_BEND**-2])
"""The ridge penalties of a fit of two joined parabolas: on the shared point, the velocities and the curvatures."""
ERROR_INFLATION = 2.0
"""The factor on the error of parabolas fitted to the ball, beyond their scatter, as flights are not exact ones."""


@dataclass(frozen=True)
class ParabolaFit:
    time: float
    """The time in seconds at which the ball's parabolas before and after a contact meet."""
    time_sd: float
    """The standard deviation in seconds of a contact's time, by where the ball's two parabolas meet."""
    xy: np.ndarray
    """(2,) the contact's position, where the ball's two parabolas meet, in picture widths."""
    scatter: float
    """The standard deviation of the ball's positions about the two fitted parabolas, in picture widths."""


def fit_parabolas(
    ball: Observations, time: float, time_sd: float, previous: float, following: float
) -> ParabolaFit | None:
    """A contact's posterior time and place, from the ball's parabolas on its two sides; None if one is not seen.

    `time` and `time_sd` are the prior. The likelihood of each instant is how well the flights fit if they meet then.
    `previous` and `following` are the times of the neighbouring contacts.
    """
    flights = _both_flights(ball, time, previous, following)
    if flights is None:
        return None
    instants = time + np.linspace(-SEARCH_SECONDS, SEARCH_SECONDS, SEARCH_INSTANTS)
    points, squared_errors = _fit_joined_parabolas(flights, instants)
    variance = max(squared_errors.min() / (flights.xy.size - UNKNOWNS), MIN_SCATTER**2)
    chi_square = squared_errors / (ERROR_INFLATION**2 * variance) + ((instants - time) / time_sd) ** 2
    posterior = np.exp((chi_square.min() - chi_square) / 2)
    posterior /= posterior.sum()
    mean_time = float(posterior @ instants)
    return ParabolaFit(
        time=mean_time,
        time_sd=float(np.sqrt(posterior @ (instants - mean_time) ** 2)),
        xy=posterior @ points,
        scatter=float(np.sqrt(variance)),
    )


def _both_flights(ball: Observations, time: float, previous: float, following: float) -> Observations | None:
    """The ball's observations to fit on both sides of a contact; None where a side has too few, or none near enough."""
    split = int(np.searchsorted(ball.time, time))
    if not 0 < split < len(ball):
        return None
    last_before = ball.time[split - 1]
    first_after = ball.time[split]
    if max(time - last_before, first_after - time) > MAX_GAP_SECONDS:
        return None
    start = max(last_before - FIT_SECONDS, previous + CLEARANCE_SECONDS)
    end = min(first_after + FIT_SECONDS, following - CLEARANCE_SECONDS)
    flights = ball.between(start, end)
    count_before = int(np.searchsorted(flights.time, time))
    return flights if min(count_before, len(flights) - count_before) >= MIN_POINTS else None


def _fit_joined_parabolas(flights: Observations, instants: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each instant, the point (2,) that two parabolas share if they meet then, and their sum of squared errors."""
    offsets = (flights.time - instants[:, None]) / FIT_SECONDS
    before = np.minimum(offsets, 0)
    after = np.maximum(offsets, 0)
    design = np.stack([np.ones_like(offsets), before, after, before**2, after**2], axis=2)
    coefficients = np.linalg.solve(design.mT @ design + RIDGE, design.mT @ flights.xy)
    return coefficients[:, 0], ((design @ coefficients - flights.xy) ** 2).sum(axis=(1, 2))
