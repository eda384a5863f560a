"""The path of a tennis ball from one contact to the next, under gravity, drag and lift. Metres and seconds, z up.

The path is found from its two ends, which is how a video shows it, by Picard iteration on a few Gauss nodes. Vectors
have x, y and z on their first axis, so that many arcs are solved at once in contiguous memory.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import legendre, polynomial

from rallyflow.tennis import AIR_PER_METRE, BALL_RADIUS, GRAVITY, NET_POST, net_height

NODES = 5
"""The number of Gauss nodes at which the ball's acceleration is evaluated along an arc."""
ITERATIONS = 4
"""The number of Picard iterations for a ball's arc. Even a fast serve or a high lob is exact to millimetres."""
SHORTEST_S = 0.02
"""The shortest duration of a ball's arc in seconds, so that a fit which swaps two contacts still gets a path."""
AT_THE_NET = 0.3
"""Metres from the net within which a ball's arc that ends short of it counts as reaching it."""


def _integration_matrices() -> tuple[np.ndarray, np.ndarray]:
    """The matrices from a ball's acceleration at the Gauss nodes to its path's coefficients, and to its slope there."""
    nodes = (legendre.leggauss(NODES)[0] + 1) / 2
    path = polynomial.polyint(np.linalg.inv(polynomial.polyvander(nodes, NODES - 1)), 2)
    path[1] -= path.sum(axis=0)
    return path, polynomial.polyvander(nodes, NODES) @ polynomial.polyder(path)


_TO_PATH, _TO_SLOPE = _integration_matrices()
_POWERS = np.arange(NODES + 2.0)


@dataclass(frozen=True)
class Arcs:
    """Arcs of a ball's flight between two contacts, as polynomials in time, in arrays of any common shape (...)."""

    start: np.ndarray
    """(...) the time in seconds at which each arc of the ball's flight starts."""
    duration: np.ndarray
    coefficients: np.ndarray
    """(powers, 3, ...) the ball's position in metres, as a polynomial's coefficients in the share of the arc passed."""

    @classmethod
    def between(cls, first: np.ndarray, last: np.ndarray, air: np.ndarray) -> Self:
        """The ball's arcs from one contact to another, each given as (4, ...) time, x, y and z.

        `air` is (3, ...): the drag coefficient, and the lift coefficients of topspin and of sidespin to the left. Spin
        lasts while speed is lost, so a lift coefficient grows in flight; these hold at the arc's mean speed.
        """
        duration = np.maximum(last[0] - first[0], SHORTEST_S)
        time, chord = duration.ravel(), (last[1:] - first[1:]).reshape(3, 1, -1)
        drag, topspin, sidespin = AIR_PER_METRE * air.reshape(3, -1)
        topspin = topspin / (np.hypot(chord[0], chord[1]) + 1e-3)
        spin = (-topspin * chord[1], topspin * chord[0], sidespin)
        pull = np.zeros((3, NODES, len(time)))
        pull[2] = -GRAVITY
        for _ in range(ITERATIONS):
            pull = _acceleration(chord / time + time * (_TO_SLOPE @ pull), drag, spin)
        coefficients = (time**2 * (_TO_PATH @ pull)).swapaxes(0, 1)
        coefficients[0] += first[1:].reshape(3, -1)
        coefficients[1] += chord[:, 0]
        return cls(first[0], duration, coefficients.reshape(-1, 3, *duration.shape))

    def take(self, index: np.ndarray | int) -> "Arcs":
        """The ball's arcs at these indices of the first axis."""
        return Arcs(self.start[index], self.duration[index], self.coefficients[:, :, index])

    def position(self, time: np.ndarray) -> np.ndarray:
        """(3, ...) the ball's position in metres at these times, which may lie a little outside the arc."""
        share = (time - self.start) / self.duration
        position = self.coefficients[-1] * share
        for coefficient in self.coefficients[-2:0:-1]:
            position += coefficient
            position *= share
        return position + self.coefficients[0]

    @property
    def first_velocity(self) -> np.ndarray:
        """(3, ...) the ball's velocity at the arc's start, in metres a second."""
        return self.coefficients[1] / self.duration

    @property
    def last_velocity(self) -> np.ndarray:
        return np.einsum("p,p...->...", _POWERS, self.coefficients) / self.duration

    @property
    def speed(self) -> np.ndarray:
        """(...) the ball's speed at the arc's start, in metres a second."""
        return np.linalg.norm(self.first_velocity, axis=0)

    @property
    @np.errstate(all="ignore")
    def net_clearance(self) -> np.ndarray:
        """(...) metres from the net's top up to the ball's underside; NaN where the arc does not come to the net."""
        first, last = self.coefficients[0, 1], self.coefficients[:, 1].sum(axis=0)
        share = first / (first - last)
        for _ in range(ITERATIONS):
            x, y, z = self.position(self.start + share.clip(0, 1.05) * self.duration)
            share = share + y / (first - last)
        return np.where((np.abs(y) < AT_THE_NET) & (np.abs(x) < NET_POST), z - BALL_RADIUS - net_height(x), np.nan)


def _acceleration(velocity: np.ndarray, drag: np.ndarray, spin: tuple[np.ndarray, ...]) -> np.ndarray:
    """(3, nodes, arcs) the ball's acceleration. Lift goes with speed to the power 1.5, as measured at a steady spin."""
    x, y, z = velocity
    speed = np.sqrt(x * x + y * y + z * z)
    lift = np.array([spin[1] * z - spin[2] * y, spin[2] * x - spin[0] * z, spin[0] * y - spin[1] * x])
    acceleration = np.sqrt(speed * speed.sum(axis=0) / NODES) * lift - drag * speed * velocity
    acceleration[2] -= GRAVITY
    return acceleration
