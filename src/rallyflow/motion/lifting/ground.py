"""The floor's constraints in the monocular 3D fit: planted feet stay put, and only they accelerate the body."""

from typing import NamedTuple, Self

import numpy as np
from scipy.constants import g
from scipy.ndimage import maximum_filter1d

from rallyflow.geometry.vectors import Z_AXIS, dot, length, smoothstep, unit
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.lifting.least_squares import AXES, Equations, along, bend, step
from rallyflow.motion.lifting.lifter import Lifted
from rallyflow.motion.lifting.placing import ANKLE_M
from rallyflow.motion.lifting.windows import ANKLES, FPS, JOINTS, still_speed
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import CORE_JOINTS

LONGEST_FLIGHT_S = 0.5
"""The window in seconds within which some foot must land, so that its likeliest contact counts as planted."""
LEAST_STILL = 0.05
"""The least predicted probability of a foot's being still at which it can count as fully planted. A slide has less."""
PLANTED_SHARE = 0.07
"""The standard error of a planted foot's speed in the 3D fit, as a share of the speed that counts as still."""
HEEL_LIFT_M = 0.02
"""The most metres by which a planted foot's ankle is taken to be raised."""
HEIGHT_M = 0.006
"""The standard error in metres of a standing ankle's height above the floor, in the monocular 3D fit."""
RAISED_SHARE = 0.3
"""The growth of the standard error of an ankle's height in the 3D fit, per metre that the ankle is raised."""
MASS_M_S2 = np.array([3.0, 3.0, 6.0])
"""The prior standard deviation of the centre of mass's acceleration in m/s², along X, Y and Z."""

SOLE_AHEAD_M = 0.05
"""Metres from the ankle to the middle of the sole."""
SOLE_M = 0.03
"""Metres from the line between the soles within which the 3D fit lets the centre of pressure lie at no cost."""
PRESSURE_M = 0.012
"""The standard error in metres of a centre of pressure beyond the soles. Held this closely, a fit simulates better and
is no further from motion capture."""
LOADS = (0.3 * g, 3 * g)
"""The range of the vertical ground force on a supported body, in newtons per kilogram."""
FLIGHT_M_S2 = 0.6
"""The standard error in m/s² of an airborne body's acceleration from free fall, in the monocular 3D fit."""

FEET = np.eye(JOINTS)[ANKLES]
MASS = mass_centre(Motion(CORE_JOINTS, np.eye(JOINTS)[:, :, None], FPS)).T
"""(1, JOINTS): each joint's share of the centre of mass."""


class Feet(NamedTuple):
    """The left and right foot's contact and height in each frame, as the lifting network predicts them."""

    planted: np.ndarray
    """(frames, 2) how firmly the left and the right foot is planted on the floor, from 0 to 1."""
    raised: np.ndarray
    """(frames, 2) metres by which the left and the right ankle is higher than in standing."""
    still_speed: np.ndarray
    """(frames, 1) the speed in m/s under which a foot counts as still, which grows with the body's speed."""

    @classmethod
    def of(cls, lifted: Lifted) -> Self:
        likeliest = maximum_filter1d(lifted.still.max(axis=1), round(LONGEST_FLIGHT_S * FPS) | 1)[:, None]
        planted = smoothstep(lifted.still / likeliest.clip(LEAST_STILL), 0.25, 0.75)
        raised = lifted.raised.clip(0)
        return cls(planted, raised - planted * (raised - HEEL_LIFT_M).clip(0), still_speed(lifted.velocity))

    def rows(self, rows: slice) -> "Feet":
        return Feet(*(field[rows] for field in self))


def on_the_floor(feet: Feet) -> list[Equations]:
    """The 3D fit's equations for still planted ankles, predicted ankle heights, and a smooth centre of mass."""
    firmness = ((feet.planted[1:] + feet.planted[:-1]) / 2).clip(1e-6) ** 2
    slip = PLANTED_SHARE * feet.still_speed[1:] / FPS / firmness
    return [
        Equations(step(along(FEET, AXES)), 0, np.repeat(slip, 3, axis=1)),
        Equations((along(FEET, AXES[:, 2:]),), ANKLE_M + feet.raised, HEIGHT_M + RAISED_SHARE * feet.raised),
        Equations(bend(along(MASS, AXES)), 0, MASS_M_S2 / FPS**2),
    ]


def carried_by_the_feet(joints: np.ndarray, feet: Feet) -> list[Equations]:
    """The 3D fit's equations that keep the centre of pressure under the planted feet, or else the body in free fall."""
    mass = (MASS @ joints)[:, 0]
    force = np.diff(mass, 2, axis=0) * FPS**2 + g * Z_AXIS
    lever = mass[1:-1, 2:] / force[:, 2:].clip(*LOADS)
    pressure = (mass[1:-1] - lever * force)[:, :2]
    # A foot bears weight for a frame before it is still, and for one after.
    bearing = maximum_filter1d(feet.planted, 3, axis=0)[1:-1]
    support = bearing.max(axis=1, keepdims=True).clip(1e-6, 1 - 1e-6)

    body = Motion(CORE_JOINTS, joints[1:-1], FPS)
    ahead = SOLE_AHEAD_M * unit(np.cross(body.joint("left_hip") - body.joint("right_hip"), Z_AXIS))[:, :2]
    left, right = (body.positions[:, ankle, :2] + ahead for ankle in ANKLES)
    most_left, most_right = np.hsplit(bearing / support, 2)
    on_left = dot(pressure - right, left - right) / dot(left - right, left - right).clip(1e-6)
    on_left = on_left.clip(np.minimum(1 - most_right, most_left), most_left)
    beside = pressure - (right + on_left * (left - right))
    free = unit(beside) * length(beside, keepdims=True).clip(max=SOLE_M)

    before, now, after = bend(-lever[..., None, None] * FPS**2 * along(MASS, AXES[:, :2]))
    from_feet = MASS - on_left * FEET[0] - (1 - on_left) * FEET[1]
    now = now + from_feet[:, None, :, None] * AXES[0, :2, None]
    return [
        Equations((before, now, after), ahead + free, PRESSURE_M / support),
        Equations(bend(along(MASS, AXES)), -g * Z_AXIS / FPS**2, FLIGHT_M_S2 / FPS**2 / (1 - support)),
    ]
