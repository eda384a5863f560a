"""Fit a rally's shots together. The ball's way to a racket tells when and where the next shot began."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from rallyflow.events.flight.contact_hypotheses import OUTLIER_SDS
from rallyflow.events.flight.contacts import AIR, EXACT, Contact
from rallyflow.events.flight.least_squares import MEDIAN_RADIUS
from rallyflow.events.flight.observations import Observations
from rallyflow.events.flight.trajectory import Trajectory, fit_trajectory
from rallyflow.geometry.vectors import length

JOIN_LIMIT = 25.0
"""The squared Mahalanobis distance within which two shots agree on the hit between them."""
WINDOW = 6
"""The number of shots in one joint fit of a rally's flights, which keeps its time linear in the rally's length."""
LEAD_S = 0.25
"""Seconds of the ball's path before a hit that are fitted where that is no whole shot, such as a toss."""
LEAD_POINTS = 3
"""The fewest ball detections just before a hit from which the ball's path to the racket is fitted."""
LEAD_SD = np.array([2.0, 3.0, 1.0])
"""Standard deviation in metres, in x, y and z, of where the ball was LEAD_S before a hit, about that hit."""
TOSS_SD = np.array([0.4, 0.6, 1.0])
"""Standard deviation in metres of where a toss was LEAD_S before its serve. A toss falls nearly straight."""
MAX_CORRELATION = 0.8
"""The largest autocorrelation of consecutive ball detections' errors that counts as noise. More is a misfit."""


def join(paths: list[Trajectory | None], seen: Observations, min_noise: float) -> Iterator[tuple[int, Trajectory, int]]:
    """Fit a rally's shots jointly. Yields each shot's index, its joint path, and its hit's index in that path."""
    for run in _runs(paths):
        indices, parts = list(run), list(run.values())
        for start in range(0, len(run), WINDOW):
            first = max(start - 1, 0)
            if path := _fit_together(parts[first : start + WINDOW + 1], seen, min_noise):
                hits = [knot for knot, contact in enumerate(path.contacts) if contact.kind == "hit"]
                yield from zip(indices[start : start + WINDOW], repeat(path), hits[start - first :])


def _runs(shots: Sequence[Trajectory | None]) -> Iterator[dict[int, Trajectory]]:
    run: dict[int, Trajectory] = {}
    for index, shot in enumerate([*shots, None]):
        if run and not (shot and _meet(run[index - 1], shot)):
            yield run
            run = {}
        if shot:
            run[index] = shot


def _meet(first: Trajectory, second: Trajectory) -> bool:
    """Whether one shot's fitted path ends in the hit that starts the other's, within their uncertainty."""
    if first.contacts[-1].kind != "hit" or first.contacts[-1].side != second.contacts[0].side:
        return False
    gap = second.knots[0, :4] - first.knots[-1, :4]
    return bool(gap @ np.linalg.solve(first.contact_covariance(-1) + second.contact_covariance(0), gap) < JOIN_LIMIT)


def _fit_together(parts: Sequence[Trajectory], seen: Observations, least_noise: float) -> Trajectory | None:
    contacts = [parts[0].contacts[0], *(contact for part in parts for contact in part.contacts[1:])]
    knots = np.concatenate([*(part.knots[:-1] for part in parts), parts[-1].knots[-1:]])
    hit_times = [part.knots[0, 0] for part in parts]
    if lead := _lead(knots[0], seen, contacts[0].is_serve):
        contacts, knots = [lead[0], *contacts], np.vstack([lead[1], knots])
    seen = seen.between(min(knots[0, 0], parts[0].seen.time[0]), np.nextafter(parts[-1].seen.time[-1], np.inf))
    # A ball at the racket may belong to either arc, and would hold the hit's time to its own.
    gaps = np.array([(seen.time - part.contacts[0].time) / part.contacts[0].sd[0] for part in parts])
    seen = seen[(np.abs(gaps) > 1).all(axis=0)]
    noise = np.maximum([_noise(part) for part in parts], least_noise)[np.searchsorted(hit_times[1:], seen.time)]
    return fit_trajectory(contacts, seen, noise, knots, doubt_camera=True)


def _lead(hit: np.ndarray, seen: Observations, is_toss: bool) -> tuple[Contact, np.ndarray] | None:
    """The prior and a (7,) first guess for where the ball was just before a hit; None if it was not seen coming."""
    before = seen.between(hit[0] - LEAD_S, hit[0])
    if len(before) < LEAD_POINTS:
        return None
    offset = hit[1:4] - before.origin[-1]
    if length(np.cross(before.rays[-1], offset)) > 0.5 + 20 * (hit[0] - before.time[-1]):
        return None
    time = before.time[0] - 1e-6
    start = Contact("open", np.append(time, hit[1:4]), np.append(EXACT, TOSS_SD)) if is_toss else Contact.open_end(time)
    place = before.nearest_point(time, hit[1:4], TOSS_SD if is_toss else LEAD_SD)
    return start, np.array([time, *place, *AIR["open"][0]])


def _noise(path: Trajectory) -> float:
    """The noise of a fitted path's ball detections in pixels, inflated for their autocorrelation."""
    lengths = length(path.errors)
    scale = np.median(lengths) / MEDIAN_RADIUS + 1e-6
    errors = path.errors[lengths < OUTLIER_SDS * scale]
    correlation = np.clip(np.sum(errors[1:] * errors[:-1]) / (np.sum(errors**2) + 1e-12), 0, MAX_CORRELATION)
    freedom = max(1 - 1.5 * len(path.contacts) / len(lengths), 0.3)
    return float(np.sqrt(np.mean(errors**2) * (1 + correlation) / (1 - correlation) / freedom))
