"""Fit the ball's path through a given sequence of contacts to its detections.

Each contact is a knot of seven unknowns: its time and place, and the drag, topspin and sidespin of the arc that starts
there. Arcs are drawn between the knots, so the path has no gaps, and a bounce lies on the ground. No residual depends
on more than three knots in a row, so every third knot is nudged at once, and 22 trials give the Jacobian of any rally.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rallyflow.events.flight.arcs import Arcs
from rallyflow.events.flight.contacts import AIR, OFF_THE_NET_SD, SPIN_DRAG, Contact, bounce_errors
from rallyflow.events.flight.least_squares import Residuals, Solution, solve
from rallyflow.events.flight.observations import Observations

KNOT = 7
"""The number of unknowns of one contact in a ball's path: time, x, y, z, drag, topspin and sidespin."""
REACH = 3
"""The number of consecutive contacts on which one residual of a flight fit can depend: a bounce joins two arcs."""
STEP = 1e-6
"""The finite-difference step of a flight fit. The unknowns are metres, seconds and coefficients, of the order of 1."""
UNDERGROUND_SD = 0.05
"""Standard deviation in metres of the soft limit that keeps a ball's fitted contacts above the ground."""
LEAST_LIFT = 0.02
"""The lift coefficient below which a ball's spin adds the same drag, so that the fit's cost has no kink at no spin."""
LOOSE = 4.0
"""Degrees of freedom of the Student's t of a prior that may be quite wrong, such as an event's time."""
FIRM = 1e3
"""Degrees of freedom of the Student's t of a prior that cannot be far wrong, such as the ball's drag."""

_NUDGES = STEP * np.eye(REACH * KNOT, REACH * KNOT + 1, 1).reshape(REACH, KNOT, -1)
_NO_STANCE = (np.zeros(2), np.zeros((2, 2)))


