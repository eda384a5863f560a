"""A simulated tennis ball's flight between two contacts, in closed form. Metres and seconds, z up."""

import math
from dataclasses import dataclass

import numpy as np

from rallyflow.tennis import BALL_RADIUS, DRAG_PER_METRE, GRAVITY

MIN_DRAG_SPEED = 2.0
"""The least ball speed in m/s at which drag is linearised, since the closed form of a flight divides by it."""
MEAN_SPEED_SHARE = 0.85
"""The assumed ratio of a simulated ball's mean speed in flight to its launch speed, for linearising drag."""
MAX_FLIGHT_S = 8.0
"""The first guess in seconds of a simulated ball's flight time, for Newton's method: longer than any lob."""
NEWTON_ROUNDS = 12
"""Iterations of Newton's method that find a simulated ball's landing time, enough for full precision."""


@dataclass(frozen=True)
class Flight:
    """A simulated ball's flight under gravity, linear drag and a constant acceleration from spin."""

    start: float
    origin: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    """(3,) a simulated ball's constant acceleration in m/s²: gravity plus the Magnus effect of its spin."""
    drag: float
    """The linear drag's rate: the share of its velocity that the ball loses per second."""

    def position(self, time: float | np.ndarray) -> np.ndarray:
        """(..., 3) the ball's position in metres at these times."""
        age = np.asarray(time)[..., None] - self.start
        terminal = self.acceleration / self.drag
        return self.origin + terminal * age - (self.velocity - terminal) * np.expm1(-self.drag * age) / self.drag

    def velocity_at(self, time: float) -> np.ndarray:
        """(3,) the ball's velocity in metres a second at a time."""
        terminal = self.acceleration / self.drag
        return terminal + (self.velocity - terminal) * math.exp(-self.drag * (time - self.start))

    def landing(self) -> float:
        """The time in seconds at which the ball lands.

        Its height is concave in time, so Newton's method cannot fail.
        """
        terminal = float(self.acceleration[2]) / self.drag
        excess = float(self.velocity[2]) - terminal
        height = float(self.origin[2]) - BALL_RADIUS
        age = MAX_FLIGHT_S
        for _ in range(NEWTON_ROUNDS):
            decay = math.exp(-self.drag * age)
            age -= (height + terminal * age + excess * (1 - decay) / self.drag) / (terminal + excess * decay)
        return self.start + age

    def crossing(self, y: float) -> float:
        """The time in seconds at which a simulated ball passes the court's `y`, in metres; infinite if never."""
        share = (y - self.origin[1]) * self.drag / self.velocity[1] if self.velocity[1] else 1.0
        return self.start - math.log1p(-share) / self.drag if 0 < share < 1 else math.inf


def launch(start: float, origin: np.ndarray, velocity: np.ndarray, dip: float = 0.0) -> Flight:
    """A simulated ball's flight from a launch velocity. `dip` is topspin's downward m/s², negative for slice."""
    drag = DRAG_PER_METRE * max(MEAN_SPEED_SHARE * float(np.linalg.norm(velocity)), MIN_DRAG_SPEED)
    return Flight(start, origin, velocity, np.array([0.0, 0.0, -GRAVITY - dip]), drag)


def aim(
    start: float, origin: np.ndarray, target: np.ndarray, duration: float, dip: float = 0.0, swerve: float = 0.0
) -> Flight:
    """The simulated ball flight that reaches `target` after `duration` seconds. `swerve` is sidespin's m/s² along x."""
    drag = DRAG_PER_METRE * max(math.dist(origin, target) / duration, GRAVITY * duration / 3, MIN_DRAG_SPEED)
    acceleration = np.array([swerve, 0.0, -GRAVITY - dip])
    terminal = acceleration / drag
    velocity = terminal - (target - origin - terminal * duration) * drag / math.expm1(-drag * duration)
    return Flight(start, origin, velocity, acceleration, drag)


def bounce(flight: Flight, restitution: float, pace: float, kick: float = 0.0, dip: float = 0.0) -> Flight:
    """A simulated ball's flight after it bounces: it keeps `pace` of its horizontal speed and turns `kick` radians."""
    time = flight.landing()
    vx, vy, vz = flight.velocity_at(time)
    cos, sin = pace * math.cos(kick), pace * math.sin(kick)
    velocity = np.array([cos * vx - sin * vy, sin * vx + cos * vy, -restitution * vz])
    return launch(time, flight.position(time), velocity, dip)