@dataclass(frozen=True)
class Trajectory:
    contacts: tuple[Contact, ...]
    """The prior for each of the ball's contacts along the fitted path."""
    seen: Observations
    noise: np.ndarray
    """(detections,) the standard error in pixels that the fit assumed for each ball detection."""
    solution: Solution

    @property
    def knots(self) -> np.ndarray:
        """(contacts, 7) each ball contact's fitted time, x, y and z, and the drag, topspin and sidespin after it."""
        return self.solution.unknowns[: KNOT * len(self.contacts)].reshape(-1, KNOT)

    @property
    def errors(self) -> np.ndarray:
        """(detections, 2) reprojection errors: pixels from each ball detection to the fitted path."""
        return self.solution.residuals.points[..., 0] * self.noise[:, None]

    @cached_property
    def covariance(self) -> np.ndarray:
        """The covariance of all the fitted contacts' unknowns, in the order of the flattened `knots`."""
        return np.linalg.inv(self.solution.information)[: self.knots.size, : self.knots.size]

    @property
    def knot_sds(self) -> np.ndarray:
        return np.sqrt(np.abs(self.covariance.diagonal())).reshape(-1, KNOT)

    def contact_covariance(self, index: int) -> np.ndarray:
        """(4, 4) the covariance of one ball contact's fitted time and place."""
        first = KNOT * (index % len(self.contacts))
        return self.covariance[first : first + 4, first : first + 4]

    @cached_property
    def arcs(self) -> Arcs:
        """The ball's (arcs, trials) arcs between its contacts: as fitted, and then for each finite difference."""
        return _arcs(_trials(self.knots))

    def positions(self, times: np.ndarray) -> np.ndarray:
        """(times, 3) the ball's fitted positions at these times, in metres."""
        return _positions(self.arcs, times)[..., 0].T

    def estimate(self, quantity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(arcs,) the values and standard errors of an (arcs, trials) quantity of the ball's arcs, such as speed."""
        linear = _linearise(quantity[:, None], np.arange(len(quantity)), len(self.contacts))[:, 0]
        return linear[:, 0], np.sqrt(np.abs(np.vecdot(linear[:, 1:] @ self.covariance, linear[:, 1:])))


def fit_trajectory(
    contacts: Sequence[Contact], seen: Observations, noise: np.ndarray, knots: np.ndarray, *, doubt_camera: bool = False
) -> Trajectory | None:
    """Fit the ball's likeliest 3D path through its contacts, from a first guess at `knots`; None if that fails.

    `noise` is each detection's standard error, in the pixels of `Observations`. With `doubt_camera`, the camera's error
    is fitted too, and so counts in every standard error.
    """
    beliefs = _Beliefs(contacts)
    camera = np.empty((len(seen), 2, 0))
    if doubt_camera:
        camera = seen.camera_slopes(_positions(_arcs(knots.T[:, :, None]), seen.time)[..., 0].T) / noise[:, None, None]
    extra = camera.shape[2]
    camera_priors = np.eye(extra, 1 + knots.size + extra, 1 + knots.size)
    tails = np.append(beliefs.tails, np.full(extra, FIRM))

    def residuals_at(unknowns: np.ndarray) -> Residuals:
        trials = _trials(unknowns[: knots.size].reshape(-1, KNOT))
        arcs = _arcs(trials)
        errors = seen.errors(_positions(arcs, seen.time)) / noise[:, None, None]
        points = _linearise(errors, _arc_at(arcs, seen.time), len(knots), extra)
        priors = _linearise(beliefs.errors(trials, arcs), np.arange(len(knots)) - 1, len(knots), extra)
        priors = priors.reshape(-1, priors.shape[2])
        if extra:
            points[..., 0] += camera @ unknowns[-extra:]
            points[..., -extra:], camera_priors[:, 0] = camera, unknowns[-extra:]
            priors = np.concatenate([priors, camera_priors])
        return Residuals(points, priors, tails)

    solution = solve(residuals_at, np.append(knots, np.zeros(extra)))
    return Trajectory(tuple(contacts), seen, noise, solution) if solution else None


class _Beliefs:
    """The priors of a sequence of the ball's contacts, as arrays."""

    def __init__(self, contacts: Sequence[Contact]) -> None:
        self.mean = np.array([(*each.mean, *AIR[each.kind][0]) for each in contacts])[:, :, None]
        self.sd = np.array([(*each.sd, *AIR[each.kind][1]) for each in contacts])[:, :, None]
        self.feet = np.array([(each.stance or _NO_STANCE)[0] for each in contacts])[:, :, None]
        self.whitening = np.array([(each.stance or _NO_STANCE)[1] for each in contacts])
        self.is_bounce = np.array([each.kind == "bounce" for each in contacts])[1:-1, None]
        self.is_net = np.array([each.kind == "net" for each in contacts])[1:-1, None]
        tails = np.full((len(contacts), KNOT + 6), LOOSE)
        tails[:, 4 : KNOT + 1] = FIRM
        tails[[each.kind == "bounce" for each in contacts], 3] = FIRM
        self.tails = tails.ravel()

    def errors(self, trials: np.ndarray, arcs: Arcs) -> np.ndarray:
        """(contacts, 13, trials) the residuals of the priors on the ball's contacts, in standard deviations.

        They say how far the knots are unusual, underground, out of the hitter's reach, and rebound as no ball does.
        """
        knots, after = trials.swapaxes(0, 1), arcs.first_velocity[:, 1:]
        errors = np.zeros((len(knots), KNOT + 6, knots.shape[2]))
        errors[:, :KNOT] = (knots - self.mean) / self.sd
        errors[:, 4] -= SPIN_DRAG * np.sqrt(knots[:, 5] ** 2 + knots[:, 6] ** 2 + LEAST_LIFT**2) / self.sd[:, 4]
        errors[:, KNOT] = np.minimum(knots[:, 3], 0) / UNDERGROUND_SD
        errors[:, KNOT + 1 : -3] = self.whitening @ (knots[:, 1:3] - self.feet)
        rebound = (
            self.is_bounce * bounce_errors(arcs.last_velocity[:, :-1], after) + self.is_net / OFF_THE_NET_SD * after
        )
        errors[1:-1, -3:] = rebound.swapaxes(0, 1)
        return errors


def _trials(knots: np.ndarray) -> np.ndarray:
    """(7, knots, trials) the contacts' unknowns for finite differences: as they are, then each perturbed in turn."""
    return (knots[:, :, None] + _NUDGES[np.arange(len(knots)) % REACH]).swapaxes(0, 1)


def _arcs(trials: np.ndarray) -> Arcs:
    return Arcs.between(trials[:4, :-1], trials[:4, 1:], trials[4:, :-1])


def _arc_at(arcs: Arcs, times: np.ndarray) -> np.ndarray:
    return arcs.start[1:, 0].searchsorted(times)


def _positions(arcs: Arcs, times: np.ndarray) -> np.ndarray:
    """(3, times, trials) the ball's position at each time, on the arc that holds it, for each trial."""
    return arcs.take(_arc_at(arcs, times)).position(times[:, None])


def _linearise(values: np.ndarray, first_knots: np.ndarray, knots: int, extra: int = 0) -> np.ndarray:
    """(rows, n, 1 + unknowns) values and their Jacobian, from (rows, n, trials) finite-difference trials.

    The slopes of `extra` more unknowns are left 0.
    """
    linear = np.zeros((*values.shape[:2], 1 + KNOT * knots + extra))
    linear[..., 0] = values[..., 0]
    slopes = (values[..., 1:] - values[..., :1]) / STEP
    if knots <= REACH:
        linear[..., 1 : 1 + KNOT * knots] = slopes[..., : KNOT * knots]
        return linear
    first = first_knots.clip(0, knots - REACH)[:, None]
    nudged = first + (np.arange(REACH) - first) % REACH
    columns = 1 + (KNOT * nudged[:, :, None] + np.arange(KNOT)).reshape(len(values), -1)
    linear[np.arange(len(values))[:, None], :, columns] = slopes.mT
    return linear
